"""What a sample needs of the record, beyond the rounds that count."""

from ...annotate import RoundDraw
from ...core.questions import LABEL_QUESTION
from ...core.store import Database


def draws_set_aside(db: Database) -> dict[RoundDraw, str]:
    """The rounds that took posts and give them no label, each with what it is."""
    query = """
        SELECT number, name, iif(discarded_at IS NULL, 'a pilot', 'a discarded round') FROM rounds
        WHERE (discarded_at NOT NULL OR kind = 'pilot') AND json_extract(questions, '$[0]') = ?
        ORDER BY number
    """
    draws = {}
    for number, name, what in db.execute(query, (LABEL_QUESTION,)).fetchall():
        items = dict(db.execute("SELECT post, drawn FROM items WHERE round = ?", (number,)))
        at_random = {post for post, drawn in items.items() if drawn == "random"}
        draws[RoundDraw(number, name, False, [*items], at_random, set(), False)] = what
    return draws


def imported_after(db: Database, round_: RoundDraw) -> set[str]:
    """For a round that has no record of its pool, this goes by the time."""
    query = """
        SELECT posts.id FROM posts JOIN imports ON imports.id = import, rounds
        LEFT JOIN pools ON pools.round = number
        WHERE number = ? AND coalesce(import > last_import, at > rounds.created_at)
    """
    return {post for (post,) in db.execute(query, (round_.number,))}
