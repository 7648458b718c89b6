"""`saring collect`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from ..core import open_project
from ..core.errors import counted, some
from ..core.posts.platforms import title_of
from ..core.tables import check_output, write_table
from .options import (
    PlatformName,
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
    in_context,
    report,
    table,
)
from .stages import collect, workflow, x, youtube

app = command_group("Collect posts, and filter them by length, duplicates and language.")
NEXT_FILTER = "Next: saring collect filter"
Limit = Annotated[int, typer.Option(min=1, max=10**9, metavar="N", help="How many to list.")]
Status = Annotated[
    str | None, typer.Option(metavar="S", help="Only posts that are kept, new, or dropped as S.")
]


@app.command("import")
@with_options(post_options, date_options, table_options)
def import_(
    files: Annotated[list[Path], typer.Argument(help="Tables, scrapers' exports, chats or text.")],
    date_column: Annotated[
        str | None, typer.Option(metavar="C", help="The column with the posts' dates.")
    ] = None,
    author_column: Annotated[
        str | None, typer.Option(metavar="C", help="The column with their authors.")
    ] = None,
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
        date_column=date_column,
        author_column=author_column,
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
        forgotten and f"{counted(forgotten, 'post')} stayed out, having been forgotten.",
        NEXT_FILTER,
    )


def _taken(file: "collect.ImportedFile") -> list[object]:
    read = [file.format and f"read as {file.format}", columns_taken(file.columns).rstrip(".")]
    return [
        any(read) and f"{file.source}: {'; '.join(filter(None, read))}.",
        *details_kept(file.metadata, file.platforms),
        file.left_out and f"Left out {counted(file.left_out, 'post')} that you did not ask for.",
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
        result.shared and f"Kept {shared} that another import also brought.",
        result.in_use and f"Kept {in_use} already in use: {some(result.in_use)}.",
        NEXT_FILTER,
    )


@app.command("filter")
def filter_() -> None:
    """Drop link-only, short, duplicate and non-Malay posts. Nothing is deleted."""
    from ..collect.filters import DOUBTFUL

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
        result.dropped[DOUBTFUL]
        and "To look for dialect among the dropped: saring collect rejects",
        # Not `status`'s own step, which would load every stage.
        "Next: saring annotate new ROUND --size N --annotators a,b,c (with --pilot to try the "
        "guideline first)"
        if result.kept
        else "Next: saring collect import FILE",
    )


@app.command()
def find(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD...", help='All must be there. Also "a phrase", or "bodo*".'),
    ] = None,
    status: Status = None,
    label: Annotated[str | None, typer.Option(metavar="L", help="Only with this label.")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Such as month=2025-03, or metadata. Repeatable."),
    ] = None,
    disputed: Annotated[
        bool, typer.Option("--disputed", help="Only those on whose label annotators disagreed.")
    ] = False,
    limit: Limit = 20,
    offset: Annotated[int, typer.Option(min=0, metavar="N", help="Skip this many first.")] = 0,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write all hits here, as in hits.xlsx.")
    ] = None,
) -> None:
    """Search the project's posts for whole words, in any letter case."""
    filters = {"status": status, "label": label, "where": pairs(where, "--where")}
    if output:
        written = workflow.export_hits(
            current_project(), output, words or (), **filters, disputed=disputed
        )
        report(written, f"Wrote {counted(written.posts, 'post')} to {written.path}.")
        return
    hits = workflow.find_posts(
        current_project(), words or (), **filters, disputed=disputed, limit=limit, offset=offset
    )
    rows = [
        (hit.id, hit.status, ", ".join(hit.labels) or None, in_context(hit.text, hit.spans))
        for hit in hits.posts
    ]
    shown = offset + len(rows)
    more = f" For the next: --offset {shown}" if shown < hits.total else ""
    report(
        hits,
        rows and table(["id", "status", "label", "text"], rows),
        f"Found {counted(hits.total, 'post')}.{more}",
    )


@app.command()
def words(
    near: Annotated[
        str | None, typer.Option(metavar="WORD", help="Those that go with it, and its spellings.")
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="L", help="Those that mark a label.")] = None,
    status: Status = None,
    limit: Limit = 20,
) -> None:
    """List the commonest words and pairs, to find keywords by."""
    project = current_project()
    result = workflow.count_words(project, near=near, label=label, status=status, limit=limit)
    lists = {"word": result.words, "pair": result.pairs, "spelling": result.spellings}
    tables = []
    for kind, counts in lists.items():
        width = 4 if counts and counts[0].together else 3
        rows = [(count.word, count.posts, count.new, count.together)[:width] for count in counts]
        tables.append(rows and table([kind, "posts", "new", "together"][:width], rows) + "\n")
    asked = " and ".join(filter(None, [near and repr(near), label and f"the label {label}"]))
    chosen = f", of which {result.chosen:,} with {asked}" if asked else ""
    report(
        result,
        *tables,
        f"Read {counted(result.posts, 'post')}{chosen}.",
        any(tables) and "`new` posts have none of the keywords, to which `collect keywords` adds.",
    )


@app.command()
def keywords(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="WORD...", help="Words or phrases to add.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take them off the list.")] = False,
) -> None:
    """Show the keywords, or add some."""
    listed = collect.change_keywords(current_project(), words or (), remove=remove)
    report({"keywords": listed}, f"Keywords: {', '.join(listed) or 'none'}.")


@app.command()
def rejects(
    reason: Annotated[
        str, typer.Option(help="A step of `collect filter`, such as repeat.")
    ] = "non-malay",
    limit: Limit = 20,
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
    status: Status = None,
) -> None:
    """Write every collected post with its status."""
    result = collect.export_posts(current_project(), out, status=status)
    report(result, f"Wrote {counted(result.posts, 'post')} to {result.path}.")


@app.command("youtube")
def youtube_(
    videos: Annotated[
        list[str] | None,
        typer.Argument(metavar="VIDEO...", help="Links or ids. Default: all earlier videos."),
    ] = None,
    channel: Annotated[
        str | None, typer.Option(metavar="C", help="A channel's @handle, id or link.")
    ] = None,
    search: Annotated[
        str | None, typer.Option(metavar="Q", help="Words to find videos by, within any --channel.")
    ] = None,
    max_videos: Annotated[
        int, typer.Option(metavar="N", help="The most to take from a channel or a search.")
    ] = 50,
    max_units: Annotated[
        int | None, typer.Option(metavar="N", help="Stop after using this much of the quota.")
    ] = None,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="After a stop, also read the finished videos again.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the quota that it would use, and stop.")
    ] = False,
) -> None:
    """Fetch the comments and replies of YouTube videos. Needs a free key in YOUTUBE_API_KEY."""
    done = youtube.collect_youtube(
        current_project(),
        videos or (),
        channel=channel,
        search=search,
        max_videos=max_videos,
        max_units=max_units,
        refresh=refresh,
        dry_run=dry_run,
        announce=None if dry_run else lambda estimate: typer.echo(_quota(estimate), err=True),
    )
    searches = f", and {done.searches} of the day's searches" if done.searches else ""
    read = (
        f"Read {counted(done.videos, 'video')}: {counted(done.added, 'comment')} added, "
        f"{done.edited:,} edited, {done.known:,} known, {done.skipped:,} skipped."
    )
    spent = "--max-units is reached. Run this again"
    if done.units != max_units:
        spent = "The day's quota is spent. After midnight, Pacific time, run this again"
    if refresh:
        spent += " without --refresh"
    report(
        done,
        done.resumed and not dry_run and "Went on where the last run stopped.",
        (done.estimate and _quota(done.estimate)) if dry_run else read,
        _passed_over(done.comments_off, "with comments turned off"),
        _passed_over(done.unavailable, "that YouTube would not show (private or deleted)"),
        done.failed and f"YouTube failed to give all of {some(done.failed)}: run this again later.",
        f"Used {counted(done.units, 'unit')}{searches}.",
        done.stopped and f"{spent}, and it goes on where it stopped.",
        "Next: the same without --dry-run" if dry_run else NEXT_FILTER,
    )
    raise typer.Exit(bool(done.failed))


def _quota(estimate: "youtube.QuotaEstimate") -> str:
    cost = (
        f"{counted(estimate.comments, 'comment')} to fetch from {counted(estimate.videos, 'video')}"
        f": about {estimate.units:,} of the day's {youtube.DAILY_UNITS:,} units"
    )
    if estimate.most_units > estimate.units:
        cost += f", or up to {estimate.most_units:,} if the threads are long"
    return f"{cost}."


def _passed_over(videos: list[str], why: str) -> object:
    return videos and f"Passed over {counted(len(videos), 'video')} {why}: {some(videos)}."


def _period_options(
    archive: Annotated[
        bool,
        typer.Option("--archive", help="Search all of X, not the last seven days. Needs --since."),
    ] = False,
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="The start, as 2026-03-01 or 2026-03-01T20:00."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The end, which is not included.")
    ] = None,
) -> dict[str, Any]:
    return locals()


def _keyword_options(
    keywords: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help="Words, phrases or hashtags. Default: those in saring.toml."
        ),
    ] = None,
    max_posts: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most posts to buy. Default: max_posts in saring.toml."),
    ] = None,
    per_keyword: Annotated[
        int | None, typer.Option(metavar="N", help="Each keyword's quota. Default: an even share.")
    ] = None,
    together: Annotated[
        bool,
        typer.Option("--together", help="Join the keywords with OR, and give them no quotas."),
    ] = False,
) -> dict[str, Any]:
    return locals() | {"keywords": names(keywords)}


@app.command()
@with_options(_period_options, _keyword_options)
def count(**query: Any) -> None:
    """Buy counts from X: how many posts a search would find, and its price."""
    result = x.count_x(current_project(), **query)
    report(
        result,
        _by_keyword(result.by_keyword),
        f"All {counted(result.posts, 'post')} would cost about ${result.price:,.2f}.",
        f"Within its cap, a search would read up to {result.would_read:,} for "
        f"${result.would_cost:,.2f}. Counting cost about ${result.price_of_counting:,.2f}.",
        "Next: saring collect search, with the same options",
    )


@app.command()
@with_options(_period_options, _keyword_options)
def search(
    older: Annotated[
        bool,
        typer.Option(
            "--older", help="Continue a search that --max-posts stopped. Not with --restart."
        ),
    ] = False,
    restart: Annotated[
        bool,
        typer.Option("--restart", help="Ignore earlier searches, and pay for their posts again."),
    ] = False,
    **query: Any,
) -> None:
    """Buy posts from X by keyword. An interrupted search resumes when it is run again."""
    _report_purchase(x.search_x(current_project(), older=older, restart=restart, **query))


@app.command()
@with_options(_keyword_options)
def stream(
    minutes: Annotated[
        float | None,
        typer.Option(
            min=0, help="Stop after this long, or up to 20 seconds later on a quiet stream."
        ),
    ] = None,
    replace_rules: Annotated[
        bool,
        typer.Option(
            "--replace-rules", help="Delete other programs' rules, whose posts X would charge for."
        ),
    ] = False,
    **query: Any,
) -> None:
    """Buy posts from X as they are written, until the cap or Ctrl-C."""
    project = open_project(named_folder())  # posts can be erased in the weeks that it may run
    _report_purchase(x.stream_x(project, minutes=minutes, replace_rules=replace_rules, **query))


def _by_keyword(counts: dict[str, int]) -> str:
    return table(["keyword", "posts"], ((excerpt(name), n) for name, n in counts.items()))


def _report_purchase(result: "x.Bought") -> None:
    report(
        result,
        result.resumed and "Resumed the interrupted search.",
        _by_keyword(result.by_keyword),
        f"Read {counted(result.read, 'post')} for about ${result.price:,.2f}: "
        f"{result.added:,} added, {result.known:,} known, {result.skipped:,} skipped.",
        result.more and "X has more: to read on, run this again with --older.",
        NEXT_FILTER,
    )


@app.command()
def lookup(
    files: Annotated[list[Path], typer.Argument(help="Tables of ids, or a release's folder.")],
    platform: PlatformName = None,
    recheck: Annotated[
        bool, typer.Option("--recheck", help="Also ask for the posts that the project has.")
    ] = False,
    gone: Annotated[
        Path | None, typer.Option(help="Write the ids that are gone here, for `corpus forget`.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the cost, and stop.")] = False,
    yes: Yes = False,
) -> None:
    """Fetch posts from X and YouTube by their ids, as for a release that came without texts."""
    project = current_project()
    if gone:
        check_output(gone, *files)
    plan = collect.plan_lookup(project, files, platform=platform, recheck=recheck)
    planned = asdict(plan) | {"ids": {name: len(ids) for name, ids in plan.ids.items()}}
    if dry_run:
        return report(planned, *_cost(plan))
    typer.echo("\n".join(_cost(plan)), err=True)
    if plan.price and not yes:
        confirm("Buy them?", "Nothing was fetched")
    done = collect.look_up(project, plan)
    if gone:
        write_table(gone, ["id"], ({"id": post} for post in done.gone))
    labelled = files[0] if len(files) == 1 and files[0].is_file() else "FILE"
    return report(
        planned | asdict(done),
        f"Found {counted(done.found, 'post')}; {len(done.gone):,} are deleted, hidden or changed.",
        done.edited and f"{done.edited:,} have been edited, and gained a new version.",
        done.left
        and f"The day's quota is spent with {done.left:,} left: run this again after midnight, "
        "Pacific time.",
        recheck
        and gone
        and done.gone
        and f"To erase them here too: saring corpus forget --file {gone} --keep-copies",
        None if recheck else f"Next: saring corpus import {labelled} --keep-splits",
    )


def _cost(plan: "collect.LookupPlan") -> list[str]:
    asked = [f"{len(ids):,} on {title_of(name)}" for name, ids in plan.ids.items() if ids]
    costs = []
    if plan.price:
        costs.append(f"up to ${plan.price:,.2f}")
    if plan.units:
        costs.append(f"{counted(plan.units, 'unit')} of YouTube's quota")
    lines = {
        f"To look up: {' and '.join(asked)}, for {' and '.join(costs) or 'nothing'}.": asked,
        f"{counted(plan.known, 'post')} are in the project already, or were erased.": plan.known,
        f"{counted(plan.others, 'post')} are from elsewhere, or lack a true id.": plan.others,
        f"{counted(plan.assumed, 'id')} name no platform, and are placed by their form: if that "
        "is wrong, give --platform.": plan.assumed,
    }
    return [line for line, applies in lines.items() if applies]
