"""Which column of a table of votes is which: long, wide, paired, or a form's responses.

A role comes from a flag, a known format or a usual name, in that order. Values never choose a
column. They only check one that no flag named, and if they contradict it, the reading stops.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from ..base import BLANKS, NOTE
from . import checks
from .answers import read_answers, warn_of_empty_cells
from .base import Columns, FileVote, VoteFile
from .formats import FINAL, REMARK, TIME, VoteTable
from .forms import form_posts
from .offsets import align_offsets
from .origins import origin_columns, platform_in

log = logging.getLogger("saring")

_ITEM = Role(
    "item",
    ITEM.names,
    f"{ITEM.weaker_names} key taskid commentid textid instanceid unitid docid sentenceid",
)
_LABEL = Role("label", LABEL.names, f"{LABEL.weaker_names} annotation")
_QUESTION = Role("question", "question soalan")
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
_NUMBER = re.compile(r"(?i)\d+|(?:(?<=[ _.-])|(?<=annotator)|(?<=rater)|(?<=coder))[a-z]$")
# A word that is no part of a person's name. It stops the reading, and never drops a column.
_NO_NAME = re.compile(
    "|".join(f"{_LABEL.names} {_LABEL.weaker_names} {FINAL.names}".split())
    + r"|.*\d.*|pred|predicted|prediction|model|llm|(chat)?gpt|expert|adjudicat.*"
)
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
        self.origins = origin_columns(table.columns)
        self.choices = self.kinds[question.name].choices if self.kinds else ()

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
        names = [stem for stem in self.series if _NAMES.fullmatch(stem) and self._partners(stem)]
        if names:
            return self._paired(names)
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
        by_rows = not table.format.name and self._keep_question()
        if self.flags.label:
            return [self._flagged(self.flags.label)]
        if table.format.question:
            return table.questions
        if by_rows:
            return _with_twins(_LABEL.candidates(table.columns), table.columns)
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
        return _LABEL.named(LABEL_QUESTION).candidates(fitting) or fitting or columns

    def _keep_question(self) -> bool:
        """Whether a `question` column names the one that is asked. Only its rows are then kept."""
        table, asked = self.table, fold(self.question.name)
        for column in _QUESTION.candidates(table.columns):
            if rows := [row for row in table.rows if fold(row.cells[column]) == asked]:
                table.keep(rows, "on other questions")
                return True
        return False

    def _has_spans(self, column: str) -> bool:
        return any(cells[column].startswith(("[{", "[[")) for _, cells in self.table.rows)

    # Layouts

    def _long(self) -> VoteFile:
        table, flags = self.table, self.flags
        item, text, annotator = map(self._role, ("item", "text", "annotator"))
        if item and text and not flags.text and _is_remark(text) and table.varies(text, item):
            text = None  # It is the annotator's comment.
        labels, key = self._labels(), item or text
        if key and len(labels) > 1 and table.format.answers:
            labels = [name for name in labels if not self._identifies(name, key)]
        if not (key and annotator and labels):
            missing = "item" if not key else "annotator" if not annotator else "label"
            raise self._stop(f"has no {missing} column")
        if len(labels) > 1:
            fault = f"has several columns that could be the label ({some(labels)})"
            # One that is alike for all of an item's annotators may have come with the post.
            alike = not all(table.varies(name, key) for name in labels)
            raise self._stop(fault, self._as_long(label=[] if alike else labels))
        further = [name for name in table.columns if _stem(name) == plain(annotator)]
        if len(further) > 1 and not (flags.annotator or table.format.name):
            fault = f"has annotators under several columns ({some(further)})"
            raise self._stop(fault, [_as_wide(), *self._as_long()])
        (label,), note = labels, next(iter(NOTE.candidates(table.columns)), None)
        self._keep_those_asked(label)
        spans = [kind.columns_in(table.columns) for kind in self.kinds.values() if kind.marks_text]
        if self.kind.marks_text:
            spans.append([label])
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
                platform_in(cells, self.origins),
            )
            for number, cells in table.rows
        ]
        taken = {"item": [item], "text": [text], "annotator": [annotator], "label": [label]}
        others = [
            name for name in table.columns if name not in (item, text, annotator, label, note)
        ]
        self._check_items(votes, key, _by_name(annotator, label), key == text and bool(others))
        if not flags.label and self.question.name == LABEL_QUESTION and len(table.questions) != 1:
            self._check_not_final(label, key, table.questions or others)
        return self._file(votes, taken | {"note": [note]})

    def _identifies(self, column: str, item: str) -> bool:
        """Whether `column` has one value for each item, and too many of them to be labels."""
        table = self.table
        items, values = ({cells[name] for _, cells in table.rows} for name in (item, column))
        many = len(values) > MAX_LABELS or len(values) >= len(items) > 5
        return many and not (table.varies(column, item) or self._has_spans(column))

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
        numbers, asked = self.series[names].keys(), self.question.name
        stems = [stem for stem, series in self.series.items() if series.keys() == numbers]
        stems.remove(names)
        if self.flags.label or asked != LABEL_QUESTION:
            return [stem for stem in stems if stem == _stem(self.flags.label or asked)]
        return [stem for stem in stems if not (_NAMES.fullmatch(stem) or _is_remark(stem))]

    def _paired(self, stems: list[str]) -> VoteFile:
        """Each column of votes has a partner that says whose it is: hate_1, annotator_1."""
        pairs = [(names, votes) for names in stems for votes in self._partners(names)]
        commands = [_by_name(names, votes) for names, votes in pairs]
        if not pairs:
            fault = "has no numbered votes beside its numbered names"
            raise self._stop(fault, [_as_wide()])
        names, votes = (self.series[stem] for stem in pairs[0])
        rows = zip(self.table.rows, *map(self._values, names.values()), strict=True)
        twice = [row.number for row, *people in rows if _repeats([*filter(None, people)])]
        # Votes on a long scale meet less often than words do.
        numeric = "".join(chain(*map(self._values, names.values()))).isdigit()
        most = (0.1 if numeric else 0.4) * len(self.table.rows)
        if len(twice) > most and not self.flags.annotator:
            fault = f"has one value twice under {some(names.values())} in many rows"
            commands = [_as_wide(names.values()), *commands]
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
        flags, name = self.flags, self.question.name
        asked = flags.label or name != LABEL_QUESTION
        if not asked:
            stems = [stem for stem in self.series if _VOTES.fullmatch(stem)]
            stems = [stem for stem in stems if not _is_remark(re.sub(_PERSON, "", stem))]
        elif (stem := _stem(flags.label or name)) in self.series:
            stems = [stem]
        else:
            stems = [stem for stem in self.series if not flags.label and plain(name) in stem]
        if len(stems) > 1:
            fault = f"has several sets of numbered columns ({some(stems)})"
            raise self._stop(fault, [_as_wide()])
        rest = self._unexplained()
        if stems:
            self._check_numbers(stems[0])
            people = [name for name in self.series[stems[0]].values() if name not in self._models()]
            fault = self._numbered_fault(people, [name for name in rest if name not in people])
        elif asked or not self.kind.single or (len(rest) < 2 and not self._models()):
            raise self._stop("has no annotator column, and no numbered columns of votes")
        else:
            people, fault = rest, self._named_fault(rest)
        if fault:
            raise self._stop(fault, [_as_wide(), *self._as_long()])
        return people

    def _unexplained(self) -> list[str]:
        """The filled columns to which no flag or usual name gives a role."""
        table, roles = self.table, (_ITEM, TEXT, _ROW_NUMBER, FINAL)
        taken = {name for role in roles for name in role.candidates(table.columns)}
        taken.update(self._candidates("item"), self._candidates("text"), self._models())
        return [
            name
            for name in table.columns
            if not (name in taken or name in self.origins or _is_remark(name))
            and any(row.cells[name] for row in table.rows)
        ]

    def _models(self) -> list[str]:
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
        voters = [*dict.fromkeys([*people, *self._models()])]
        align_offsets(table, voters if self.kind.marks_text else [], text, self.flags.offsets)
        votes, keys = [], [*filter(None, [text, *_ROW_NUMBER.candidates(table.columns)])]
        for number, cells in table.rows:
            post, seen = typed_id(cells[item]) if item else None, Counter[str]()
            key = post or ""
            if not item and (not keys or any(cells[name] for name in keys)):
                key = f"row {number}"
            words, platform = cells[text] if text else "", platform_in(cells, self.origins)
            for column in voters:
                name = cells[whose[column]].strip() or column if column in whose else column
                seen[fold(name)] += 1
                if seen[fold(name)] > 1:
                    name = f"{name} ({seen[fold(name)]})"
                label = cells[column].strip()
                votes.append(FileVote(number, key, post, words, name, label, platform=platform))
        if item:
            pairs = [_by_name(_stem(names), _stem(column)) for column, names in whose.items()]
            self._check_items(votes, item, pairs[0] if pairs else _as_wide(people))
        taken = {"item": [item], "text": [text], "annotator": [*whose.values()], "votes": voters}
        return self._file(votes, taken)

    def _form(self) -> VoteFile:
        """A row for each respondent, and a column for each post."""
        table, chosen = self.table, self.flags.annotator
        named = [self._flagged(chosen)] if chosen else _RESPONDENT.candidates(table.columns)
        who = next(iter(named), None)
        asked = [name for name in table.columns if name != who and not TIME.candidates([name])]
        answers = {name: self._typed([name]) for name in asked}
        labels = {cell for cell in chain(*answers.values()) if self.meaning(cell) in self.choices}
        posts = form_posts(self.name, answers, labels)
        votes = []
        for place, (number, cells) in enumerate(table.rows, start=1):
            name = cells[who].strip() if who else f"respondent-{place}"
            votes += (
                FileVote(number, post or text, post, text, name, cells[column].strip())
                for column, (post, text) in posts.items()
            )
        if not chosen and 2 * len({vote.annotator for vote in votes}) < len(table.rows):
            raise self._stop("is like a form's responses, but has each name in many rows")
        return self._file(votes, {"annotator": [who], "items": [*posts]}, "a form's responses")

    def _file(
        self, votes: list[FileVote], roles: Mapping[str, Sequence[str | None]], format_: str = ""
    ) -> VoteFile:
        table = self.table
        taken = {role: [*filter(None, names)] for role, names in roles.items() if any(names)}
        name = format_ or table.format.name or None
        return VoteFile(table.path, votes, taken, {**+table.left_out}, {}, name, table.anonymous)

    # Checks of the values

    def _typed(self, columns: Sequence[str]) -> set[str]:
        """The values in these columns, before any is translated."""
        return {fold(row.cells[name]) for row in self.table.rows for name in columns} - {
            "",
            *BLANKS,
        }

    def _values(self, column: str) -> list[str]:
        """A column's cells under one spelling, with "" for a blank."""
        values = (self.meaning(cells[column]) for _, cells in self.table.rows)
        return ["" if value in BLANKS else value for value in values]

    def _check_numbers(self, stem: str) -> None:
        """Columns such as rater1_q1 and rater1_q2 number the questions or the rounds too."""
        places = zip_longest(*(number.split() for number in self.series[stem]))
        if sum(len({*numbers}) > 1 for numbers in places) > 1:
            fault = f"numbers two things in {some(self.series[stem].values())}"
            raise self._stop(fault, [_as_wide()])

    def _numbered_fault(self, people: list[str], others: list[str]) -> str | None:
        """Why these numbered columns may not be the votes, or not all of them."""
        voters = {name: self._values(name) for name in people}
        labels = {*chain(*voters.values())}
        if self.flags.label or self.question.name != LABEL_QUESTION:
            others = [name for name in others if _stem(name) not in self.series]
        scales: dict[frozenset[str], str] = {}
        for name in others:
            column = self._values(name)
            if checks.mostly_among(column, labels):
                settled = checks.settled_splits(column, voters) if len(people) > 2 else 0
                if settled < checks.ENOUGH_ROWS and not FINAL.candidates(_words(name)):
                    return f"has labels under {name} too, beside {some(people)}"
            elif _NAMES.fullmatch(_stem(people[0])):
                scale = frozenset(filter(None, column))
                if 1 < len(scale) <= MAX_LABELS and scales.setdefault(scale, name) != name:
                    return f"may have votes under {scales[scale]} and {name}, and names beside them"
        if self.kind.single and len(people) > 1:
            return checks.voters_fault(voters, numbered=True)
        return None

    def _named_fault(self, people: list[str]) -> str | None:
        """Why these columns may not be named after the people who voted in them."""
        if {*map(fold, people)} <= {*map(fold, self.flags.team)}:
            return None
        if odd := [name for name in people if any(map(_NO_NAME.fullmatch, _words(name)))]:
            return f"has no annotator column, and {some(odd)} may be no annotator's name"
        if checks.are_flags(typed := self._typed(people)) and not typed <= {*self.choices}:
            return f"has columns ({some(people)}) that could be annotators or questions"
        return checks.voters_fault({name: self._values(name) for name in people}, numbered=False)

    def _check_items(
        self, votes: list[FileVote], column: str, roles: Options, strict: bool = False
    ) -> None:
        """Stop unless `column` tells the items apart. `roles` are the options for the rest."""
        table, two_texts = self.table, checks.texts_fault(votes, column)
        fault = two_texts or checks.items_fault(votes, column, strict=strict)
        if two_texts or len({(vote.item, vote.annotator) for vote in votes}) < len(votes):
            refuse_rounded([vote.item for vote in votes], table.path)
        if self.flags.item or table.format.keeps_some:
            if two_texts:
                log.warning("%s %s. The first counts.", self.name, two_texts)
        elif fault:
            if not two_texts and (asked := _QUESTION.candidates(table.columns)):
                questions = dict.fromkeys(cells[asked[0]] for _, cells in table.rows)
                if 1 < len(questions) <= 6:
                    commands = [{"--question": name} for name in questions]
                    raise self._stop("has votes on several questions", commands)
            texts = [] if "further votes" in fault else self._candidates("text")
            commands = [{"--item-column": name, **roles} for name in [*texts[:1], _ANY]]
            cure = "If no column alone tells the items apart, add one, or delete the other rounds"
            raise self._stop(f"{fault}, so that may not be the item. {cure}", commands)

    def _check_not_final(self, label: str, item: str, others: Sequence[str]) -> None:
        """A label that came with the post, or was decided later, is the same in all its rows."""
        table = self.table
        if table.varies(label, item):
            return
        sizes = Counter(cells[item] for _, cells in table.rows)
        asked = {name for kind in self.kinds.values() for name in kind.columns_in(others)}
        varying = [name for name in others if name not in asked and table.varies(name, item)]
        varying = [name for name in varying if len({*self._values(name)}) < len(table.rows) / 2]
        if varying and sum(size > 1 for size in sizes.values()) >= 3:
            fault = f"has one {label} in all rows of an item, so that may be no annotator's own"
            raise self._stop(fault, self._as_long(label=[]))

    # Advice

    def _as_long(self, **given: Sequence[str]) -> list[Options]:
        """The options for each reading as a long table that the columns' names allow."""
        table = self.table
        items = self._candidates("item") or _ROW_NUMBER.candidates(table.columns)
        numbered = [*self.series.get(LABEL_QUESTION, {}).values()]
        roles = {
            "item": items or self._candidates("text"),
            "annotator": self._candidates("annotator"),
            "label": self._labels() or table.questions or numbered,
            **given,
        }
        flags = [f"--{role}-column" for role in roles]
        readings = product(*(dict.fromkeys(names or [_ANY]) for names in roles.values()))
        return [dict(zip(flags, names, strict=True)) for names in islice(readings, 6)]

    def _stop(self, fault: str, commands: Sequence[Options] = ()) -> UnclearColumns:
        if not commands and self.flags.annotators:
            commands = [_as_wide(self.flags.annotators)]
        elif not commands:
            commands = self._as_long()
            if not self._candidates("annotator"):
                commands = [*commands, _as_wide()]
        # No other doubt is left for the next run.
        items, texts = self._candidates("item"), self._candidates("text")
        settled = {"--item-column": items[0] if len(items) == 1 else _ANY if items else None}
        settled |= {"--text-column": texts[0]} if len(texts) > 1 else {}
        samples = _samples(self.table)
        listing = [f"  {name[:40]}: {sample}" for name, sample in islice(samples.items(), 60)]
        listing += [f"  and {len(samples) - 60:,} more"] * (len(samples) > 60)
        message = "\n".join([f"{self.name} {fault}. Its columns are:", *listing])
        return UnclearColumns(message, [{**settled, **options} for options in commands])


def _by_name(annotator: str, label: str) -> Options:
    return {"--annotator-column": annotator, "--label-column": label}


def _as_wide(people: Iterable[str] = ()) -> Options:
    names = [name.replace(",", "") for name in people] or [_ANY, _ANY]
    return {"--annotators": ",".join(names)}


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


def _words(column: str) -> list[str]:
    return re.findall(r"[^\W_]+", column.casefold())


def _is_remark(column: str) -> bool:
    return bool(REMARK.candidates([_stem(column), column]))


def _series(columns: Iterable[str]) -> dict[str, Series]:
    """By stem, the columns that differ only in a number or a last letter."""
    stems: dict[str, Series] = {}
    for column in columns:
        if numbers := _NUMBER.findall(column.strip()):
            stems.setdefault(_stem(column), {})[" ".join(numbers).lower()] = column
    return {stem: series for stem, series in stems.items() if len(series) > 1}


def _repeats(values: Sequence[str]) -> bool:
    return len({*values}) < len(values)
