"""What spans the stages: the next step, the demo, backups, prevalence, and erasing posts."""

from .backups import BackedUp, backup, restore
from .demo import Demo, add_web_round, demo
from .erasure.forget import Erasure, Forgotten, forget, plan_forgetting
from .prevalence.estimation import Prevalence, Shares, estimate_shares
from .status import Status, Step, status

__all__ = [
    "BackedUp",
    "Demo",
    "Erasure",
    "Forgotten",
    "Prevalence",
    "Shares",
    "Status",
    "Step",
    "add_web_round",
    "backup",
    "demo",
    "estimate_shares",
    "forget",
    "plan_forgetting",
    "restore",
    "status",
]
