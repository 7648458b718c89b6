"""The commands that import and filter posts."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ...core.errors import some
from ..options import (
    current_project,
    names,
    post_options,
    table_options,
    with_options,
)
from ..output import (
    NEXT_FILTER,
    columns_taken,
    command_group,
    counted,
    details_kept,
    excerpt,
    report,
    table,
)
from ..stages import collect
from . import lookup, x, youtube

app = command_group("Collect posts, and filter them by length, duplicates and language.")


@app.command("import")
@with_options(post_options, table_options)
def import_(
    files: Annotated[list[Path], typer.Argument(help="Tables, scrapers' exports, chats or text.")],
    subreddit: Annotated[
        str | None, typer.Option(metavar="A,B", help="Take only the posts of these subreddits.")
    ] = None,
    keywords: Annotated[
        str | None, typer.Option(metavar="A,B", help="Take only the posts that hold one of these.")
    ] = None,
    **file_options: Any,
) -> None:
    """Add the posts in files. Their format is recognised from their content."""
    result = collect.import_posts(
        current_project(),
        files,
        subreddits=names(subreddit),
        keywords=names(keywords),
        **file_options,
    )
    rows = [
        (file.number, file.source, file.added, file.known, file.skipped) for file in result.files
    ]
    forgotten = sum(file.forgotten for file in result.files)
    report(
        result,
        table(["import", "file", "added", "known", "skipped"], rows),
        *(line for file in result.files for line in _taken(file)),
        f"{counted(forgotten, 'post')} stayed out, having been forgotten." if forgotten else None,
        NEXT_FILTER,
    )


def _taken(file: "collect.ImportedFile") -> list[str]:
    read = [f"read as {file.format}"] * bool(file.format)
    read += [columns_taken(file.columns).rstrip(".")] * bool(file.columns)
    unwanted = f"Left out {counted(file.left_out, 'post')} that you did not ask for."
    return [
        *[f"{file.source}: {'; '.join(read)}."] * bool(read),
        *details_kept(file.metadata, file.platforms),
        *[unwanted] * bool(file.left_out),
    ]


@app.command()
def imports() -> None:
    """List the files imported and the runs on YouTube and X."""
    sources = collect.list_imports(current_project())
    rows = [
        (source.number, source.at[:10], source.source, source.posts, source.paid_for)
        for source in sources
    ]
    listed = table(["import", "on", "source", "posts", "paid for"], rows)
    report({"imports": sources}, listed if rows else "Nothing has been collected yet.")


@app.command()
def undo(
    number: Annotated[
        int, typer.Argument(help="The import's number, as `collect imports` lists it.")
    ],
    paid: Annotated[
        bool, typer.Option("--paid", help="Also remove posts that were bought from X.")
    ] = False,
) -> None:
    """Take back a mistaken import."""
    result = collect.undo_import(current_project(), number, paid=paid)
    shared, in_use = counted(result.shared, "post"), counted(len(result.in_use), "post")
    report(
        result,
        f"Removed {counted(result.removed, 'post')} of {result.source}.",
        f"Kept {shared} that another import also brought." if result.shared else None,
        f"Kept {in_use} already in use: {some(result.in_use)}." if result.in_use else None,
        NEXT_FILTER,
    )


@app.command("filter")
def filter_() -> None:
    """Drop link-only, short, duplicate and non-Malay posts. Nothing is deleted."""
    from ...collect.filters import DOUBTFUL

    result = collect.filter_posts(current_project())
    left = result.collected
    rows: list[tuple[str, int | None, int]] = [("collected", None, left)]
    for reason, dropped in result.dropped.items():
        left -= dropped
        rows.append((reason, dropped, left))
    report(
        result,
        table(["step", "dropped", "left"], rows),
        f"Kept {counted(result.kept, 'post')}"
        + (f", {result.restored:,} of them restored by you." if result.restored else "."),
        "To look for dialect among the dropped: saring collect rejects"
        if result.dropped[DOUBTFUL]
        else None,
        "Next: saring annotate new ROUND --size N --annotators a,b,c"
        if result.kept
        else "Next: saring collect import FILE",
    )


@app.command()
def rejects(
    reason: Annotated[
        str, typer.Option(help="A step of `collect filter`, such as repeat.")
    ] = "non-malay",
    limit: Annotated[
        int, typer.Option(min=1, max=10**9, metavar="N", help="How many posts to list.")
    ] = 20,
) -> None:
    """List dropped posts, highest language identification score for Malay first."""
    dropped = collect.doubtful_rejects(current_project(), reason=reason, limit=limit)
    rows = [(post.id, post.malay_score, excerpt(post.text, 140)) for post in dropped]
    listed = table(["id", "Malay", "text"], rows) + "\nTo keep some: saring collect restore ID..."
    report({"rejects": dropped}, listed if dropped else f"No post is dropped as {reason}.")


@app.command()
def restore(
    ids: Annotated[
        list[str], typer.Argument(metavar="ID...", help="As `collect rejects` lists them.")
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Leave them to the filters again.")] = False,
) -> None:
    """Keep posts whatever the filters say, now and whenever they run again."""
    result = collect.restore_posts(current_project(), ids, undo=undo)
    posts = counted(result.changed, "post")
    done = f"Left {posts} to the filters" if undo else f"Restored {posts}"
    rest = f"; {result.unchanged:,} needed no change." if result.unchanged else "."
    report(result, done + rest)


@app.command()
def export(
    out: Annotated[Path, typer.Argument(help="Ends in .jsonl, .csv, .tsv, .xlsx or .parquet.")],
    status: Annotated[
        str | None,
        typer.Option(help="Only posts with this status: kept, new, or a filter's reason."),
    ] = None,
) -> None:
    """Write every collected post with its status."""
    result = collect.export_posts(current_project(), out, status=status)
    report(result, f"Wrote {counted(result.posts, 'post')} to {result.path}.")


for command in (youtube.youtube, x.count, x.search, x.stream, lookup.lookup):
    app.command()(command)
