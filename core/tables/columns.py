"""The names that people give their columns."""

import unicodedata
from dataclasses import dataclass, replace

from ..errors import InputError
from .limits import MAX_COLUMNS


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    # Any cell near the top is tried as a name, and one may be a million characters long.
    folded = unicodedata.normalize("NFKC", name.strip()[:200]).casefold()
    return "".join(filter(str.isalnum, folded))


@dataclass(frozen=True)
class Role:
    """What a column is for. It is known by one of `names`, or else by one of `weaker_names`."""

    word: str
    names: str
    weaker_names: str = ""
    flag: str | None = None
    chosen: str | None = None

    def named(self, column: str | None) -> "Role":
        """The same role, with the column that the user chose for it, if any."""
        if column is not None and not column.strip():
            raise InputError(f"The {self.word} column's name is empty: give one, or leave it out.")
        return replace(self, chosen=column)

    def candidates(self, columns: list[str]) -> list[str]:
        if self.chosen in columns:
            return [self.chosen]
        for tier in [plain(self.chosen)] if self.chosen else [self.names, self.weaker_names]:
            names = tier.split()
            if matches := [column for column in columns[:MAX_COLUMNS] if plain(column) in names]:
                return matches
        return []


TEXT = Role(
    "text",
    "text texts fulltext tweet tweets tweettext content rawcontent message messages "
    "tweetcontent teks twit ciapan kandungan mesej tekstweet tekstwit teksciapan tekspenuh",
    "post posts posttext comment comments commenttext body sentence caption "
    "ayat komen hantaran ulasan kicauan isi isikandungan isitweet kandungantweet tulisan",
    flag="--text-column",
)
ID = Role("id", "idstr tweetid postid statusid idtweet idtwit", "id", flag="--id-column")
LABEL = Role(
    "label",
    "label labels class kelas",
    "category kategori hate benci vote undi answer jawapan",
    flag="--label-column",
)
ITEM = Role("item", "item itemid", "id postid tweetid task", flag="--item-column")
ANNOTATOR = Role(
    "annotator",
    "annotator annotatorid annotatorname anotator penganotasi pelabel",
    "rater raterid worker workerid coder coderid labeler labeller",
    flag="--annotator-column",
)
