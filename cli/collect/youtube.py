"""`saring collect youtube`."""

from typing import Annotated

import typer

from ...core.errors import some
from .. import stages
from ..options import current_project
from ..output import NEXT_FILTER, counted, report


def youtube(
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
        bool, typer.Option("--refresh", help="Read finished videos again, in full.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the quota that it would use, and stop.")
    ] = False,
) -> None:
    """Fetch the comments and replies of YouTube videos. Needs a free key in YOUTUBE_API_KEY."""
    done = stages.youtube.collect_youtube(
        current_project(),
        videos or (),
        channel=channel,
        search=search,
        max_videos=max_videos,
        max_units=max_units,
        refresh=refresh,
        dry_run=dry_run,
        announce=None if dry_run else lambda estimate: typer.echo(_cost(estimate), err=True),
    )
    searches = f", and {done.searches} of the day's searches" if done.searches else ""
    read = (
        f"Read {counted(done.videos, 'video')}: {counted(done.added, 'comment')} added, "
        f"{done.known:,} known, {done.skipped:,} skipped."
    )
    spent = "--max-units is reached. Run this again"
    if done.units != max_units:
        spent = "The day's quota is spent. After midnight, Pacific time, run this again"
    report(
        done,
        "Went on where the last run stopped." if done.resumed and not dry_run else None,
        (done.estimate and _cost(done.estimate)) if dry_run else read,
        _passed_over(done.comments_off, "with comments turned off"),
        _passed_over(done.unavailable, "that YouTube would not show (private, deleted or failing)"),
        f"Used {counted(done.units, 'unit')}{searches}.",
        f"{spent}, and it goes on where it stopped." if done.stopped else None,
        "Next: the same without --dry-run" if dry_run else NEXT_FILTER,
    )


def _cost(estimate: "stages.youtube.QuotaEstimate") -> str:
    cost = (
        f"{counted(estimate.comments, 'comment')} to fetch from {counted(estimate.videos, 'video')}"
        f": about {estimate.units:,} of the day's {stages.youtube.DAILY_UNITS:,} units"
    )
    if estimate.most_units > estimate.units:
        cost += f", or up to {estimate.most_units:,} if the threads are long"
    return f"{cost}."


def _passed_over(videos: list[str], why: str) -> str | None:
    return f"Passed over {counted(len(videos), 'video')} {why}: {some(videos)}." if videos else None
