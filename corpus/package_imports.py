"""Taking a package or a release's folder into a project, with all that it says of each post."""

import hashlib
import json
import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from ..annotate import (
    QuestionKind,
    Vote,
    discard_round,
    every_round,
    import_for_agreement,
    kind_of,
    move_tasks,
    relabelled_kind,
)
from ..core import InputError, Project
from ..core.errors import counted, some
from ..core.labels import LabelReader, warn_of_unused
from ..core.posts import MAX_POST_CHARACTERS, Post, add_details, is_forgotten, store_posts
from ..core.posts.ids import post_of_row
from ..core.posts.platforms import X
from ..core.posts.public_ids import PublicIds
from ..core.posts.store import held_as
from ..core.questions import LABEL_QUESTION, Question
from ..core.store import Database
from ..core.text import is_x_id, mask
from ..core.text.quotations import WITHHELD
from . import store
from .answers import columns_of
from .given_labels import ImportedCorpus, adopt_labels, keep_given_splits, source_name, store_labels
from .labelled_posts import BY_MODEL
from .releases.packages import open_package
from .releases.release import Release, manifests
from .releases.votes import (
    FirstVote,
    Votes,
    card_figure,
    card_kappa,
    kappa_of,
    same_kappa,
    votes_of,
)
from .selection import Row

log = logging.getLogger("saring")

Rounds = dict[str, dict[str, list[Vote]]]  # by round and question
# A round from a package is named for its corpus, a digest of its votes, and its own name there.
_ROUND_NAME = re.compile(r"(?P<corpus>.+?)-[0-9a-f]{6}(?P<round>-.+|$)")


@dataclass(frozen=True)
class ImportedPackage(ImportedCorpus):
    """What a package brought. `missing` are its rows without text that match no post here.

    `votes` counts those on the label, and `fleiss_kappa` is theirs.
    """

    version: str
    as_given: bool
    questions: list[str]
    splits: dict[str, int]
    votes: int
    fleiss_kappa: float | None
    card_kappa: float | None


def import_package(
    project: Project,
    package: Path,
    mapping: Mapping[str, str] | None = None,
    credit: str = "",
    terms: str = "",
) -> ImportedPackage:
    """Check its digests, and take its posts, labels, answers, votes and splits."""
    with open_package(package) as release:
        every = sorted(release.records(), key=lambda row: row["position"])
        votes = votes_of(release, every)
    facts = release.manifest
    _check_importable(project, release, every, package)
    rows = [row for row in every if row["decided_by"] != BY_MODEL]
    if by_model := len(every) - len(rows):
        log.warning(
            "%s: left out %s, which would pass for people's here. To train on all of it, unpack "
            "it and give its folder to `saring train fit --dataset`.",
            package.name,
            counted(by_model, "model-labelled row"),
        )
    with project.alone():
        project, labels = _adopt_scheme(project, release, mapping or {}, package)
        with project.write() as db:
            importer = _PackageImporter(project, db, release, labels)
            imported = importer.add_rows(rows, _credit(facts, credit, terms), package.name)
            rounds = importer.place_votes(votes)
            superseded = importer.superseded_by(rounds, package.name)
        for name in superseded:
            log.warning("Round %s came with another version of this corpus: it is discarded.", name)
            discard_round(project, name)
        with project.write() as db:
            for name, cast in rounds.items():
                import_for_agreement(project, db, name, cast)
    kappa, stated = kappa_of(votes, release.labels), card_kappa(facts)
    if not same_kappa(kappa, stated):
        log.warning("%s lacks some of the votes behind its card's kappa.", package.name)
    return ImportedPackage(
        **vars(replace(imported, skipped=by_model)),
        version=release.version,
        as_given=facts["as_given"],
        questions=[*release.questions],
        splits=dict(Counter(row["split"] for row in rows if importer.posts.get(row["id"]))),
        votes=sum(len(cast.get(LABEL_QUESTION, ())) for cast in rounds.values()),
        fleiss_kappa=kappa,
        card_kappa=stated,
    )


def _check_importable(
    project: Project, release: Release, rows: Sequence[Row], package: Path
) -> None:
    digest = release.manifest.get("public", {}).get("of", release.digest)
    with project.read() as db:
        made_here, public = not store.package_rows(db), PublicIds(db)
    for own in manifests(project) if made_here else ():
        if digest in (own["digest"], public.keyed(own["digest"])):
            raise InputError(
                f"{package.name} is this project's own release {own['version']}, whose labels and "
                "votes are here already: import it into a new project."
            )
    if long := [row["id"] for row in rows if len(row["text"] or "") > MAX_POST_CHARACTERS]:
        raise InputError(
            f"In {package.name}, {some(long, 3)} is over {MAX_POST_CHARACTERS:,} characters, which "
            "no release of Saring's is: get it again from its source."
        )


def _adopt_scheme(
    project: Project, release: Release, mapping: Mapping[str, str], package: Path
) -> tuple[Project, dict[str, str]]:
    """Give the project the release's questions and, unless it has used its own, its labels.

    Returns the project, and its name for each of the release's labels.
    """
    with project.read() as db:
        in_use = store.labels_in_use(db)
        former = relabelled_kind(db, project.settings.all_questions[LABEL_QUESTION]).former
    labels = project.settings.labels if in_use or mapping else release.labels
    reader = LabelReader(labels, mapping, former=former)
    warn_of_unused(mapping, release.labels, package.name)
    names = {label: reader.read(label) or "" for label in release.labels}
    if lacking := [label for label in names if not names[label]]:
        raise InputError(
            f"{package.name} has the label {some(lacking)}, which this project lacks: translate it "
            f"with --map {lacking[0]}=LABEL, or import it into a new project."
        )
    questions = {question.name: question for question in project.settings.questions}
    for name, theirs in release.questions.items():
        if in_use and name in questions:
            _check_fits(project, questions[name], theirs, package)
            continue
        if after := theirs.when.get(LABEL_QUESTION):
            after = (*dict.fromkeys(names[label] for label in after),)
            theirs = replace(theirs, when=theirs.when | {LABEL_QUESTION: after})
        questions[name] = theirs
    try:
        replace(project.settings, labels=labels, questions=(*questions.values(),))
    except InputError as error:
        raise InputError(
            f"The project's questions do not fit {package.name}, so import it into a new project, "
            f"or change saring.toml. {error}"
        ) from None
    changed = (*questions.values(),) != project.settings.questions
    if changed or labels != project.settings.labels:
        project = adopt_labels(project, labels, [*questions.values()] if changed else ())
    return project, names


def _check_fits(project: Project, ours: Question, theirs: Question, package: Path) -> None:
    with project.read() as db:
        today = relabelled_kind(db, ours).today
    if ours.kind != theirs.kind or not {*map(today, theirs.options)} <= {*ours.options}:
        raise InputError(
            f"In {package.name}, {theirs.name} is a {theirs.kind} with the options "
            f"[{some(theirs.options, 12)}], unlike the project's: add those in saring.toml, or "
            "import it into a new project."
        )


def _credit(facts: Mapping[str, Any], credit: str, terms: str) -> store.Credit:
    """Its own sources keep their credit and their terms."""
    sources = facts.get("credits", {}).values()
    credits = [facts["citation"], f"Version {facts['version']}.", *(s["credit"] for s in sources)]
    licence = facts["licence"] and f"{facts['licence']} for the annotations."
    languages = facts["languages"]
    return (
        credit or " ".join(filter(None, credits)),
        terms or " ".join(filter(None, [licence, *(source["terms"] for source in sources)])),
        languages[0] if len(languages) == 1 else None,
    )


class _PackageImporter:
    """The storing of one release's rows. `labels` has the project's name for each of its labels.

    `posts` gets the project's id for each row: None if that post was erased, and no entry if the
    project lacks it.
    """

    def __init__(
        self, project: Project, db: Database, release: Release, labels: Mapping[str, str]
    ) -> None:
        self._project, self._db, self._release, self._labels = project, db, release, labels
        asked = project.settings.all_questions
        self._kinds = {
            name: relabelled_kind(db, asked[name]) for name in (LABEL_QUESTION, *release.questions)
        }
        self.posts: dict[str, str | None] = {}
        # By row, its post's text here, and that which its spans count in.
        self._texts: dict[str, tuple[str, str]] = {}
        self._misplaced = set[str]()
        self.prefix = ""

    def add_rows(self, rows: Sequence[Row], credit: store.Credit, file_name: str) -> ImportedCorpus:
        db, title = self._db, self._release.manifest["title"].strip() or "package"
        ids, as_given = {row["id"] for row in rows}, self._release.manifest["as_given"]
        given = {row["id"]: _post(row, ids if as_given else set()) for row in rows}
        whole = {row: post for row, post in given.items() if post.text}
        stored = store_posts(db, whole.values(), kind="labelled", source=title, digest=None)
        self.posts = dict(zip(whole, stored.ids, strict=True))
        for row, post in given.items():
            if row not in whole:
                if held := held_as(db, post.id or "", post.platform):
                    self.posts[row] = held
                    add_details(db, [(held, post)])
                elif is_forgotten(db, post.id or "", post.platform):
                    self.posts[row] = None
        held = [(post, row) for row in rows if (post := self.posts.get(row["id"]))]
        if erased := len(self.posts) - len(held):
            log.warning("%s: left out %s.", file_name, counted(erased, "erased post"))
        before = store.labels_by_source(self._project, db)
        source = source_name(title, {post for post, _ in held}, before) if held else title
        self.prefix = _prefix(source)
        store.name_import(db, stored.import_id, source)
        labelled = [(post, self._label(row["label"])) for post, row in held]
        added, relabelled = store_labels(db, stored.import_id, source, labelled, before)
        if held:
            store.set_credit(db, source, credit)
            splits = [(post, row["split"]) for post, row in held]
            keep_given_splits(db, splits, file_name, otherwise="")
            self._store_answers(held)
        return ImportedCorpus(
            added,
            known=len(labelled) - added - relabelled,
            relabelled=relabelled,
            missing=len(rows) - len(self.posts),
            skipped=0,
            labels=dict(Counter(label for _, label in labelled)),
            metadata=[*rows[0].get("metadata", ())],
            platforms={**stored.platforms},
        )

    def _label(self, number: int) -> str:
        return self._labels[self._release.labels[number]]

    def _store_answers(self, held: Sequence[tuple[str, Row]]) -> None:
        texts = {post["id"]: post["text"] for post in store.rows_of(self._db, dict(held))}
        facts: dict[str, store.PackageRow] = {}
        for post, row in held:
            text, shown = texts[post], row["text"] or mask(texts[post])
            if shown in (text, mask(text)):
                self._texts[row["id"]] = text, shown
            if post in facts:  # A release as given may repeat it.
                continue
            answers = {name: self._answers(row, name) for name in self._release.questions}
            facts[post] = store.PackageRow(
                self._label(row["label"]),
                {self._person(v["annotator"]): self._label(v["label"]) for v in row["votes"]},
                {name: given for name, given in answers.items() if given},
                {name: len(kind.former) for name, kind in self._kinds.items()},
                *(row[key] for key in ("decided_by", "round", "group")),
                *(row[key] for key in ("testable", "changed_as_suspect")),
            )
        store.put_package_rows(self._db, facts)
        if self._misplaced:
            log.warning(
                "Left out the spans of %s (%s), whose text here is not the one that was marked.",
                counted(len(self._misplaced), "post"),
                some(sorted(self._misplaced), 3),
            )

    def _answers(self, row: Row, name: str) -> tuple[str | None, list[str]] | None:
        """A row's final answer to a question, and votes that add up to its counts."""
        theirs = kind_of(self._release.questions[name])
        final, counts, voters = (row[column] for column in columns_of(theirs.question))
        typed = [] if final is None else [theirs.named(final)]
        typed += _votes_like(theirs, counts, voters)
        answers = [self._read(self._kinds[name], answer, row["id"]) for answer in typed]
        if not (answers and all(answers)):
            return None
        return (None, answers) if final is None else (answers[0], answers[1:])

    def _read(self, kind: QuestionKind, answer: Any, row: str) -> str:
        """An answer as the project stores it. It is empty for spans that do not fit the text."""
        typed = answer if isinstance(answer, str) else json.dumps(answer)
        if not kind.marks_text:
            return kind.read([typed], "", "")
        if row in self._texts:
            with suppress(InputError):
                return kind.read([typed], *self._texts[row])
        self._misplaced.add(row)
        return ""

    def _person(self, pseudonym: str) -> str:
        """Another package's annotator-1 is somebody else."""
        return f"{self.prefix}-{pseudonym}"

    def place_votes(self, votes: Votes) -> Rounds:
        """Give each vote its post here, and its round.

        Those on a post that the project lacks go to a placeholder, so that agreement is the card's.
        """
        db, items = self._db, {vote.item: None for cast in votes.values() for vote in cast}
        mark = f"{self.prefix}-{_short_digest(votes, 6)}"
        placeholders = {item: f"withheld-{_short_digest([mark, item], 16)}" for item in items}
        found = {placeholders[item]: post for item in items if (post := self.posts.get(item))}
        move_tasks(db, found)
        store.delete_placeholders(db, found)
        lacking = [Post(WITHHELD, placeholders[item]) for item in items if item not in self.posts]
        if lacking:
            store_posts(db, lacking, kind="votes", source=f"{self.prefix} (votes)", digest=None)
        posts = placeholders | self.posts
        rounds: Rounds = {}
        theirs = {vote.round for cast in votes.values() for vote in cast}
        if repeated := theirs & store.rounds_with_votes_on(db, found.values()):
            log.warning(
                "Left out the votes of round %s, since the project's round of that name has votes "
                "on the same posts, and none may count twice.",
                some(sorted(repeated)),
            )
        for question, cast in votes.items():
            order = {name: at for at, name in enumerate(dict.fromkeys(vote.round for vote in cast))}
            # People are numbered as they first appear, and so keep their pseudonyms' numbers.
            cast = sorted(cast, key=lambda v: (order[v.round], len(v.annotator), v.annotator))
            cast = [vote for vote in cast if vote.round not in repeated and posts[vote.item]]
            answers = self._votes_as_stored(self._kinds[question], cast)
            for vote in cast:
                name = f"{mark}-{vote.round[-32:]}".rstrip("-")
                placed = rounds.setdefault(name, {}).setdefault(question, [])
                if (post := posts[vote.item]) and (answer := answers.get(vote)):
                    placed.append((post, self._person(vote.annotator), answer))
        return rounds

    def _votes_as_stored(
        self, kind: QuestionKind, votes: Sequence[FirstVote]
    ) -> dict[FirstVote, str]:
        """Spans come all or not at all, since some of them would give another figure."""
        names = self._labels if kind.name == LABEL_QUESTION else {}
        answers = {v: self._read(kind, names.get(v.answer, v.answer), v.item) for v in votes}
        if not kind.marks_text:
            return answers
        cast = ((vote.item, vote.annotator, answer) for vote, answer in answers.items() if answer)
        texts = {row: text for row, (text, _) in self._texts.items()}
        measured = kind.measure(*kind.as_shown(cast, texts)).figures()[0].estimate.value
        if same_kappa(measured, card_figure(self._release.manifest, kind.name)):
            return answers
        log.warning(
            "Agreement on %s is undefined here: its card counts the characters of texts that the "
            "project lacks. Once it has them all, import this again.",
            kind.name,
        )
        return {}

    def superseded_by(self, rounds: Rounds, file_name: str) -> list[str]:
        """The rounds that came with another version, whose title may have been another too."""
        here = every_round(self._db)
        if gone := [old.name for old in here if old.discarded_at and old.name in rounds]:
            raise InputError(
                f"{file_name} came here before, and its round {some(gone)} was discarded since, "
                "as a later version does: import it into a new project."
            )
        posts = filter(None, self.posts.values())
        on_same_posts = store.rounds_with_votes_on(self._db, posts)
        coming = {parts["round"] for parts in map(_ROUND_NAME.fullmatch, rounds) if parts}
        packaged = (old.name for old in here if old.for_agreement_only and not old.discarded_at)
        return [
            name
            for name in packaged
            if rounds and name not in rounds and (parts := _ROUND_NAME.fullmatch(name))
            if parts["corpus"] == self.prefix
            or (name in on_same_posts and parts["round"] in coming)
        ]


def _post(row: Row, repeatable: set[str]) -> Post:
    """A row that is numbered after one of the `repeatable` ids is that post again."""
    first, platform = post_of_row(row["id"]), row.get("platform")
    if row["from_x"] and not (platform or is_x_id(first)):
        platform = X  # Its id would not keep its text from being shared.
    metadata = {
        name: value
        for name, value in row.get("metadata", {}).items()
        if value and value != WITHHELD
    }
    post_id = first if first in repeatable else row["id"]
    return Post(row["text"] or "", post_id, platform, row["date"], metadata=metadata or None)


def _votes_like(kind: QuestionKind, counts: Sequence[Mapping[str, Any]], voters: int) -> list[Any]:
    """Votes with these counts. A release does not say which parts one person chose together."""
    nones = kind.votes_for_nothing(counts)
    votes: list[list[Any]] = [[] for _ in range(voters - nones)]
    in_rotation = cycle(votes)
    for part in (part for part in counts if not kind.votes_for_nothing([part])):
        for vote in islice(in_rotation, part["votes"]):
            vote.append([part["start"], part["end"]] if kind.marks_text else part["option"])
    return [*(vote[0] if kind.single else vote for vote in votes), *[kind.nothing] * nones]


def _prefix(source: str) -> str:
    """What a corpus's rounds and people are named after. Two titles that are cut must not meet."""
    name = "-".join(re.findall(r"[^\W_]+", source.lower())) or "package"
    if len(name) <= 24:
        return name
    return f"{name[:20].rpartition('-')[0] or name[:19]}-{_short_digest(name, 4)}"


def _short_digest(value: object, length: int) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:length]
