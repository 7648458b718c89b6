"""Gold: posts whose label experts have settled, for training annotators and tracking them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from ...core import InputError, Project, Tabular, TabularList
from ...core.labels import SKIP, LabelReader
from ...core.posts.ids import typed_id
from ...core.questions import LABEL_QUESTION
from ...core.store import Database
from ...core.tables import ITEM, LABEL, TEXT, Role, TableSource, path_of, read_table
from ...core.text import mask
from .. import store
from ..decisions import Gold, gold_answers
from ..platforms import NOTE
from ..platforms.files import columns_by_question, origin_columns, platform_in, read_answers
from ..questions import kinds_of
from ..store import Round
from .assignments import enrol_team, spread
from .creation import NewRound, add_round, check_size, fill_round, make_round
from .guideline import unquoted
from .matching import Mention, match_posts
from .sampling import draw_posts

_EXPLANATION = Role("explanation", "explanation penjelasan reason sebab why", NOTE.names)
_KEPT_BACK = 50


@dataclass(frozen=True)
class ImportedGold(Tabular):
    """How many posts of a file of gold were new, changed or known."""

    added: int
    changed: int
    known: int


@dataclass(frozen=True)
class GoldPost(Tabular):
    """A gold post, with its masked text and the `answers` to further questions."""

    id: str
    text: str
    label: str
    explanation: str
    answers: dict[str, str]


def gold_size(project: Project) -> int:
    """How many posts a gold round draws, unless it is given a size."""
    settings = project.settings.annotation
    return settings.training_phases * settings.phase_size + _KEPT_BACK


def new_gold_round(
    project: Project,
    name: str,
    experts: Sequence[str],
    *,
    size: int | None = None,
    via: str | None = None,
    seed: int = 0,
    push: bool = False,
    pilot: str | None = None,
) -> NewRound:
    """A round in which every expert labels every post. Their notes become the explanations.

    By default it is large enough for all training phases, with 50 posts over to hide in rounds.
    `push` also sends it out. With a `pilot`'s name, it takes that one's posts that have no label.
    """
    check_size(size)
    if not experts:
        raise InputError("A round of gold needs experts: name them, as in --annotators a,b.")
    rng = Random(f"{seed} {name}")

    def fill(db: Database) -> Round:
        team = enrol_team(db, experts)
        round_ = add_round(project, db, name, "gold", via, len(team))
        if pilot:
            posts = _still_unlabelled(db, pilot)[:size]
        else:
            pool = unquoted(project, db, store.unlabelled(db))
            posts = draw_posts(pool, size or gold_size(project), "random", rng)
        work = spread(posts, team, len(team), rng)
        drawn = dict.fromkeys(posts, "listed" if pilot else "random")
        return fill_round(db, round_, drawn, work, rng)

    return make_round(project, name, fill, push=push)


def _still_unlabelled(db: Database, pilot: str) -> list[str]:
    free, items = store.left_to_pilots(db), store.items_of(db, store.get_pilot(db, pilot))
    if not (posts := [post for post in items if post in free]):
        raise InputError(
            f"Every post of {pilot} has a label, or is in another round: leave out --from."
        )
    return posts


def import_gold(
    project: Project,
    file: TableSource,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
    mapping: Mapping[str, str] | None = None,
) -> ImportedGold:
    """Read gold from a table with a label, an id or a text, and perhaps an explanation.

    A column named after a question has the gold answer to that. An empty cell there is none.
    """
    path = path_of(file)
    key = LABEL.named(label_column)
    table = read_table(file, key)
    label, item, why = table.column(key), table.find(ITEM), table.first(_EXPLANATION)
    text = (table.find if item else table.column)(TEXT.named(text_column))
    rows = table.all_rows()
    with project.read() as db:
        kinds = kinds_of(project, db)
    former = kinds[LABEL_QUESTION].former
    reader = LabelReader(project.settings.labels, mapping, answers=True, former=former)
    reader.require(((number, cells[label]) for number, cells in rows), path.name)
    origins = origin_columns(table.columns)
    mentions = {
        f"row {number}": Mention(
            number,
            (item and typed_id(cells[item])) or None,
            cells.get(text or "", ""),
            platform_in(cells, origins),
        )
        for number, cells in rows
    }
    with project.write() as db:
        posts = match_posts(db, mentions, path, "gold")
        kept = [(posts[f"row {row.number}"], row) for row in rows if f"row {row.number}" in posts]
        typed = {LABEL_QUESTION: [reader.read(row.cells[label]) or "" for _, row in kept]}
        for name, headers in columns_by_question([*kinds.values()][1:], table.columns).items():
            cells = (
                (
                    number,
                    [row[header] for header in headers],
                    store.text_of(db, post) or "",
                    row.get(text or "", ""),
                )
                for post, (number, row) in kept
            )
            typed[name] = read_answers(kinds[name], cells, path)
        before, news = gold_answers(db, kinds[LABEL_QUESTION]), set[str]()
        for name, answers in typed.items():
            given: dict[str, Gold] = {}
            for (post, (number, cells)), answer in zip(kept, answers, strict=True):
                gold = Gold(answer, cells.get(why or "", "").strip())
                if answer not in ("", SKIP) and given.setdefault(post, gold).answer != answer:
                    raise InputError(
                        f"Row {number} of {path.name} gives post {post} a second {name}: keep one."
                    )
            known = gold_answers(db, kinds[name])
            changes = {post: gold for post, gold in given.items() if known.get(post) != gold}
            store.add_gold(db, name, len(kinds[name].former), changes)
            news |= changes.keys()
    changed = len(news & before.keys())
    return ImportedGold(len(news) - changed, changed, len({post for post, _ in kept} - news))


def list_gold(project: Project) -> TabularList[GoldPost]:
    """All gold, with its text masked."""
    with project.read() as db:
        kinds, listed = kinds_of(project, db), TabularList[GoldPost]()
        further = {name: gold_answers(db, kind) for name, kind in kinds.items()}
        for post, gold in further.pop(LABEL_QUESTION).items():
            text = store.text_of(db, post) or ""
            answers = {
                name: kinds[name].written(by_post[post].answer, text)
                for name, by_post in further.items()
                if post in by_post
            }
            listed.append(GoldPost(post, mask(text), *gold, answers))
        return listed
