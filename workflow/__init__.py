"""What spans the stages: the next step, the demo, backups, and erasing posts."""

from .backups import BackedUp, backup, restore
from .demonstration import Demo, demo
from .erasure import Erasure, plan_forgetting
from .forgetting import Forgotten, forget
from .next_step import Status, Step, status

__all__ = [
    "BackedUp",
    "Demo",
    "Erasure",
    "Forgotten",
    "Status",
    "Step",
    "backup",
    "demo",
    "forget",
    "plan_forgetting",
    "restore",
    "status",
]
