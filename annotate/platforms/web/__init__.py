"""The platform for phones: a web page that each person opens with a link of their own."""

from collections.abc import Sequence

from ....core import InputError, Project
from ...questions import Kinds
from ...store import Round
from ...votes import Task
from ..base import Returned, Sent, Work
from .guideline import as_html
from .home import DEFAULT_PORT, is_served, last_url, link_key, token_of
from .server import STATIC, figures_html, serve


class WebPage:
    """A round on the page. That reads its tasks from the store, and writes its votes there."""

    def __init__(self, project: Project, round_: Round, url: str | None = None) -> None:
        if url:
            raise InputError(
                f"--url names a Doccano server, but {round_.name} is on the web page: leave it "
                "out. `saring annotate links --base` sets the page's address."
            )

    @staticmethod
    def copies(round_: Round) -> dict[str, str]:
        """A phone stores no post, and an open page drops an erased one when it next connects."""
        return {"web_pages_left_open": round_.name}

    @staticmethod
    def check(kinds: Kinds) -> None:
        """The page can ask anything."""

    def push(self, work: Work, tasks: Sequence[Task]) -> Sent:
        return Sent(sum(task.waiting and not task.pushed_at for task in tasks))

    def pull(self, work: Work) -> Returned:
        """A tap is a vote as soon as it is acknowledged, so there is nothing to fetch."""
        return Returned()
