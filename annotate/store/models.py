"""Models that annotate: their settings, their runs, and what was sent to them."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from ...core.store import Database, now
from .posts import CONTEXT
from .rounds import FOR_MODELS, Round, all_rounds, among


class ModelAnnotator(NamedTuple):
    """An annotator that is no person."""

    name: str
    origin: Literal["endpoint", "detector", "import"]
    settings: dict[str, Any]


class ModelRun(NamedTuple):
    """One model's part in one round. Only a model at an endpoint has `prompts`."""

    id: int
    round: Round
    model: str
    source: str
    guideline: int | None
    prompts: dict[str, str]


def find_model(db: Database, name: str) -> ModelAnnotator | None:
    query = "SELECT * FROM annotators WHERE name = ? AND origin NOT NULL"
    row = db.execute(query, (name,)).fetchone()
    return row and ModelAnnotator(row["name"], row["origin"], json.loads(row["settings"]))


def replace_model(db: Database, model: ModelAnnotator) -> ModelAnnotator:
    """For a name that has not voted. Its failed runs go."""
    (name,) = db.execute(
        "INSERT INTO annotators (number, name, origin, settings)"
        " SELECT coalesce(min(number), 0) - 1, ?, ?, ? FROM annotators WHERE number < 0"
        " ON CONFLICT (name) DO UPDATE SET origin = excluded.origin, settings = excluded.settings"
        " RETURNING name",
        (model.name, model.origin, json.dumps(model.settings)),
    ).fetchone()
    tasks = "tasks WHERE role = 'model' AND annotator = ?"
    db.execute(f"DELETE FROM votes WHERE task IN (SELECT number FROM {tasks})", (name,))
    db.execute(f"DELETE FROM {tasks}", (name,))
    db.execute("DELETE FROM model_runs WHERE model = ?", (name,))
    return model._replace(name=name)


def set_model_settings(db: Database, model: ModelAnnotator) -> None:
    query = "UPDATE annotators SET settings = ? WHERE name = ?"
    db.execute(query, (json.dumps(model.settings), model.name))


def has_voted(db: Database, model: str) -> bool:
    query = "SELECT 1 FROM tasks WHERE role = 'model' AND annotator = ? AND answered"
    return db.execute(query, (model,)).fetchone() is not None


def rounds_as_person(db: Database, name: str) -> list[str]:
    query = """
        SELECT name FROM rounds WHERE discarded_at IS NULL
            AND number IN (SELECT round FROM people_tasks WHERE annotator = ? COLLATE NOCASE)
    """
    return [name for (name,) in db.execute(query, (name,))]


def model_runs(db: Database) -> list[ModelRun]:
    """Those in the rounds that count, oldest first."""
    rounds = {round_.number: round_ for round_ in (*all_rounds(db), *all_rounds(db, FOR_MODELS))}
    query = "SELECT id, round, model, source, guideline, prompts FROM model_runs ORDER BY id"
    return [
        ModelRun(id_, rounds[number], model, source, guideline, json.loads(prompts))
        for id_, number, model, source, guideline, prompts in db.execute(query)
        if number in rounds
    ]


def put_run(
    db: Database,
    round_: Round,
    model: str,
    source: str,
    guideline: int | None = None,
    prompts: Mapping[str, str] | None = None,
) -> ModelRun:
    """A run that has begun keeps its guideline and prompts."""
    (id_,) = db.execute(
        "INSERT INTO model_runs (round, model, source, guideline, prompts, at)"
        " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (round, model)"
        " DO UPDATE SET source = excluded.source RETURNING id",
        (round_.number, model, source, guideline, json.dumps(prompts or {}), now()),
    ).fetchone()
    return next(run for run in model_runs(db) if run.id == id_)


def add_model_items(db: Database, round_: Round, posts: Iterable[str]) -> None:
    rows = ((round_.number, post) for post in posts)
    db.executemany("INSERT OR IGNORE INTO model_items VALUES (?, ?)", rows)


def drawn_for_models(db: Database) -> set[str]:
    query = "SELECT post FROM model_items JOIN rounds ON number = round WHERE discarded_at IS NULL"
    return {post for (post,) in db.execute(query)}


def posts_for_models(db: Database, round_: Round) -> dict[str, str]:
    """The original text of each post in the round, hidden gold included."""
    query = """
        SELECT id, text FROM posts WHERE id IN (
            SELECT post FROM people_tasks WHERE round = :number
            UNION SELECT post FROM model_items WHERE round = :number
        ) ORDER BY seq
    """
    return dict(db.execute(query, vars(round_)).fetchall())


def contexts_to_show(
    db: Database, round_: Round, posts: Collection[str], *, by_default: bool
) -> dict[str, str]:
    """The contexts that the round's people were shown or, before that, would be `by_default`."""
    query = f"""
        SELECT id, {CONTEXT} FROM posts WHERE {among(db, "id", posts)} AND coalesce(
            (SELECT max(with_context) FROM people_tasks
             WHERE round = :number AND post = posts.id AND batch AND role != 'ruling'),
            :default
        )
    """
    elsewhere = round_.imported and round_.kind != FOR_MODELS
    rows = db.execute(query, {"number": round_.number, "default": by_default and not elsewhere})
    return {post: text for post, text in rows if text}


def examples_of(db: Database, run: ModelRun) -> list[str]:
    query = "SELECT post FROM model_examples WHERE run = ? ORDER BY rowid"
    return [post for (post,) in db.execute(query, (run.id,))]


def add_examples(db: Database, run: ModelRun, posts: Iterable[str]) -> None:
    db.executemany("INSERT INTO model_examples VALUES (?, ?)", ((run.id, post) for post in posts))


def add_disclosures(db: Database, place: str, with_context: Mapping[str, bool]) -> None:
    rows = ((post, place, shown) for post, shown in with_context.items())
    db.executemany("INSERT OR IGNORE INTO model_disclosures VALUES (?, ?, ?)", rows)


def endpoints_that_got(db: Database, posts: Collection[str]) -> list[str]:
    query = f"""
        SELECT DISTINCT place FROM model_disclosures JOIN posts ON id = post
        WHERE {among(db, "post", posts)} OR with_context
            AND (parent IN listed OR platform || ':' || parent IN listed)
    """
    return [place for (place,) in db.execute(query)]


def placed_for_training(db: Database) -> set[str]:
    """The posts that any release has given a detector to learn from or to be tuned on."""
    return {post for (post,) in db.execute("SELECT post FROM splits WHERE split != 'test'")}
