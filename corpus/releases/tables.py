"""A release's tables, for its card and for a paper. They show what its manifest and rows hold."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import Any

from ...annotate import kind_of
from ...core.errors import counted
from ...core.intervals import Estimate
from ...core.posts.platforms import title_of
from ...core.questions import Question
from ...core.reports.paper import PaperTable
from ...core.text import mask
from ...core.text.words import WORD, bare, folded
from ..answers import options_in, questions_in
from ..labelled_posts import BY_MODEL
from ..selection import Row
from ..splits import SPLITS

Counts = Mapping[str, Counter[str]]
Facts = Mapping[str, Any]
Tables = Iterator[PaperTable]

_COEFFICIENTS = {
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
    "gwet_ac1": "Gwet's AC1",
}
_VALUE = "Value [95% interval]"
_MOST_WORDS, _FEWEST_GROUPS = 20, 3
_EXAMPLES_A_LABEL, _EXAMPLE_LENGTHS = 3, range(30, 201)


def release_tables(
    manifest: Facts, rows: Sequence[Row], shareable: Set[str]
) -> dict[str, PaperTable]:
    """The tables that the release has figures for. `shareable` are the rows whose text may be."""
    tables = [*_on_posts(manifest, rows), *_on_agreement(manifest), *_on_annotators(manifest)]
    for question in questions_in(manifest):
        tables += _on_question(question, manifest, rows, shareable)
    tables += _examples(manifest["labels"], [row for row in rows if row["id"] in shareable])
    return {table.name: table for table in tables}


def labels_by_split(rows: Sequence[Row], labels: Sequence[str]) -> Counts:
    counts = _count_labels(rows, labels, lambda row: [row["split"]])
    return {split: counts[split] for split in SPLITS}


def labels_by_keyword(rows: Sequence[Row], labels: Sequence[str]) -> Counts:
    counts = _count_labels(rows, labels, lambda row: row["keywords"])
    return dict(sorted(counts.items(), key=lambda entry: -entry[1].total()))


def figure(estimate: Facts) -> str:
    return str(Estimate(**estimate))


def version_of(part: Facts) -> str:
    return f"version {part['version']}" if part["version"] else "an unrecorded version"


def _on_posts(manifest: Facts, rows: Sequence[Row]) -> Tables:
    labels = manifest["labels"]
    grid = _counts("Split", labels_by_split(rows, labels), labels)
    yield PaperTable("splits", "Posts by split and label.", grid)
    if by_keyword := labels_by_keyword(rows, labels):
        grid = _counts("Keyword", by_keyword, labels)
        yield PaperTable("keywords", "Posts by keyword and label.", grid)
    if "platform" in rows[0]:
        by_platform = _count_labels(rows, labels, lambda row: [title_of(row["platform"])])
        grid = _counts("Platform", dict(sorted(by_platform.items())), labels, shares=True)
        yield PaperTable("platforms", "Posts by platform and label.", grid)
    if funnel := manifest["funnel"]:
        apart = manifest["funnels"] if any(manifest["funnels"]) else {}
        funnels = {"Posts": funnel} | {title_of(name): apart[name] for name in sorted(apart)}
        columns = [*map(_steps, funnels.values())]
        lines = ([step, *(f"{posts.get(step, 0):,}" for posts in columns)] for step in columns[0])
        grid = [["Filter funnel", *funnels], *lines]
        yield PaperTable("funnel", "Posts collected, dropped and kept.", grid)


def _on_agreement(manifest: Facts) -> Tables:
    if agreement := manifest["agreement"]:
        grid = _coefficients(agreement)
        yield PaperTable("agreement", "Inter-annotator agreement over first votes.", grid)
    if by_label := agreement and agreement.get("by_label"):
        grid = [["Label against the rest", *_COEFFICIENTS.values()]]
        for label, estimates in by_label.items():
            grid.append([label, *(figure(estimates[key]) for key in _COEFFICIENTS)])
        yield PaperTable("labels", "Agreement on each label, with 95% intervals.", grid)
    kappa = "Fleiss' kappa [95% interval]"
    if len(versions := manifest["guideline_agreement"]) > 1:
        grid = [["Guideline", "Posts", kappa]]
        for part in versions:
            grid.append([version_of(part), f"{part['items']:,}", figure(part["fleiss_kappa"])])
        yield PaperTable("guidelines", "Agreement under each version of the guideline.", grid)
    if rounds := manifest["round_agreement"]:
        grid = [["Round", "Kind", "Guideline version", "Annotators", "Posts", kappa]]
        for part in rounds:
            about = [part["name"], part["kind"], str(part["guideline"] or "unrecorded")]
            sizes = [f"{part[key]:,}" for key in ("annotators", "items")]
            grid.append([*about, *sizes, figure(part["fleiss_kappa"])])
        caption = (
            "Agreement by round and guideline version, on the posts with two first votes or more. "
            "Only main rounds count in the overall agreement."
        )
        yield PaperTable("rounds", caption, grid)


def _on_annotators(manifest: Facts) -> Tables:
    campaign = manifest["campaign"]
    if experts := campaign.get("experts"):
        caption = f"Agreement of {experts['people']:,} experts on gold, over their first votes."
        yield PaperTable("experts", caption, _coefficients(experts))
    if qualification := manifest["qualification"]:
        grid = _candidates(qualification["candidates"], manifest["labels"])
        yield PaperTable("qualification", "Candidates' first answers on gold posts.", grid)
    if tested := campaign.get("hidden_gold"):
        grid = [["Annotator", "Gold answered", "Right", "Accuracy [95% interval]"]]
        for name, mark in tested.items():
            grid.append([name, f"{mark['of']:,}", f"{mark['count']:,}", figure(mark["share"])])
        caption = "Accuracy of first answers on the gold that was hidden in the main rounds."
        if seen := campaign.get("seen_gold"):
            caption += f" In {seen:,} of them the annotator had met the post before."
        yield PaperTable("hidden-gold", caption, grid)
    if background := manifest["background"]:
        grid = [["Background", "Annotators"]]
        for totals in background:
            others = {"other, or not counted": totals["others"]} if totals["others"] else {}
            for answer, people in (totals["counts"] | others).items():
                grid.append([f"{totals['wording']}: {answer}", f"{people:,}"])
        caption = "Annotators' background, in totals of three or more."
        yield PaperTable("background", caption, grid)


def _on_question(
    question: Question, manifest: Facts, rows: Sequence[Row], shareable: Set[str]
) -> Tables:
    name = question.name
    answered = [row for row in rows if row[name] is not None]
    if question.options:
        chosen = _count_options(answered, question)
        grid = [[name, "Posts"], *([option, f"{chosen[option]:,}"] for option in question.options)]
        yield PaperTable(f"{name}-options", f"Posts by their answer to {name}.", grid)
    if question.options and any(row.get("platform") for row in answered):
        yield _options_by_platform(question, answered)
    if kind_of(question).marks_text:
        yield from _marked_words(name, answered, shareable, is_public=bool(manifest["public"]))
    if figures := manifest["question_agreement"].get(name):
        grid = [
            [f"Agreement on {name}", "Posts", _VALUE],
            *([what, f"{items:,}", figure(value)] for what, items, value in figures),
        ]
        caption = f"Inter-annotator agreement on {name}, among those who were asked."
        yield PaperTable(f"{name}-agreement", caption, grid)


def _options_by_platform(question: Question, answered: Sequence[Row]) -> PaperTable:
    posts: dict[str, list[Row]] = {}
    for row in answered:
        posts.setdefault(title_of(row["platform"]), []).append(row)
    platforms = sorted(posts)
    columns = [(_count_options(posts[name], question), len(posts[name])) for name in platforms]
    grid = [
        [question.name, *platforms],
        *(
            [option, *(_with_share(chosen[option], total) for chosen, total in columns)]
            for option in question.options
        ),
        ["Posts with an answer", *(f"{total:,}" for _, total in columns)],
    ]
    caption = f"Answers to {question.name} by platform, with shares of the posts that have one."
    return PaperTable(f"{question.name}-platforms", caption, grid)


def _marked_words(
    question: str, answered: Sequence[Row], shareable: Set[str], *, is_public: bool
) -> Tables:
    """A public copy counts no withheld post: beside its offsets, a word would give its text away.

    The private copy's table is for a paper, so it names no word that few withheld posts alone have.
    """
    posts = [row for row in answered if row["id"] in shareable or not is_public]
    holding, marking = Counter[str](), dict[str, list[Row]]()
    for row in posts:
        words = {folded(word) for word in WORD.findall(bare(row["text"]))}
        holding.update(words)
        marked = {
            folded(word[0])
            for word in WORD.finditer(row["text"])
            if any(start < word.end() and word.start() < end for start, end in row[question])
        }
        for word in marked & words:
            marking.setdefault(word, []).append(row)
    named = (
        word
        for word, rows in marking.items()
        if any(row["id"] in shareable for row in rows)
        or len({row["group"] for row in rows}) >= _FEWEST_GROUPS
    )
    grid = [["Word", "Posts where it is marked", "Posts that hold it"]]
    for word in sorted(named, key=lambda word: (-len(marking[word]), word))[:_MOST_WORDS]:
        grid.append([word, f"{len(marking[word]):,}", f"{holding[word]:,}"])
    caption = f"The most-marked words (question: {question}), in {counted(len(posts), 'post')}."
    if withheld := len(answered) - len(posts):
        caption += f" It leaves out {withheld:,} whose text is withheld."
    elif any(row["id"] not in shareable for row in posts):
        caption += " Words marked only in one or two posts that may not be shared are left out."
    if grid[1:]:
        yield PaperTable(f"{question}-words", caption, grid)


def _examples(labels: Sequence[str], shareable: Sequence[Row]) -> Tables:
    """Undisputed posts of a handy length come first, and those that pdfLaTeX can set."""

    def preference(row: Row) -> tuple[bool, bool, bool, str]:
        disputed = any(vote["label"] != row["label"] for vote in row["votes"])
        text = row["text"]
        # A group is a digest, so the rest is as good as a draw, and stays the same.
        return len(text) not in _EXAMPLE_LENGTHS, disputed, not text.isascii(), row["group"]

    fit = (row for row in shareable if row["split"] == "train" and row["decided_by"] != BY_MODEL)
    chosen: list[dict[str, str]] = [{} for _ in labels]
    for row in sorted(fit, key=preference):
        if len(texts := chosen[row["label"]]) < _EXAMPLES_A_LABEL:
            text = mask(row["text"])
            cut = len(text) > _EXAMPLE_LENGTHS[-1]
            texts.setdefault(row["group"], f"{text[: _EXAMPLE_LENGTHS[-1]]}..." if cut else text)
    grid = [["Label", "Post"]]
    for label, texts in zip(labels, chosen, strict=True):
        grid += ([label, text] for text in texts.values())
    if grid[1:]:
        caption = "Masked examples from the training split, among the posts whose text is shared."
        yield PaperTable("examples", caption, grid, prose=True)


def _coefficients(measured: Facts) -> list[list[str]]:
    return [
        [f"Agreement on {counted(measured['items'], 'post')}", _VALUE],
        *([name, figure(measured[key])] for key, name in _COEFFICIENTS.items()),
    ]


def _count_labels(
    rows: Sequence[Row], labels: Sequence[str], keys: Callable[[Row], list[str]]
) -> Counts:
    counts: dict[str, Counter[str]] = {}
    for row in rows:
        label: int = row["label"]
        for key in keys(row):
            counts.setdefault(key, Counter())[labels[label]] += 1
    return counts


def _count_options(rows: Sequence[Row], question: Question) -> Counter[str]:
    return Counter(option for row in rows for option in options_in(row, question) or ())


def _with_share(posts: int, total: int) -> str:
    return f"{posts:,} ({posts / max(total, 1):.1%})"


def _counts(
    heading: str, counts: Counts, labels: Sequence[str], *, shares: bool = False
) -> list[list[str]]:
    def cell(posts: Counter[str], label: str) -> str:
        return _with_share(posts[label], posts.total()) if shares else f"{posts[label]:,}"

    rows = (
        [name, *(cell(posts, label) for label in labels), f"{posts.total():,}"]
        for name, posts in counts.items()
    )
    return [[heading, *labels, "All"], *rows]


def _steps(funnel: Mapping[str, Any]) -> dict[str, int]:
    dropped = {f"dropped as {reason}": count for reason, count in funnel["dropped"].items()}
    return {"collected": funnel["collected"], **dropped, "kept": funnel["kept"]}


def _candidates(candidates: list[dict[str, Any]], labels: Sequence[str]) -> list[list[str]]:
    header = ["Candidate", "Gold answered", "Balanced accuracy [95% interval]"]
    rows = (
        [
            row["name"],
            f"{row['answered']:,}",
            figure(row["balanced_accuracy"]),
            *(f"{row['recall'][label]:.3f}" if label in row["recall"] else "" for label in labels),
            "yes" if row["annotated"] else "no",
        ]
        for row in candidates
    )
    return [[*header, *(f"Recall of {label}" for label in labels), "Annotated"], *rows]
