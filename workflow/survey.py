"""The whole project at a glance, for the researcher's first screen and for a supervisor."""

from dataclasses import dataclass
from pathlib import Path

from ..annotate import (
    Coefficients,
    Figure,
    agreement,
    pilot_agreement,
    pseudonyms,
    quoted_items,
    work_by_round,
)
from ..core import InputError, Project
from ..core.copies import record_copy
from ..core.errors import counted
from ..core.files import write_text
from ..core.project import PathLike
from ..core.reports import render
from ..core.store import now
from ..core.text import mask
from ..corpus import Listed, list_releases
from ..train import ModelInfo, list_models
from .browsing import find_posts
from .status import Status, status

_POSTS_SHOWN = 20


@dataclass(frozen=True)
class Survey:
    """A project's `status`, with `agreement` in each main round that has any, oldest first.

    `without_kappa` has the other main rounds. `quoted` posts are examples, and are left out.
    `pilots` has the kappa of each pilot, which counts in no other figure.
    """

    status: Status
    agreement: dict[str, Coefficients]
    without_kappa: dict[str, Coefficients]
    releases: list[Listed]
    models: list[ModelInfo]
    quoted: int
    pilots: dict[str, Figure]


def survey(project: Project) -> Survey:
    state = status(project)
    rounds = agreement(project).by_round if state.rounds else {}
    measured = {name: part for name, part in rounds.items() if part.fleiss_kappa.value is not None}
    others = {name: part for name, part in rounds.items() if name not in measured}
    quoted = quoted_items(project) if rounds else 0
    pilots = {name: part.figures()[0] for name, part in pilot_agreement(project).items()}
    releases, models = list_releases(project), list_models(project)
    return Survey(state, measured, others, releases, models, quoted, pilots)


def report_project(
    project: Project, file: PathLike, *, with_names: bool = False, with_posts: bool = False
) -> Path:
    """Write the whole project as one HTML file, which has no post, name or link unless asked."""
    if (path := Path(file)).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page: name it {path.stem}.html.")
    with project.in_use():
        with project.read() as db:
            work, names = work_by_round(project, db), pseudonyms(db)
        disputed = find_posts(project, disputed=True, limit=_POSTS_SHOWN if with_posts else 0)
        page = render(
            Path(__file__).with_name("survey.html.jinja"),
            **vars(survey(project)),
            title=project.settings.dataset.title or project.root.name,
            today=now()[:10],
            work=work,
            names={name: name for name in names} if with_names else names,
            disputed=disputed,
            mask=mask,
            counted=counted,
        )
        if with_posts:
            record_copy(project, "export", path)
        write_text(path, page)
    return path
