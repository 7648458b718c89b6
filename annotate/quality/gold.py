"""Gold: posts whose label experts have settled, for training annotators and tracking them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from ...core import InputError, Project
from ...core.labels import SKIP, LabelReader
from ...core.posts.ids import typed_id
from ...core.project import PathLike
from ...core.questions import LABEL_QUESTION
from ...core.tables import ITEM, LABEL, TEXT, Role, read_table
from ...core.text import mask
from ..importers.matching import Mention, match_posts
from ..labels import gold_posts
from ..platforms.base import NOTE
from ..platforms.files import columns_by_question, read_answers
from ..questions.asked import kinds_of
from ..rounds.assignments import enrol_team, spread
from ..rounds.creation import NewRound, add_round, check_size, fill_round
from ..rounds.sampling import draw_posts
from ..store.decisions import Gold, add_gold
from ..store.posts import text_of, unlabelled

_EXPLANATION = Role("explanation", "explanation penjelasan reason sebab why", NOTE.names)
_KEPT_BACK = 50


@dataclass(frozen=True)
class ImportedGold:
    added: int
    changed: int
    known: int


@dataclass(frozen=True)
class GoldPost:
    id: str
    text: str
    label: str
    explanation: str
    answers: dict[str, str] = field(default_factory=dict)


def new_gold_round(
    project: Project,
    name: str,
    experts: Sequence[str],
    *,
    size: int | None = None,
    via: str | None = None,
    seed: int = 0,
) -> NewRound:
    """A round in which every expert labels every post. Their notes become the explanations.

    By default it is large enough for all training phases, with 50 posts over to hide in rounds.
    """
    settings = project.settings.annotation
    check_size(size)
    if not experts:
        raise InputError("A round of gold needs experts: name them, as in --annotators a,b.")
    size = size or settings.training_phases * settings.phase_size + _KEPT_BACK
    rng = Random(f"{seed} {name}")
    with project.write() as db:
        team = enrol_team(db, experts)
        round_ = add_round(project, db, name, "gold", via, len(team))
        posts = draw_posts(unlabelled(db), size, "random", rng)
        work = spread(posts, team, len(team), rng)
        return fill_round(db, round_, dict.fromkeys(posts, "random"), work, rng)


def import_gold(
    project: Project,
    file: PathLike,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
) -> ImportedGold:
    """Read gold from a table with a label, an id or a text, and perhaps an explanation.

    A column named after a question has the gold answer to that. An empty cell there is none.
    """
    path = Path(file)
    key = LABEL.named(label_column)
    table = read_table(path, key)
    label, item, why = table.column(key), table.find(ITEM), table.first(_EXPLANATION)
    text = (table.find if item else table.column)(TEXT.named(text_column))
    rows = table.all_rows()
    with project.read() as db:
        kinds = kinds_of(project, db)
    former = kinds[LABEL_QUESTION].former
    reader = LabelReader(project.settings.labels, mapping, answers=True, former=former)
    reader.require(((number, cells[label]) for number, cells in rows), path.name)
    mentions = {
        f"row {number}": Mention(
            number, (item and typed_id(cells[item])) or None, cells.get(text or "", "")
        )
        for number, cells in rows
    }
    with project.write() as db:
        posts = match_posts(project, db, mentions, path, "gold")
        held = [(posts[f"row {row.number}"], row) for row in rows if f"row {row.number}" in posts]
        said = {LABEL_QUESTION: [reader.read(row.cells[label]) or "" for _, row in held]}
        for name, own in columns_by_question([*kinds.values()][1:], table.columns).items():
            cells = (
                (number, [row[x] for x in own], text_of(db, post) or "", row.get(text or "", ""))
                for post, (number, row) in held
            )
            said[name] = read_answers(kinds[name], cells, path)
        before, news = gold_posts(db), set[str]()
        for name, answers in said.items():
            given: dict[str, Gold] = {}
            for (post, (number, cells)), answer in zip(held, answers, strict=True):
                gold = Gold(answer, cells.get(why or "", "").strip())
                if answer not in ("", SKIP) and given.setdefault(post, gold).label != answer:
                    raise InputError(
                        f"Row {number} of {path.name} gives post {post} a second {name}: keep one."
                    )
            known = gold_posts(db, name)
            changes = {post: gold for post, gold in given.items() if known.get(post) != gold}
            add_gold(db, name, changes)
            news |= changes.keys()
    changed = len(news & before.keys())
    return ImportedGold(len(news) - changed, changed, len({post for post, _ in held} - news))


def list_gold(project: Project) -> list[GoldPost]:
    """All gold, with its text masked."""
    with project.read() as db:
        kinds = kinds_of(project, db)
        more = {name: gold_posts(db, name) for name in [*kinds][1:]}
        listed = []
        for post, gold in gold_posts(db).items():
            text = text_of(db, post) or ""
            answers = {
                x: kinds[x].written(y[post].label, text) for x, y in more.items() if post in y
            }
            listed.append(GoldPost(post, mask(text), *gold, answers))
        return listed
