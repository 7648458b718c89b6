"""The commands that buy posts from X."""

from typing import Annotated

import typer

from ...core import open_project
from ..options import current_project, named_folder, names
from ..output import NEXT_FILTER, counted, excerpt, report, table
from ..stages import x

Archive = Annotated[
    bool, typer.Option("--archive", help="Search all of X, not the last seven days. Needs --since.")
]
Since = Annotated[
    str | None, typer.Option(metavar="DATE", help="The start, as 2026-03-01 or 2026-03-01T20:00.")
]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="The end, which is not included.")]
Keywords = Annotated[
    str | None,
    typer.Option(metavar="A,B", help="Words, phrases or hashtags. Default: those in saring.toml."),
]
MaxPosts = Annotated[
    int | None,
    typer.Option(metavar="N", help="The most posts to buy. Default: max_posts in saring.toml."),
]
PerKeyword = Annotated[
    int | None, typer.Option(metavar="N", help="Each keyword's quota. Default: an even share.")
]
Together = Annotated[
    bool, typer.Option("--together", help="Join the keywords with OR, and give them no quotas.")
]


def count(
    archive: Archive = False,
    since: Since = None,
    until: Until = None,
    keywords: Keywords = None,
    max_posts: MaxPosts = None,
    per_keyword: PerKeyword = None,
    together: Together = False,
) -> None:
    """Buy counts from X: how many posts a search would find, and its price."""
    result = x.count_x(
        current_project(),
        archive=archive,
        since=since,
        until=until,
        keywords=names(keywords),
        max_posts=max_posts,
        per_keyword=per_keyword,
        together=together,
    )
    report(
        result,
        _by_keyword(result.by_keyword),
        f"All {counted(result.posts, 'post')} would cost about ${result.price:,.2f}.",
        f"Within its cap, a search would read up to {result.would_read:,} for "
        f"${result.would_cost:,.2f}. Counting cost about ${result.price_of_counting:,.2f}.",
        "Next: saring collect search, with the same options",
    )


def search(
    archive: Archive = False,
    since: Since = None,
    until: Until = None,
    keywords: Keywords = None,
    max_posts: MaxPosts = None,
    per_keyword: PerKeyword = None,
    together: Together = False,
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
) -> None:
    """Buy posts from X by keyword. An interrupted search resumes when it is run again."""
    result = x.search_x(
        current_project(),
        archive=archive,
        since=since,
        until=until,
        keywords=names(keywords),
        max_posts=max_posts,
        per_keyword=per_keyword,
        together=together,
        older=older,
        restart=restart,
    )
    _report_purchase(result)


def stream(
    keywords: Keywords = None,
    max_posts: MaxPosts = None,
    per_keyword: PerKeyword = None,
    together: Together = False,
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
) -> None:
    """Buy posts from X as they are written, until the cap or Ctrl-C."""
    result = x.stream_x(
        open_project(named_folder()),  # posts can be erased in the weeks that it may run
        keywords=names(keywords),
        max_posts=max_posts,
        per_keyword=per_keyword,
        together=together,
        minutes=minutes,
        replace_rules=replace_rules,
    )
    _report_purchase(result)


def _by_keyword(counts: dict[str, int]) -> str:
    return table(["keyword", "posts"], ((excerpt(name), n) for name, n in counts.items()))


def _report_purchase(result: "x.Bought") -> None:
    report(
        result,
        "Resumed the interrupted search." if result.resumed else None,
        _by_keyword(result.by_keyword),
        f"Read {counted(result.read, 'post')} for about ${result.price:,.2f}: "
        f"{result.added:,} added, {result.known:,} known, {result.skipped:,} skipped.",
        "X has more: to read on, run this again with --older." if result.more else None,
        NEXT_FILTER,
    )
