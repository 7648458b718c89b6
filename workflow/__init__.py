"""What spans the stages: the next step, searching, the demo, backups, prevalence and erasure."""

from .backups import BackedUp, backup, restore
from .browsing import Hit, Hits, export_hits, filter_values, find_posts, show_post
from .demo import Demo, add_web_round, demo
from .erasure.forget import Erasure, Forgotten, forget, plan_forgetting
from .prevalence.estimation import Prevalence, Shares, estimate_shares
from .status import (
    RECOMMENDED_RECIPES,
    Status,
    Step,
    next_pilot_name,
    next_round_name,
    pilot_size,
    status,
)
from .survey import report_project, survey
from .vocabulary import WordCount, WordCounts, count_words

__all__ = [
    "RECOMMENDED_RECIPES",
    "BackedUp",
    "Demo",
    "Erasure",
    "Forgotten",
    "Hit",
    "Hits",
    "Prevalence",
    "Shares",
    "Status",
    "Step",
    "WordCount",
    "WordCounts",
    "add_web_round",
    "backup",
    "count_words",
    "demo",
    "estimate_shares",
    "export_hits",
    "filter_values",
    "find_posts",
    "forget",
    "next_pilot_name",
    "next_round_name",
    "pilot_size",
    "plan_forgetting",
    "report_project",
    "restore",
    "show_post",
    "status",
    "survey",
]
