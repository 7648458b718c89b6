"""A round, from drawing its posts to deciding their labels: what the commands do."""

from .adjudication import Referred, adjudicate, import_rulings
from .agreement import (
    agreement,
    agreement_on,
    alt_test,
    current_votes,
    model_agreement,
    pilot_agreement,
    quoted_items,
)
from .asking import Asked, Requests, ask_model
from .closing import Closed, OpenPost, close_round, discard_round, reopen_round
from .creation import NewRound, by_kind_of_round, new_round, next_size
from .detectors import seat_detector
from .draws import RoundDraw, round_draws
from .exchange import Pulled, pull_from_servers, pull_round, push_round
from .export import export_model_votes, export_votes
from .gold import GoldPost, ImportedGold, gold_size, import_gold, list_gold, new_gold_round
from .guideline import add_example, guidelines_shown, read_guideline, save_guideline
from .history import Said, at_stake, history_of, label_votes, view_round, work_by_round
from .imports import ImportedVotes, import_votes
from .links import Links, revoke_again, round_links
from .models import RunState, list_model_runs
from .participants import (
    ConsentVersion,
    ImportedConsent,
    Participant,
    consent_text,
    import_consent,
    list_consent,
    save_background,
    save_consent,
    withdraw_again,
    withdraw_background,
)
from .pilots import Adopted, Piloted, adopt_gold, make_pilot
from .qualification import Candidate, choose_team, new_phase, rank_candidates
from .relabelling import Relabelled, add_options, add_question, relabel
from .released import first_votes_by_round, import_for_agreement
from .report import REPORT, write_report
from .sampling import BY_DETECTOR, SUSPECT, Scores, open_scores, scored_rows
from .status import Overview, RoundState, overview, round_state
from .summary import StandIn, agreement_by_round, guideline_texts, set_aside, stand_in, summary
from .team import Excluded, Left, exclude, leave, set_team
