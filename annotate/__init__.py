"""Rounds of annotation, the places where annotators work, agreement, and final labels."""

from .aggregation import aggregate, current_votes, write_aggregated
from .closing import close_round, reopen_round
from .coefficients import Estimate
from .doccano import server_status, start_server, stop_server
from .exchange import pull_round, push_round
from .gold import import_gold, list_gold, new_gold_round
from .importing import import_votes
from .labels import FinalLabel, final_labels
from .measures import Agreement, agreement, measure_agreement
from .qualify import choose_team, new_phase, rank_candidates
from .report import write_report
from .rounds import new_round
from .rulings import adjudicate, import_rulings
from .states import Overview, RoundState, export_votes, overview, round_state
from .team import leave
from .vote_files import read_votes

__all__ = [
    "Agreement",
    "Estimate",
    "FinalLabel",
    "Overview",
    "RoundState",
    "adjudicate",
    "aggregate",
    "agreement",
    "choose_team",
    "close_round",
    "current_votes",
    "export_votes",
    "final_labels",
    "import_gold",
    "import_rulings",
    "import_votes",
    "leave",
    "list_gold",
    "measure_agreement",
    "new_gold_round",
    "new_phase",
    "new_round",
    "overview",
    "pull_round",
    "push_round",
    "rank_candidates",
    "read_votes",
    "reopen_round",
    "round_state",
    "server_status",
    "start_server",
    "stop_server",
    "write_aggregated",
    "write_report",
]
