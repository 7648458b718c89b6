"""Rounds of annotation, the places where annotators work, agreement, and final labels."""

from .draws import RoundDraw, known_labels, round_draws
from .export import export_model_votes, export_votes
from .importers.votes import ImportedVotes, import_votes
from .labels import FinalLabel, final_labels
from .models.asking import Asked, ask_model
from .models.comparison import alt_test, model_agreement
from .models.detectors import seat_detector
from .models.sittings import SittingState, list_sittings
from .platforms.base import Sent
from .platforms.doccano import ServerStatus, server_status, start_server, stop_server
from .platforms.files import read_vote_file
from .platforms.web.links import Links, round_links
from .platforms.web.server import serve
from .quality.gold import GoldPost, ImportedGold, import_gold, list_gold, new_gold_round
from .quality.qualification import Candidate, choose_team, new_phase, rank_candidates
from .quality.report import write_report
from .questions import kind_of as kind_of
from .questions.base import says_none as says_none
from .questions.changes import Relabelled, add_question, relabel
from .questions.multi import MultiAgreement
from .questions.spans import SpanAgreement
from .rounds.adjudication import Referred, adjudicate, import_rulings
from .rounds.creation import NewRound, new_round
from .rounds.decisions import Closed, OpenPost, close_round, discard_round, reopen_round
from .rounds.exchange import Pulled, pull_round, push_round
from .rounds.ledger import Tally
from .rounds.progress import Overview, RoundState, overview, round_state
from .rounds.sampling import Scores, open_scores, scored_rows
from .rounds.team import Excluded, Left, exclude, leave
from .stats.aggregation import Aggregated, aggregate, write_aggregated
from .stats.agreement import Agreement, measure_agreement
from .stats.alt_test import AltTest
from .stats.ballots import ModelAgreement
from .stats.coefficients import Coefficients, Estimate
from .stats.cohen import Pair
from .stats.vote_matrix import Vote
from .votes import agreement, agreement_on, current_votes

__all__ = [
    "Aggregated",
    "Agreement",
    "AltTest",
    "Asked",
    "Candidate",
    "Closed",
    "Coefficients",
    "Estimate",
    "Excluded",
    "FinalLabel",
    "GoldPost",
    "ImportedGold",
    "ImportedVotes",
    "Left",
    "Links",
    "ModelAgreement",
    "MultiAgreement",
    "NewRound",
    "OpenPost",
    "Overview",
    "Pair",
    "Pulled",
    "Referred",
    "Relabelled",
    "RoundDraw",
    "RoundState",
    "Scores",
    "Sent",
    "ServerStatus",
    "SittingState",
    "SpanAgreement",
    "Tally",
    "Vote",
    "add_question",
    "adjudicate",
    "aggregate",
    "agreement",
    "agreement_on",
    "alt_test",
    "ask_model",
    "choose_team",
    "close_round",
    "current_votes",
    "discard_round",
    "exclude",
    "export_model_votes",
    "export_votes",
    "final_labels",
    "import_gold",
    "import_rulings",
    "import_votes",
    "known_labels",
    "leave",
    "list_gold",
    "list_sittings",
    "measure_agreement",
    "model_agreement",
    "new_gold_round",
    "new_phase",
    "new_round",
    "open_scores",
    "overview",
    "pull_round",
    "push_round",
    "rank_candidates",
    "read_vote_file",
    "relabel",
    "reopen_round",
    "round_draws",
    "round_links",
    "round_state",
    "scored_rows",
    "seat_detector",
    "serve",
    "server_status",
    "start_server",
    "stop_server",
    "write_aggregated",
    "write_report",
]
