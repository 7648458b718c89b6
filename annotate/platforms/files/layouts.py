"""Which column of a table of votes is which: long, wide, paired, or a form's responses.

A role comes from a flag, a known format or a usual name, in that order. Values never choose a
column. They only check one that no flag named, and if they contradict it, the reading stops.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, product, zip_longest

from ....core import InputError
from ....core.errors import UnclearColumns, some, suggest
from ....core.labels import fold
from ....core.posts.ids import refuse_rounded, typed_id
from ....core.questions import LABEL_QUESTION, Question, parts_of
from ....core.tables import ANNOTATOR, ITEM, LABEL, TEXT, Role, cell_text, plain
from ....core.tables.table import objects_in
from ...questions import KINDS, Kinds
from ...stats import MAX_LABELS
from ...store import TASK_KEY
from ..base import BLANKS, NOTE
from .answers import read_answers, warn_of_empty_cells
from .base import Columns, FileVote, VoteFile
from .formats import REMARK, TIME, VoteTable
from .offsets import align_offsets

log = logging.getLogger("saring")

_ITEM = Role(
    "item",
    ITEM.names,
    f"{ITEM.weaker_names} key taskid commentid textid instanceid unitid docid sentenceid",
)
_LABEL = Role("label", LABEL.names, f"{LABEL.weaker_names} annotation")
_ROW_NUMBER = Role("row", "row no bil index column1 unnamed0")
_RESPONDENT = Role(
    "name",
    f"name nama yourname namaanda {ANNOTATOR.names}",
    "emailaddress email username alamatemel emel",
)
_PERSON = "annotator|anotator|penganotasi|pelabel|labell?er|rater|coder|worker|judge(?!ment)"
# The stems of numbered columns that say whose vote it is, and of those that are plainly votes.
_NAMES = re.compile(rf"({_PERSON})(id|name|nama)?[a-z]?")
_VOTES = re.compile(rf".*({_PERSON}).*|a|ann|r|label|vote|undi|annotation|rating|hate|benci")
_SUMMARY = re.compile(r"gold|final|major|truth|agree|akhir|consensus|total|count")
# A column that is named after what was asked is no person's.
_TOPIC = re.compile(
    r"label|class|kelas|categor|kategori|hate|benci|offens|abus|toxic|insult|threat|obscen|profan"
    r"|sentiment|target|sasaran|racis|sexis|^race|religi|gender|sarcas|iron|aggress|kasar|bully|spam"
    r"|relevan|emotion|topic|pred|score|^hs|^q\d|positi|negati|neutral|anger|joy|fear|sadness"
)
_NUMBER = re.compile(r"(?i)\d+|(?:(?<=[ _.-])|(?<=annotator)|(?<=rater)|(?<=coder))[a-z]$")
# A form's heading is a post's text, its id, or a workbook's key with or without the text after it.
_ID = re.compile(r"[\w~-]*\d[\w~-]*")
_CODE = re.compile(r"[-\d.]+|true|false|yes|no|ya|tidak")
_LEAST_KAPPA = 0.2
_ENOUGH_ROWS = 10  # to say that columns agree too little to be votes
_ANY = "COLUMN"

Series = dict[str, str]  # the numbered columns of one stem, by their number
Options = Mapping[str, str | None]


class Layout:
    """A table with the user's word on it. `meaning` gives one spelling to each label."""

    def __init__(
        self,
        table: VoteTable,
        columns: Columns,
        question: Question,
        kinds: Kinds | None,
        meaning: Callable[[str], str],
    ) -> None:
        self.table, self.flags, self.question = table, columns, question
        self.kind, self.kinds, self.meaning = KINDS[question.kind], kinds or {}, meaning
        self.name, self.series = table.path.name, _series(table.columns)

    def read(self) -> VoteFile:
        flags, table = self.flags, self.table
        if flags.annotators and (flags.label or flags.annotator):
            raise InputError(
                "--annotators names the columns of votes, so --label-column and "
                "--annotator-column would do nothing: leave those out."
            )
        if flags.annotators:
            return self._wide([self._flagged(name) for name in flags.annotators], {})
        annotator_series = flags.annotator and _stem(flags.annotator) in self.series
        if annotator_series and (not flags.label or _stem(flags.label) in self.series):
            return self._paired([_stem(flags.annotator or "")])
        if TIME.candidates(table.columns[:2]) and not (
            table.roles or flags.label or self._candidates("item") or self._candidates("text")
        ):
            return self._form()
        if table.format.name or self._candidates("annotator"):
            return self._long()
        names = [stem for stem in self.series if _NAMES.fullmatch(stem)]
        if any(self._partners(stem) for stem in names):
            return self._paired([stem for stem in names if self._partners(stem)])
        return self._wide(self._columns_of_votes(), {})

    # Roles

    def _flagged(self, name: str) -> str:
        matches = TEXT.named(name).candidates(self.table.columns)
        if len(matches) != 1:
            names = matches or [*_samples(self.table)]
            raise InputError(f"{self.name} has no column {name!r}: {suggest(name, names)}")
        return matches[0]

    def _candidates(self, role: str) -> list[str]:
        if (chosen := getattr(self.flags, role)) is not None:
            return [self._flagged(chosen)]
        if role in self.table.roles:
            return [self.table.roles[role]]
        usual = {"item": _ITEM, "text": TEXT, "annotator": ANNOTATOR}[role]
        return _with_twins(usual.candidates(self.table.columns), self.table.columns)

    def _role(self, role: str) -> str | None:
        if len(names := self._candidates(role)) > 1:
            raise self._stop(f"has several columns that could be the {role} ({some(names)})")
        return names[0] if names else None

    def _labels(self) -> list[str]:
        """The columns that could hold the votes of a long table."""
        table, asked = self.table, self.question.name
        if self.flags.label:
            return [self._flagged(self.flags.label)]
        if table.format.question:
            return table.questions
        # Beside a list of votes, a label is the final one.
        parent, dot, _ = table.roles.get("annotator", "").rpartition(".")
        prefix = "" if table.format.name else parent + dot
        columns = table.questions or [name for name in table.columns if name.startswith(prefix)]
        names = {name.removeprefix(prefix): name for name in columns}
        if asked != LABEL_QUESTION and (named := _LABEL.named(asked).candidates([*names])):
            return [names[name] for name in named]
        if asked != LABEL_QUESTION and not (self.kind.marks_text and table.questions):
            return []
        if not table.questions:
            return _with_twins([names[name] for name in _LABEL.candidates([*names])], columns)
        fitting = [name for name in columns if self._has_spans(name) == self.kind.marks_text]
        if len(fitting := fitting or columns) > 1 and (usual := _LABEL.candidates(fitting)):
            return usual
        return fitting

    def _has_spans(self, column: str) -> bool:
        return any(cells[column].startswith(("[{", "[[")) for _, cells in self.table.rows)

    # Layouts

    def _long(self) -> VoteFile:
        table, flags = self.table, self.flags
        item, text, annotator = map(self._role, ("item", "text", "annotator"))
        if item and text and not flags.text and REMARK.search(plain(text)):
            text = None if table.varies(text, item) else text  # It is the annotator's comment.
        if table.format.answers and item and len(table.questions) > 1:
            self._drop_task_data(item)
        labels, key = self._labels(), item or text
        if not (key and annotator and len(labels) == 1):
            missing = "item" if not key else "annotator" if not annotator else "label"
            fault = f"has several columns that could be the label ({some(labels)})"
            raise self._stop(fault if key and annotator and labels else f"has no {missing} column")
        further = [name for name in table.columns if _stem(name) == plain(annotator)]
        if len(further) > 1 and not (flags.annotator or table.format.name):
            fault = f"has annotators under several columns ({some(further)})"
            raise self._stop(fault, [self._as_wide([]), *self._as_long()])
        (label,), note = labels, next(iter(NOTE.candidates(table.columns)), None)
        self._keep_those_asked(label)
        spans = [kind.columns_in(table.columns) for kind in self.kinds.values() if kind.marks_text]
        spans += [[label]] * self.kind.marks_text
        align_offsets(table, [*dict.fromkeys(chain(*spans))], text, flags.offsets)
        nothing = "" if table.format.states_none else self.kind.nothing
        empty = sum(not cells[label].strip() for _, cells in table.rows)
        if nothing and empty and not table.format.name:
            warn_of_empty_cells(table.path, self.question.name, empty)
        table.left_out["with no label"] = 0 if nothing else empty
        post = item if flags.item or not table.format.item else table.roles.get("post")
        votes = [
            FileVote(
                number,
                cells[key] if key == text else typed_id(cells[key]),
                (typed_id(cells[post]) or None) if post and post != text else None,
                cells[text] if text else "",
                cells[annotator].strip(),
                cells[label].strip() or nothing,
                cells[note].strip() if note else "",
                cells,
            )
            for number, cells in table.rows
        ]
        taken = {"item": [item], "text": [text], "annotator": [annotator], "label": [label]}
        others = [
            name for name in table.columns if name not in (item, text, annotator, label, note)
        ]
        self._check_items(votes, key, is_text=key == text and bool(others))
        if not flags.label and self.question.name == LABEL_QUESTION and len(table.questions) != 1:
            self._check_not_final(label, key, table.questions or others)
        return self._file(votes, taken | {"note": [note]})

    def _drop_task_data(self, item: str) -> None:
        """What every annotator of a task has alike came with the task, unless it is the label."""
        table = self.table
        named = _LABEL.named(self.question.name).candidates(table.questions)
        varying = [name for name in table.questions if table.varies(name, item)]
        if varying and table.format.answers.endswith("columns"):
            kept = {*varying, *named, *filter(self._has_spans, table.questions)}
            table.questions = [name for name in table.questions if name in kept]

    def _keep_those_asked(self, label: str) -> None:
        """Leave out the rows whose earlier answers do not lead to the question."""
        table = self.table
        for name, answers in () if table.format.states_none else self.question.when.items():
            if earlier := self.kinds.get(name):
                if not (columns := [*{*earlier.columns_in(table.columns)} - {label}]):
                    continue  # A file that does not show it is of people who were all asked.
                cells = ((n, [row[column] for column in columns], "", "") for n, row in table.rows)
                given = map(earlier.chosen, read_answers(earlier, cells, table.path))
            else:
                column = self._flagged(name)
                given = (parts_of(cells[column]) for _, cells in table.rows)
            wanted, rows = {*map(fold, answers)}, zip(table.rows, given, strict=True)
            asked = [row for row, chosen in rows if wanted & {*map(fold, chosen)}]
            table.keep(asked, f"whose {name} is not {' or '.join(answers)}")

    def _partners(self, names: str) -> list[str]:
        """The stems of the numbered columns that could hold the votes of these numbered names."""
        if self.flags.label:
            return [stem for stem in [_stem(self.flags.label)] if stem in self.series]
        stems = [
            stem
            for stem, series in self.series.items()
            if series.keys() == self.series[names].keys()
            and not (_NAMES.fullmatch(stem) or _SUMMARY.search(stem) or REMARK.search(stem))
            and stem != names
        ]
        asked = self.question.name
        return stems if asked == LABEL_QUESTION else [*{*stems} & {plain(asked)}]

    def _paired(self, stems: list[str]) -> VoteFile:
        """Each column of votes has a partner that says whose it is: hate_1, annotator_1."""
        pairs = [(names, votes) for names in stems for votes in self._partners(names)]
        pairs = [
            pair for pair in pairs if self.series[pair[0]].keys() == self.series[pair[1]].keys()
        ]
        commands: list[Options] = [
            {"--annotator-column": names, "--label-column": votes} for names, votes in pairs
        ]
        if not pairs:
            fault = "has no numbered votes beside its numbered names"
            raise self._stop(fault, [self._as_wide([])])
        names, votes = (self.series[stem] for stem in pairs[0])
        twice = [number for number, values in self._values(names.values()) if _repeats(values)]
        # Votes on a long scale meet less often than words do.
        numeric = all(value.isdigit() for name in names.values() for value in self._counts(name))
        if not self.flags.annotator and len(twice) > (0.1 if numeric else 0.4) * len(
            self.table.rows
        ):
            fault = f"has one value twice under {some(names.values())} in many rows"
            commands = [self._as_wide(names.values()), *commands]
            raise self._stop(f"{fault}, so those may be votes, and no names", commands)
        if len(pairs) > 1:
            raise self._stop("has several sets of numbered votes beside its names", commands)
        if twice:
            message = "%s: row %s has one annotator's name twice. Each column counts as a vote."
            log.warning(message, self.name, some(twice))
        self._check_numbers(pairs[0][1])
        return self._wide([*votes.values()], {votes[number]: names[number] for number in votes})

    def _columns_of_votes(self) -> list[str]:
        """Those that are plainly numbered, or else all that have no other role."""
        table, flags, models = self.table, self.flags, self._model_columns()
        asked = flags.label or (self.question.name != LABEL_QUESTION and self.question.name)
        if asked:
            stems = [stem for stem in self.series if stem == _stem(asked)]
            stems = stems or [
                stem for stem in self.series if not flags.label and plain(asked) in stem
            ]
        else:
            stems = [stem for stem in self.series if _VOTES.fullmatch(stem)]
            stems = [
                stem for stem in stems if not REMARK.search(stem) and not _SUMMARY.search(stem)
            ]
        if len(stems) > 1:
            commands = [self._as_wide(self.series[stem].values()) for stem in stems]
            raise self._stop(f"has several sets of numbered columns ({some(stems)})", commands)
        for stem in stems:
            self._check_numbers(stem)
        roles = (_ITEM, TEXT, _ROW_NUMBER)
        taken = {*models, *(name for role in roles for name in role.candidates(table.columns))}
        taken |= {*self._candidates("item"), *self._candidates("text")}
        rest = [*self.series[stems[0]].values()] if stems else table.columns
        people = [name for name in rest if name not in taken]
        if not stems:
            people = [name for name in people if not REMARK.search(plain(name))]
            people = [name for name in people if not _SUMMARY.search(plain(name))]
            people = [name for name in people if any(row.cells[name] for row in table.rows)]
            topical = any(_TOPIC.search(plain(name)) for name in people)
            if asked or topical or not self.kind.single or len(people) + 2 * bool(models) < 2:
                raise self._stop("has no annotator column, and no numbered columns of votes")
        if self.kind.single and len(people) > 1 and (fault := self._fault(people, bool(stems))):
            raise self._stop(fault, [*self._as_long(), self._as_wide([])])
        return people

    def _model_columns(self) -> list[str]:
        roles = map(ANNOTATOR.named, self.flags.models or ())
        return [name for role in roles for name in role.candidates(self.table.columns)]

    def _wide(self, people: list[str], whose: Mapping[str, str]) -> VoteFile:
        """A row for each item. `whose` has the column of names for each column of votes."""
        table = self.table
        if self.question.when and not self.kinds:
            raise InputError(
                f"Only a table with a row for each vote shows who was asked {self.question.name}."
            )
        item, text = self._role("item"), self._role("text")
        item = None if item == text else item
        voters = [*dict.fromkeys([*people, *self._model_columns()])]
        align_offsets(table, voters if self.kind.marks_text else [], text, self.flags.offsets)
        votes = []
        for number, cells in table.rows:
            post, seen = typed_id(cells[item]) if item else None, Counter[str]()
            for column in voters:
                name = cells[whose[column]].strip() or column if column in whose else column
                seen[fold(name)] += 1
                if seen[fold(name)] > 1:
                    name = f"{name} ({seen[fold(name)]})"
                key = f"row {number}" if post is None else post
                words, label = cells[text] if text else "", cells[column].strip()
                votes.append(FileVote(number, key, post, words, name, label))
        if item:
            self._check_items(votes, item, also=self._as_paired(whose) or self._as_wide(people))
        taken = {"item": [item], "text": [text], "annotator": [*whose.values()], "votes": voters}
        return self._file(votes, taken)

    def _form(self) -> VoteFile:
        """A row for each respondent, and a column for each post."""
        table, chosen = self.table, self.flags.annotator
        who = (
            self._flagged(chosen)
            if chosen
            else next(iter(_RESPONDENT.candidates(table.columns)), "")
        )
        asked = [name for name in table.columns if name != who and not TIME.candidates([name])]
        answers = {name: {*self._counts(name)} for name in asked}
        # A form asks for an age or a comment too, and nothing but the answers shows which is which.
        if labels := self.kinds.get(self.question.name):
            posts = [name for name in asked if answers[name] & {*labels.choices}]
        else:
            holders = Counter(chain(*answers.values()))
            posts = [name for name in asked if any(holders[value] > 1 for value in answers[name])]
            posts = [name for name in posts if len(answers[name]) <= MAX_LABELS]
        scales = [answers[name] for name in posts if len(answers[name]) > 1]
        if not posts or not _are_connected(scales):
            fault = "has answers to several questions" if posts else "has no posts"
            raise self._stop(
                f"is like a form's responses, but {fault}; keep a column for each post"
            )
        if others := [name[:40] for name in asked if name not in posts]:
            log.warning(
                "%s: no labels stand under %s, so those are no posts.", self.name, some(others)
            )
        mentions = [*map(_mention, _headings(posts))]
        votes = [
            FileVote(
                number,
                post or text,
                post,
                text,
                cells[who].strip() if who else f"respondent-{place}",
                cells[column].strip(),
            )
            for place, (number, cells) in enumerate(table.rows, start=1)
            for column, (post, text) in zip(posts, mentions, strict=True)
        ]
        if not chosen and 2 * len({vote.annotator for vote in votes}) < len(table.rows):
            raise self._stop("is like a form's responses, but has each name in many rows")
        return self._file(votes, {"annotator": [who], "items": posts}, "a form's responses")

    def _file(
        self, votes: list[FileVote], roles: Mapping[str, Sequence[str | None]], format_: str = ""
    ) -> VoteFile:
        table = self.table
        taken = {role: [*filter(None, names)] for role, names in roles.items() if any(names)}
        name = format_ or table.format.name or None
        return VoteFile(table.path, votes, taken, {**+table.left_out}, {}, name, table.anonymous)

    # Checks of the values

    def _values(self, columns: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row's filled cells in these columns, under one spelling."""
        columns = [*columns]
        for number, cells in self.table.rows:
            values = (self.meaning(cells[name]) for name in columns)
            yield number, [value for value in values if value and value not in BLANKS]

    def _counts(self, column: str) -> Counter[str]:
        return Counter(chain.from_iterable(values for _, values in self._values([column])))

    def _check_numbers(self, stem: str) -> None:
        """Columns such as rater1_q1 and rater1_q2 number the questions or the rounds too."""
        places = zip_longest(*(number.split() for number in self.series[stem]))
        if sum(len({*numbers}) > 1 for numbers in places) > 1:
            fault = f"numbers two things in {some(self.series[stem].values())}"
            raise self._stop(fault, [self._as_wide([])])

    def _fault(self, people: list[str], numbered: bool) -> str | None:
        """Why these columns are hardly several people's votes on one question."""
        counts = {name: self._counts(name) for name in people}
        users = Counter(chain(*counts.values()))
        for name, values in counts.items():
            shared = sum(count for value, count in values.items() if users[value] > 1)
            if len(values) > MAX_LABELS:
                return f"has {len(values):,} different values under {name}"
            if values.total() >= 3 and shared <= (0 if numbered else values.total() / 2):
                return f"has values under {name} ({some(values, 3)}) that meet nobody else's"
        rows = [Counter(values) for _, values in self._values(people) if len(values) > 1]
        if len(rows) < _ENOUGH_ROWS:
            return None
        totals = sum(counts.values(), Counter[str]())
        chance = sum((count / totals.total()) ** 2 for count in totals.values())
        same = sum(count * (count - 1) for row in rows for count in row.values())
        pairs = sum(row.total() * (row.total() - 1) for row in rows)
        one_hot = all(row["1"] == 1 and row["0"] == row.total() - 1 for row in rows)
        # Any columns of flags or scores share their values, so those must be as alike as votes are.
        codes = all(_CODE.fullmatch(value) for value in totals)
        least = chance + _LEAST_KAPPA * (1 - chance) * codes
        shares = [
            [values[value] / values.total() for values in counts.values() if values]
            for value, count in totals.items()
            if codes and count >= _ENOUGH_ROWS
        ]
        unlike = same / pairs < least or any(max(share) > 3 * min(share) for share in shares)
        if not same or one_hot or (unlike and not numbered):
            return f"has columns ({some(people)}) that agree too little, and are hardly votes"
        return None

    def _check_items(
        self,
        votes: list[FileVote],
        column: str,
        *,
        is_text: bool = False,
        also: Options | None = None,
    ) -> None:
        """Stop unless `column` tells the items apart, and the votes on one item share it."""
        labels: dict[tuple[str, str], list[str]] = {}
        texts: dict[str, FileVote] = {}
        fault = None
        for vote in votes:
            if vote.label:
                labels.setdefault((vote.item, vote.annotator.casefold()), []).append(vote.label)
            first = texts.setdefault(vote.item, vote) if vote.text.strip() else vote
            if vote.item and vote.text != first.text and vote.text.split() != first.text.split():
                fault = (
                    fault
                    or f"gives {column} {vote.item} different texts (rows {first.row}, {vote.row})"
                )
        repeats = sum(len(given) - 1 for given in labels.values())
        if fault or repeats:
            refuse_rounded([vote.item for vote in votes], self.table.path)
        if self.flags.item or self.table.format.keeps_some:
            if fault:
                log.warning("%s %s. The first counts.", self.name, fault)
            return
        differ = any(len({*given}) > 1 for given in labels.values())
        if differ and (is_text or (repeats >= 3 and 2 * repeats >= len(labels))):
            fault = f"has {repeats:,} further votes by one person on the same {column}"
        lone = len({item for item, _ in labels}) == len(labels)
        if lone and 3 * len({vote.text for vote in texts.values()}) < 2 * len(texts):
            fault = f"has another {column} for each vote, while its texts recur"
        if fault:
            items = [*self._candidates("text"), _ANY, column]
            commands = [{**(also or {}), "--item-column": name} for name in dict.fromkeys(items)]
            why = f"{fault}, so that column may not be the item"
            raise self._stop(why, commands if also else self._as_long(item=items))

    def _check_not_final(self, label: str, item: str, others: Sequence[str]) -> None:
        """A label that came with the post, or was decided later, is the same in all its rows."""
        table = self.table
        if table.varies(label, item):
            return
        sizes = Counter(cells[item] for _, cells in table.rows)
        asked = {name for kind in self.kinds.values() for name in kind.columns_in(others)}
        varying = [name for name in others if name not in asked and table.varies(name, item)]
        varying = [name for name in varying if len(self._counts(name)) < len(table.rows) / 2]
        if varying and sum(size > 1 for size in sizes.values()) >= 3:
            fault = f"has one {label} in all rows of an item, so that may be no annotator's own"
            raise self._stop(fault, self._as_long(label=[*varying[:4], label]))

    # Advice

    def _as_long(self, **given: Sequence[str]) -> list[Options]:
        """The options for each reading as a long table that the columns' names allow."""
        table = self.table
        items = self._candidates("item") or _ROW_NUMBER.candidates(table.columns)
        topical = [name for name in table.columns if _TOPIC.search(plain(name))]
        roles = {
            "item": items or self._candidates("text"),
            "annotator": self._candidates("annotator"),
            "label": self._labels() or table.questions or topical,
            **given,
        }
        flags = [f"--{role}-column" for role in roles]
        readings = product(*(dict.fromkeys(names or [_ANY]) for names in roles.values()))
        return [dict(zip(flags, names, strict=True)) for names in islice(readings, 6)]

    def _as_paired(self, whose: Mapping[str, str]) -> Options:
        for votes, names in whose.items():
            return {"--annotator-column": _stem(names), "--label-column": _stem(votes)}
        return {}

    def _as_wide(self, people: Iterable[str]) -> Options:
        names = [name.replace(",", "") for name in people] or [_ANY, _ANY]
        return {"--annotators": ",".join(names)}

    def _stop(self, fault: str, commands: Sequence[Options] = ()) -> UnclearColumns:
        if not commands and self.flags.annotators:
            commands = [self._as_wide(self.flags.annotators)]
        elif not commands:
            commands = self._as_long()
            if not self._candidates("annotator"):
                numbered = [stem for stem in self.series if _VOTES.fullmatch(stem)]
                people = self.series[numbered[0]].values() if len(numbered) == 1 else []
                commands = [*commands, self._as_wide(people)]
        # No other doubt is left for the next run.
        items, texts = self._candidates("item"), self._candidates("text")
        settled = {"--item-column": items[0] if len(items) == 1 else _ANY if items else None}
        settled |= {"--text-column": texts[0]} if len(texts) > 1 else {}
        samples = _samples(self.table)
        listing = [f"  {name[:40]}: {sample}" for name, sample in islice(samples.items(), 60)]
        listing += [f"  and {len(samples) - 60:,} more"] * (len(samples) > 60)
        message = "\n".join([f"{self.name} {fault}. Its columns are:", *listing])
        return UnclearColumns(message, [{**settled, **options} for options in commands])


def _samples(table: VoteTable) -> dict[str, str]:
    """A few values of each column, and of each dotted path in the first rows."""
    values: dict[str, dict[str, None]] = {name: {} for name in table.columns}
    waiting = [(name, row.cells[name]) for row in table.rows[:50] for name in table.columns]
    for name, cell in waiting:
        if objects := objects_in(cell):
            values.pop(name, None)
            if name.count(".") < 5:
                waiting += [(f"{name}.{key}", cell_text(x)) for key, x in objects[0].items()]
        elif cell.strip():
            values.setdefault(name, {})[" ".join(cell.split())[:30]] = None
    return {name: ", ".join(islice(seen, 3)) or "(empty)" for name, seen in values.items()}


def _with_twins(names: list[str], columns: Iterable[str]) -> list[str]:
    """A name that the header repeats has its place after it."""
    starts = tuple(f"{name} (" for name in names)
    return names + [name for name in columns if name.startswith(starts) and name[-2].isdigit()]


def _stem(column: str) -> str:
    return plain(_NUMBER.sub("", column.strip()))


def _series(columns: Iterable[str]) -> dict[str, Series]:
    """By stem, the columns that differ only in a number or a last letter."""
    stems: dict[str, Series] = {}
    for column in columns:
        if numbers := _NUMBER.findall(column.strip()):
            stems.setdefault(_stem(column), {})[" ".join(numbers).lower()] = column
    return {stem: series for stem, series in stems.items() if len(series) > 1}


def _repeats(values: Sequence[str]) -> bool:
    return len({*values}) < len(values)


def _are_connected(sets: Sequence[set[str]]) -> bool:
    """Whether shared members link all of these sets."""
    reached, waiting = set(sets[0] if sets else ()), list(sets)
    while linked := [members for members in waiting if members & reached]:
        reached.update(*linked)
        waiting = [members for members in waiting if members not in linked]
    return not waiting


def _headings(headers: list[str]) -> list[str]:
    """The posts in a form's headers, which number them, or bracket them after a grid's question."""
    parts = [header.partition(" [") for header in headers]
    asked = Counter(question for question, _, row in parts if row.endswith("]"))
    texts = [
        row[:-1] if asked[question] > 1 and row.endswith("]") else header
        for header, (question, _, row) in zip(headers, parts, strict=True)
    ]
    return [re.sub(r"^\d{1,4}[.)] +", "", text.replace("\r\n", "\n")) for text in texts]


def _mention(heading: str) -> tuple[str | None, str]:
    if key := TASK_KEY.match(heading):
        return key[0].lower(), ""
    return (heading, "") if _ID.fullmatch(heading) else (None, heading)
