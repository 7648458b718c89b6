"""The researcher's page: a request calls the library, and a template shows the result."""

from .server import serve

__all__ = ["serve"]
