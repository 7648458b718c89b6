"""The project folder, its settings, and the errors that every stage raises."""

from .errors import InputError, ProjectError, SaringError, ServerError
from .project import Project, init_project, open_project
from .settings import Settings

__all__ = [
    "InputError",
    "Project",
    "ProjectError",
    "SaringError",
    "ServerError",
    "Settings",
    "init_project",
    "open_project",
]
