"""`saring corpus`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core import InputError, Project, open_project
from ..core.errors import counted, some
from ..core.posts.platforms import title_of
from ..core.project import project_root
from .options import (
    LabelColumn,
    LabelMap,
    Yes,
    confirm,
    current_project,
    date_options,
    named_folder,
    names,
    pairs,
    post_options,
    table_options,
    with_options,
)
from .output import (
    columns_taken,
    command_group,
    details_kept,
    excerpt,
    listed,
    report,
    table,
)
from .stages import corpus, workflow

app = command_group("Release the labelled posts as a dataset, check it, and share it.")

_MOST_CHANGES = 20
Version = Annotated[str, typer.Argument(help="The release's version, such as 1.0.0.")]
WithText = Annotated[
    bool,
    typer.Option(
        "--with-text", help="Include the text of chats, and of X and YouTube against their terms."
    ),
]
IdsOnly = Annotated[bool, typer.Option("--ids-only", help="Leave out every post's text.")]


@app.command("import")
@with_options(post_options, date_options, table_options)
def import_(
    file: Annotated[
        Path,
        typer.Argument(
            help="A table with a text and a label column, a package, or a release's folder."
        ),
    ],
    label_column: LabelColumn = None,
    mapping: LabelMap = None,
    credit: Annotated[str, typer.Option(help="Whose work it is, for the card.")] = "",
    terms: Annotated[str, typer.Option(help="Its licence, for the card.")] = "",
    keep_splits: Annotated[
        bool, typer.Option("--keep-splits", help="Follow the file's split column.")
    ] = False,
    **file_options: Any,
) -> None:
    """Take in a labelled corpus or a package whole, or join shared labels to posts by their ids."""
    project = current_project()
    done = corpus.import_corpus(
        project,
        file,
        label_column=label_column,
        mapping=pairs(mapping, "--map"),
        credit=credit,
        terms=terms,
        keep_splits=keep_splits,
        **file_options,
    )
    is_package = isinstance(done, corpus.ImportedPackage)
    report(done, *(_reused(project, done) if is_package else _imported(project, done)))


@app.command()
def fetch(
    name: Annotated[
        str,
        typer.Argument(
            help="hatem, soa, soa-ms, ibrohim, alamsyah, netifier, dynahate, dynahate-all, "
            "sghatecheck, davidson, l-hsab or t-hsab."
        ),
    ],
    file: Annotated[
        Path | None,
        typer.Option("--from", help="A local copy, or a folder that has it, to work offline."),
    ] = None,
    mapping: LabelMap = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Download from this address, not from GitHub.")
    ] = None,
) -> None:
    """Download a public corpus, check it, and import it."""
    project = current_project()
    done = corpus.fetch_corpus(
        project, name, file=file, mapping=pairs(mapping, "--map"), mirror=mirror
    )
    report(done, f"Credit: {done.credit}", f"Terms: {done.terms}", *_imported(project, done))


@app.command()
def statement(
    topic: Annotated[str | None, typer.Option(help="The topic to answer, such as Purpose.")] = None,
    answer: Annotated[str, typer.Option(metavar="TEXT", help="Its new answer.")] = "",
    clear: Annotated[bool, typer.Option("--clear", help="Remove its answer.")] = False,
) -> None:
    """List the questions of the data statement that statement.xlsx leaves open, or answer one."""
    if topic:
        found = corpus.answer_statement(current_project(), topic, answer, clear=clear)
    elif answer or clear:
        raise InputError("--answer and --clear are for one topic: name it with --topic.")
    else:
        found = corpus.data_statement(current_project())
    report(
        found,
        *(f"{topic}: {question}" for topic, question in found.unanswered.items()),
        f"{found.file} has {counted(len(found.answers), 'answer')}.",
        found.unanswered and "Next: answer the others there, or leave them off the card.",
    )


@app.command("release")
def release_(
    version: Version,
    as_given: Annotated[
        bool,
        typer.Option(
            "--as-given", help="Keep every imported row, without masking or deduplication."
        ),
    ] = False,
    resplit: Annotated[
        bool,
        typer.Option(
            "--resplit", help="Split all posts afresh. Older models may have seen the new test set."
        ),
    ] = False,
    metadata: Annotated[
        str | None,
        typer.Option(
            metavar="C,C", help="Also release these, unmasked: thread, url or metadata columns."
        ),
    ] = None,
    model_labels: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Add to the train split the posts that only this model labelled."
        ),
    ] = None,
    epsilon: Annotated[
        float | None,
        typer.Option(metavar="E", help="For that model's test on the card. Default: 0.15."),
    ] = None,
) -> None:
    """Release every labelled post as a Hugging Face dataset that never changes."""
    made = corpus.make_release(
        current_project(),
        version,
        as_given=as_given,
        resplit=resplit,
        metadata=names(metadata) or (),
        model_labels=model_labels,
        epsilon=epsilon,
    )
    audit = f"saring corpus audit {version}"
    report(
        made,
        f"Released {made.folder}: {listed(made.rows)}.",
        model_labels
        and f"{model_labels} labelled {counted(made.model_labelled, 'training post')}.",
        made.left_out and f"Left out: {listed(made.left_out)}.",
        made.conflicts
        and f"{counted(made.conflicts, 'text')} had more than one label: "
        f"`{audit} --output ids.csv` lists them for a round.",
        made.leakage,
        made.findings and f"The audit found {', '.join(made.findings)}: see `{audit}`.",
        _open_topics(current_project()),
        f"Next: saring train fit ngram --release {version}",
    )


@app.command("list")
def list_() -> None:
    """List the releases."""
    releases = corpus.list_releases(current_project())
    rows = []
    for release in releases:
        state = f"{release.state}, as given" if release.as_given else release.state
        if release.replaced_by:
            state += f", see {release.replaced_by}"
        made, digest = release.created_at, release.digest
        posts = release.rows and sum(release.rows.values())
        rows.append((release.version, state, made and made[:10], posts, digest and digest[:12]))
    shown = table(["version", "state", "made", "rows", "digest"], rows)
    report({"releases": releases}, shown if rows else "There is no release yet.")


@app.command()
def diff(
    old: Annotated[str, typer.Argument(help="The earlier version.")],
    new: Annotated[str, typer.Argument(help="The later version.")],
) -> None:
    """Show the posts added, removed, relabelled and moved between two releases, and why."""
    difference = corpus.diff_releases(current_project(), old, new)
    counts = {kind: len(changes) for kind, changes in vars(difference).items()}
    lines = [listed({kind: n for kind, n in counts.items() if n or kind != "answers"})]
    for kind, changes in vars(difference).items():
        if changes:
            rows = [tuple(vars(change).values()) for change in changes[:_MOST_CHANGES]]
            lines.append("\n" + table([kind, old, new, "cause"], rows))
        if len(changes) > _MOST_CHANGES:
            lines.append(f"{len(changes) - _MOST_CHANGES:,} more are in --json.")
    report(difference, *lines)


@app.command()
def verify(
    release: Annotated[
        str,
        typer.Argument(help="A version, or else a package or a release's folder, from anywhere."),
    ],
) -> None:
    """Check that no byte of a release or a package has changed. Exits with status 1 if one has."""
    path = Path(release)
    is_version = re.fullmatch(r"[\d.]*\d", release)
    if is_version and (project_root(named_folder()) or not path.exists()):
        checked, cure = (
            corpus.verify_release(current_project(), release),
            "bring it back from a backup",
        )
    else:
        checked, cure = corpus.verify_package(path), "get it again from its source"
    name = f"Release {release}" if is_version else release
    faults = {
        "Changed": checked.changed,
        "Missing": checked.missing,
        "Unexpected": checked.unexpected,
    }
    report(
        checked,
        *(f"{fault}: {some(files)}" for fault, files in faults.items() if files),
        f"{name} is as it was made." if checked.ok else f"{name} is not as it was made: {cure}.",
        isinstance(checked, corpus.VerifiedPackage) and _kappa(checked),
    )
    raise typer.Exit(not checked.ok)


@app.command()
def audit(
    version: Version,
    output: Annotated[
        Path | None, typer.Option(help="Write the posts' ids here, for `annotate new --posts`.")
    ] = None,
    kinds: Annotated[
        list[str] | None,
        typer.Option(
            "--kind",
            help="The findings for --output. Repeatable. Default: conflicting and suspect labels.",
        ),
    ] = None,
) -> None:
    """Look for shortcuts, data leakage, label errors, other languages and personal data."""
    if kinds and not output:
        raise InputError("--kind chooses what goes to --output: give that too.")
    audited = corpus.audit_release(current_project(), version)
    lines = [] if audited.findings else ["The audit found nothing."]
    for finding in audited.findings:
        lines.append(f"{finding.kind}: {finding.message}")
        for post in finding.examples:
            lines.append(f"    {post['id']}  {post['label']}  {excerpt(post['text'], 60)}")
    if audited.keyword_macro_f1 is not None:
        lines.append(
            f"The keywords alone give macro F1 {audited.keyword_macro_f1:.3f}; "
            f"guessing gives {audited.chance_macro_f1:.3f}."
        )
    if output:
        written = corpus.write_findings(audited, output, kinds or ())
        lines.append(f"Wrote {counted(written, 'id')} to {output}.")
        lines.append(f"Next: saring annotate new ROUND --posts {output}")
    report(audited, *lines)


@app.command()
def export(
    version: Version,
    out: Annotated[Path, typer.Argument(help="Ends in .csv, .xlsx, .jsonl or .parquet.")],
    split: Annotated[str | None, typer.Option(help="Only train, validation or test.")] = None,
    with_text: WithText = False,
    ids_only: IdsOnly = False,
) -> None:
    """Write a release as one table."""
    done = corpus.export_release(
        current_project(), version, out, split=split, with_text=with_text, ids_only=ids_only
    )
    report(
        done, f"Wrote {counted(done.rows, 'row')} to {out}.", *_withheld(done.withheld, ids_only)
    )


@app.command()
def package(
    version: Version,
    out: Annotated[Path, typer.Argument(metavar="FILE.zip", help="The file to write.")],
    with_text: WithText = False,
    ids_only: IdsOnly = False,
) -> None:
    """Write a release as the one file to deposit, as at Zenodo or Mendeley Data."""
    done = corpus.package_release(
        current_project(), version, out, with_text=with_text, ids_only=ids_only
    )
    report(
        done,
        f"Wrote {counted(done.rows, 'row')} to {out}, whose SHA-256 is {done.sha256}:",
        *(f"  {file}" for file in done.files),
        *_withheld(done.withheld, ids_only),
        _open_topics(current_project()),
        "Next: read the README.md in it, and deposit the file.",
    )


@app.command()
def publish(
    version: Version,
    repository: Annotated[
        str, typer.Argument(metavar="OWNER/NAME", help="The dataset repository on the Hub.")
    ],
    public: Annotated[
        bool, typer.Option("--public", help="Make a new repository public. Default: private.")
    ] = False,
    with_text: WithText = False,
    ids_only: IdsOnly = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be uploaded, and upload nothing.")
    ] = False,
) -> None:
    """Upload a release to the Hugging Face Hub, tagged with its version. Needs HF_TOKEN."""
    done = corpus.publish_release(
        current_project(),
        version,
        repository,
        public=public,
        with_text=with_text,
        ids_only=ids_only,
        dry_run=dry_run,
    )
    report(
        done,
        f"{'Would publish' if dry_run else 'Published'} {counted(done.rows, 'row')} to the "
        f"{'public' if public else 'private'} dataset {repository}, tagged {done.tag}:",
        *(f"  {file}" for file in done.files),
        *_withheld(done.withheld, ids_only),
        _open_topics(current_project()),
        done.url,
    )


@app.command()
def forget(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID...", help="The posts' ids or URLs.")
    ] = None,
    authors: Annotated[
        list[str] | None,
        typer.Option("--author", help="Erase all posts by this handle or user id. Repeatable."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="X's compliance file, or a table of ids or URLs.")
    ] = None,
    keep_copies: Annotated[
        bool, typer.Option("--keep-copies", help="Spare other posts that have the same text.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Erase posts from the project for good, and replace the releases that held them."""
    project = open_project(named_folder())
    plan = workflow.plan_forgetting(
        project, ids or (), authors=authors or (), file=file, keep_copies=keep_copies
    )
    if plan.posts and not yes:
        _ask(plan)
    try:
        done = workflow.forget(project, plan)
    except BaseException:
        if plan.posts or plan.already:
            lines = ["The erasure is not finished: run this command again.", *_elsewhere(plan)]
            typer.echo("\n".join(lines), err=True)
        raise
    report(
        done,
        f"Erased {counted(len(done.posts), 'post')} and {counted(done.votes, 'vote')}.",
        done.already and f"Erased earlier: {some(done.already)}.",
        done.unknown_authors and f"No posts by: {some(done.unknown_authors)}.",
        done.unknown and f"Not in the project: {some(done.unknown)}.",
        *(
            f"Release {old.version} is withdrawn; {old.replaced_by or 'nothing'} takes its place."
            for old in done.withdrawn
        ),
        *_elsewhere(done),
    )


def _open_topics(project: Project) -> str | None:
    if not (topics := corpus.unanswered_topics(project)):
        return None
    return (
        f"The data statement lacks {counted(len(topics), 'answer')} ({some(topics, 3)}). "
        f"A package takes them from {project.statement.name}, and needs no new release."
    )


def _elsewhere(erasure: "workflow.Erasure") -> list[str]:
    lines = [
        f"  {kind.replace('_', ' ')}: {', '.join(places)}"
        for kind, places in erasure.elsewhere.items()
    ]
    return ["These may still hold the posts:", *lines] if lines else []


def _ask(plan: "workflow.Erasure") -> None:
    releases = f", and withdraws release {', '.join(plan.releases)}" if plan.releases else ""
    confirm(
        f"This erases {counted(len(plan.posts), 'post')} ({some(plan.posts)}) and "
        f"{counted(plan.votes, 'vote')}{releases}. It cannot be undone.\nErase?",
        "Nothing was erased",
    )


def _withheld(rows: dict[str, int], asked: bool) -> list[str]:
    if asked:
        return ["All go as ids and labels, without text."]
    return [
        f"{counted(n, 'post')} from {title_of(platform)} will go without text, by id and label: "
        "see --with-text."
        if platform
        else f"{counted(n, 'post')} may be from X, and will go without text, by id and label. If "
        "they are not, import their file again with --platform, and make a new release."
        for platform, n in rows.items()
    ]


def _added(done: "corpus.ImportedCorpus") -> str:
    rest = {"already known": done.known, "relabelled": done.relabelled, "skipped": done.skipped}
    others = "".join(f", {count:,} {what}" for what, count in rest.items() if count)
    return f"Added {counted(done.added, 'labelled post')}{others}."


def _imported(project: Project, done: "corpus.ImportedCorpus") -> list[object]:
    return [
        _added(done),
        f"Columns: {columns_taken(done.columns)}",
        *details_kept(done.metadata, done.platforms),
        f"The file's labels: {listed(done.labels)}.",
        done.missing
        and f"{counted(done.missing, 'id')} had no text and match no post here. To fetch those "
        "that X or YouTube still has, run `saring collect lookup FILE`, and then this again.",
        f"Next: saring corpus release {corpus.next_version(project)}",
    ]


def _reused(project: Project, done: "corpus.ImportedPackage") -> list[object]:
    release = f"saring corpus release {corpus.next_version(project)}"
    return [
        _added(done),
        done.labels and f"Labels: {listed(done.labels)}. Splits: {listed(done.splits)}.",
        done.questions and f"Questions: {', '.join(done.questions)}.",
        done.votes and f"{counted(done.votes, 'vote')} count in `saring annotate agreement`.",
        _kappa(done),
        done.missing
        and f"{counted(done.missing, 'row')} had no text and match no post here. To fetch those "
        "that X or YouTube still has, run `saring collect lookup` on the unpacked package, and "
        "then this again.",
        done.labels and f"Next: {release}{' --as-given' if done.as_given else ''}",
    ]


def _kappa(done: "corpus.ImportedPackage | corpus.VerifiedPackage") -> str | None:
    if done.fleiss_kappa is None or done.card_kappa is None:
        return None
    computed, stated = done.fleiss_kappa, done.card_kappa
    return f"Its votes give Fleiss' kappa {computed:.3f}; its card says {stated:.3f}."
