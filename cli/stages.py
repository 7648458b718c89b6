"""The library's packages. Each is imported when a command first uses it, so --help is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = [
    "annotate",
    "collect",
    "corpus",
    "dashboard",
    "experiments",
    "train",
    "workflow",
    "x",
    "youtube",
]


class _Lazy:
    """A stand-in for a package, which imports it on first use."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(f"..{self._package}", __package__), name)


if TYPE_CHECKING:
    from .. import annotate, collect, corpus, dashboard, train, workflow
    from ..collect import x, youtube
    from ..train import experiments
else:
    annotate, collect, corpus = map(_Lazy, ["annotate", "collect", "corpus"])
    train, workflow, dashboard = map(_Lazy, ["train", "workflow", "dashboard"])
    x, youtube, experiments = map(_Lazy, ["collect.x", "collect.youtube", "train.experiments"])
