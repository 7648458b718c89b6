"""Full-text search among all of a project's posts.

The index is derived, so it lies in the cache, which an erasure deletes and a backup leaves out. A
search first adds the posts that have arrived since the last one, so an import pays nothing for it.
"""

from collections.abc import Sequence

from ..core import Project
from ..core.files import remove
from ..core.progress import task
from ..core.store import Database, connect
from ..core.text.queries import Phrase, tokens_of
from . import store

SEARCH_CACHE = "search"
# Its number changes with the way that posts are cut into tokens.
_INDEX = "words-1.db"
_BATCH = 20_000


def matching_posts(project: Project, phrases: Sequence[Phrase]) -> list[int]:
    """The seq of each post that has all the phrases, in order of arrival. Some may be deleted."""
    (folder := project.cache / SEARCH_CACHE).mkdir(parents=True, exist_ok=True)
    with project.in_use(), connect(folder / _INDEX, patient=True) as index:
        with task("Indexing posts") as advance:
            while added := _add_next_posts(project, index):
                advance(added)
        return store.search_index(index, " ".join(map(_quoted, phrases)))


def drop_index(project: Project) -> None:
    """Delete the index, which keeps the words of removed posts. The next search makes it anew."""
    remove(project.cache / SEARCH_CACHE)


def _add_next_posts(project: Project, index: Database) -> int:
    """A batch is one transaction, so a kill loses little, and no writer waits long."""
    index.execute("BEGIN IMMEDIATE")
    seq, arrival = store.last_indexed(index)
    with project.read() as db:
        # A seq is given again only once every later post has been deleted.
        if store.arrival_of(db, seq) != arrival:
            store.empty_index(index)
            seq = 0
        if posts := store.texts_after(db, seq, _BATCH):
            seq = posts[-1][0]
        arrival = store.arrival_of(db, seq)
    if posts:
        rows = ((number, " ".join(tokens_of(text))) for number, text in posts)
        store.add_to_index(index, rows, seq, arrival)
    index.execute("COMMIT")
    return len(posts)


def _quoted(phrase: Phrase) -> str:
    """No token holds a quotation mark, so nothing that was typed can become an operator."""
    return f'"{" ".join(phrase.tokens)}"{"*" if phrase.prefix else ""}'
