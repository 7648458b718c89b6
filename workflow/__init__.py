"""What spans the stages: the next step, the demo, backups, and erasing posts."""

from .backups import backup, restore
from .demonstration import demo
from .forgetting import Erasure, forget, plan_forgetting
from .next_step import Status, status

__all__ = ["Erasure", "Status", "backup", "demo", "forget", "plan_forgetting", "restore", "status"]
