"""`saring collect lookup`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...core.posts.platforms import title_of
from ...core.tables import check_output, write_table
from ..options import PlatformName, Yes, confirm, current_project
from ..output import counted, report
from ..stages import collect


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
        f"Found {counted(done.found, 'post')}; {len(done.gone):,} are gone (deleted or hidden).",
        f"The day's quota is spent with {done.left:,} left: run this again after midnight, "
        "Pacific time."
        if done.left
        else None,
        f"To erase them here too: saring corpus forget --file {gone} --keep-copies"
        if recheck and gone and done.gone
        else None,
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
