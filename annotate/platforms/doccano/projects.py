"""Making and finding each annotator's Doccano project, whichever superuser asks."""

import logging

from ....core import Project
from ...store import Round, doccano_projects, set_doccano_project
from ..base import Work
from .client import Client
from .form import Form

log = logging.getLogger("saring")


class Projects:
    """The annotators' Doccano projects, which are known by a mark in their description and by id.

    The mark finds a project that a killed push made. The id finds one that another admin made.
    """

    def __init__(self, project: Project, client: Client) -> None:
        self._project, self._client = project, client

    def of(self, round_: Round) -> dict[str, int]:
        """The round's projects by annotator."""
        listed = {
            project["id"]: _annotator(round_, project["description"])
            for project in self._client.listed("projects", q=f"{round_.token}:")
        }
        projects = {name: number for number, name in listed.items() if name}
        with self._project.read() as db:
            remembered = doccano_projects(db, round_)
        for name, number in remembered.items():
            if number not in listed:
                # On another server, that id is someone else's project.
                if _annotator(round_, self._client.description(number)) != name:
                    continue
                self._client.api.add_member(number, self._client.user, "project_admin")
            elif listed[number] != name:
                continue
            projects[name] = number
        for name, number in projects.items() - remembered.items():
            self._remember(round_, name, number)
        for number, name in listed.items():
            if name and projects[name] != number:
                log.warning(
                    f"{name} has a second Doccano project for {round_.name}, number {number}, "
                    f"which is not read: have them work in number {projects[name]}."
                )
        return projects

    def create(self, work: Work, name: str) -> int:
        if any(task.annotator == name and task.pushed_at for task in work.tasks):
            log.warning(
                f"The Doccano project that {name} had for {work.round.name} was not found, "
                "so they get a new one."
            )
        form = Form(work.kinds)
        made = self._client.api.create_project(
            f"{work.round.name} - {name}"[:100],
            form.project_type,  # pyright: ignore[reportArgumentType]
            f"Saring finds this project by its mark, so leave it here: {work.round.token}:{name}",
            guideline=form.guideline(work.guideline),
            single_class_classification=form.exclusive,
        )
        assert made.id is not None
        self._remember(work.round, name, made.id)
        return made.id

    def _remember(self, round_: Round, name: str, number: int) -> None:
        with self._project.write() as db:
            set_doccano_project(db, round_, name, number)


def _annotator(round_: Round, description: str) -> str | None:
    return next(iter(description.partition(f"{round_.token}:")[2].split()), None)
