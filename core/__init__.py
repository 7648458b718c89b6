"""The project folder, its settings, and the errors and results that every stage has."""

from .errors import InputError, ProjectError, SaringError, ServerError
from .project import Project, init_project, open_project
from .results import Tabular, TabularList
from .settings import Settings

__all__ = [
    "InputError",
    "Project",
    "ProjectError",
    "SaringError",
    "ServerError",
    "Settings",
    "Tabular",
    "TabularList",
    "init_project",
    "open_project",
]
