"""Rounds in Doccano.

Each person gets a Doccano project of their own for each round. Only that keeps them blind, since
in a shared project a search for `label:hate` finds their colleagues' labels.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ....core import InputError, Project, ServerError
from ....core.progress import track
from ...questions import Kinds
from ...store import Round, update_round
from ...votes import Task
from ..base import Returned, Sent, Work
from .answers import deliveries_of
from .archive import KEY, QUESTIONS, archived_examples
from .client import Client
from .form import Form
from .home import ADMIN, accounts_file, password_of
from .projects import Projects
from .server import server_status

_EXPORT = Path("Doccano's export")
_CONTEXT = "konteks / context"


def _address(project: Project, round_: Round, url: str | None) -> str:
    """The URL of the round's server, or the empty text for the one that Saring starts."""
    if url is None and round_.doccano_url is not None:
        return round_.doccano_url
    address = url or os.environ.get("DOCCANO_URL") or project.settings.annotation.doccano_url
    address = address.strip().rstrip("/")
    if "@" in address:
        raise InputError(
            "Doccano's address holds a login: put that in DOCCANO_USERNAME and DOCCANO_PASSWORD."
        )
    if address and urlsplit(address).scheme not in ("http", "https"):
        raise InputError(f"{address!r} is not a web address: start it with http:// or https://.")
    return "" if address == server_status().url else address


def _rows(work: Work, tasks: Sequence[Task]) -> list[dict[str, Any]]:
    """Annotators see all metadata beside the post: that shows the context, and must hide gold."""
    # Doccano refuses an upload whose rows differ in their keys.
    with_context = any(map(work.context, tasks))
    asked = {} if Form(work.kinds).only_label else {QUESTIONS: ", ".join(work.kinds)}
    return [
        ({_CONTEXT: work.context(task)} if with_context else {})
        | {"text": work.text(task), "label": [], **asked, KEY: task.key}
        for task in tasks
    ]


class Doccano:
    """A round's projects on a Doccano server."""

    def __init__(self, project: Project, round_: Round, url: str | None = None) -> None:
        address = _address(project, round_, url)
        url = address or server_status().url
        if url is None:
            raise ServerError(
                "Doccano is not running: run `saring annotate server start`, "
                "or name an existing server with --url."
            )
        user = os.environ.get("DOCCANO_USERNAME") or ADMIN
        password = os.environ.get("DOCCANO_PASSWORD") or (not address and password_of(ADMIN))
        if not password:
            raise InputError(
                f"Doccano at {url} needs a login: set DOCCANO_USERNAME and DOCCANO_PASSWORD "
                "to those of its admin."
            )
        self._client = Client(url, user, password, local=not address)
        self._project, self._api, self._address = project, self._client.api, address
        self._projects = Projects(project, self._client)

    @staticmethod
    def copies(round_: Round) -> dict[str, str]:
        return {"doccano_projects": f"{round_.name} at {round_.doccano_url or 'the local server'}"}

    @staticmethod
    def check(kinds: Kinds) -> None:
        Form(kinds).check()

    def push(self, work: Work, tasks: Sequence[Task]) -> Sent:
        shares: dict[str, list[Task]] = {}
        for task in sorted(tasks, key=lambda task: task.annotator):
            if task.withdrawn_at is None and not task.excluded:
                shares.setdefault(task.annotator, []).append(task)
        if self._client.user.casefold() in map(str.casefold, shares):
            raise InputError(
                f"{self._client.user!r} is Doccano's admin, who sees everyone's labels: "
                "give that annotator another name."
            )
        with self._project.write() as db:
            update_round(db, work.round, doccano_url=self._address)
        sent, form = Sent(), Form(work.kinds)
        with self._client.explained():
            projects = self._projects.of(work.round)
            uploads = {}
            for name, share in track(shares.items(), "Sending posts to Doccano"):
                project = projects[name] = projects.get(name) or self._projects.create(work, name)
                self._add_labels(project, form)
                there = {example["meta"].get(KEY) for example in self._examples(project)}
                if missing := [task for task in share if task.waiting and task.key not in there]:
                    uploads[name] = self._client.upload(project, _rows(work, missing))
                    sent.added += len(missing)
            for name, share in track(shares.items(), "Waiting for Doccano"):
                if name in uploads:
                    self._client.wait(uploads[name])
                examples = self._examples(projects[name])
                self._check_examples(projects[name], examples, share)
                member = self._admit(projects[name], name)
                # From Doccano 1.8.5, which has this field, annotators see only their assignments.
                if any(example.get("assignments") == [] for example in examples):
                    self._client.assign_the_rest(projects[name], member)
                page = f"projects/{projects[name]}/{form.page}?page=1"
                sent.places[name] = [f"{self._client.url}/{page}"]
        accounts = accounts_file(self._address)
        sent.accounts = str(accounts) if accounts.exists() else None
        return sent

    def pull(self, work: Work) -> Returned:
        returned = Returned()
        with self._client.explained():
            projects = self._projects.of(work.round)
            exports = {name: self._client.order_export(id_) for name, id_ in projects.items()}
            for name, export in track(exports.items(), "Fetching answers from Doccano"):
                archive = self._client.fetch_export(projects[name], export)
                self._read(archive, name, work, returned)
        expected = {
            task.annotator for task in work.tasks if task.role != "ruling" and task.pushed_at
        }
        returned.refused += [
            f"Doccano at {self._client.url} has no project of {name} for round {work.round.name}: "
            "check the address, and log in as whoever pushed the round; if it was deleted, "
            f"run `saring annotate push {work.round.name}` to make it anew."
            for name in sorted(expected - projects.keys())
        ]
        return returned

    def _read(self, archive: bytes, name: str, work: Work, returned: Returned) -> None:
        exported = archived_examples(archive, _EXPORT)
        examples = [example for example in exported if example.member.casefold() == name.casefold()]
        if not examples:
            returned.problems.append(
                f"{name} is not in their Doccano project, so their answers cannot be read: "
                f"run `saring annotate push {work.round.name}`, and pull again."
            )
        returned.deliveries += deliveries_of(name, examples, work, returned.problems)

    def _add_labels(self, project: int, form: Form) -> None:
        """Add those that it lacks. One that has been renamed since keeps its old name there."""
        there = self._api.list_label_types(project, "category")
        offered = {form.meaning(category.text) for category in there}
        taken = {category.suffix_key for category in there}
        for text, key, colour in form.categories():
            if form.meaning(text) not in offered:
                shortcut: Any = None if key in taken else key
                self._api.create_label_type(
                    project, "category", text, suffix_key=shortcut, color=colour
                )
        for text, _, colour in form.span_types():
            if all(span.text != text for span in self._api.list_label_types(project, "span")):
                self._api.create_label_type(project, "span", text, color=colour)

    def _examples(self, project: int) -> list[dict[str, Any]]:
        return list(self._client.listed(f"projects/{project}/examples"))

    def _check_examples(
        self, project: int, examples: Sequence[dict[str, Any]], share: Sequence[Task]
    ) -> None:
        """See that every task arrived, and remove unlabelled twins that a killed push left."""
        first: dict[str, int] = {}
        twins = []
        for example in sorted(examples, key=lambda example: example["id"]):
            key = example["meta"].get(KEY)
            if key and first.setdefault(key, example["id"]) != example["id"]:
                twins.append(example["id"])
        if twins:
            archive = self._client.fetch_export(project, self._client.order_export(project))
            exported = archived_examples(archive, _EXPORT)
            labelled = {example.id for example in exported if example.labels or example.spans}
            # An empty list would delete every example.
            if spare := [twin for twin in twins if str(twin) not in labelled]:
                self._api.bulk_delete_examples(project, spare)
        if lost := sum(task.waiting and task.key not in first for task in share):
            raise ServerError(
                f"Doccano dropped {lost} of {share[0].annotator}'s posts: "
                "look at its worker's log, and push again."
            )

    def _admit(self, project: int, name: str) -> int:
        """Make `name` a member of the project, and return their id as one."""
        users = [user.username for user in self._api.search_users(name)]
        user = next((user for user in users if user.casefold() == name.casefold()), None)
        if user is None:
            user = self._api.create_user(name, password_of(name, self._address)).username
        members = {member.username: member for member in self._api.list_members(project)}
        member = members.get(user) or self._api.add_member(project, user, "annotator")
        assert member.id is not None
        return member.id
