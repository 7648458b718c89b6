"""The commands about a project as a whole."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from ..core import init_project, open_project
from ..core.errors import counted
from .options import current_project, named_folder, names
from .output import command_group, listed, report, table
from .stages import annotate, dashboard, workflow

app = command_group("")
log = logging.getLogger("saring")


@app.command()
def init(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="Where to make it. Default: the current folder."),
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="A,B", help="Labels of your own. Default: non-hate,hate.")
    ] = None,
    scheme: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="A built-in label set: binary, three-way, five-way or targets."
        ),
    ] = None,
) -> None:
    """Make a project."""
    project = init_project(_new_folder(folder) or ".", names(labels), scheme=scheme)
    report(
        {"project": project.root, "labels": project.settings.labels},
        f"Made a project in {project.root}, with the labels {', '.join(project.settings.labels)}.",
        "Its settings are in saring.toml, and its guideline in guideline.md.",
        "What annotators agree to is in consent.md.",
        "To do the rest in a browser, in that folder: saring open",
        "Next, in that folder: saring collect import FILE",
    )


@app.command()
def status() -> None:
    """Show where the project stands, and which command comes next."""
    now = workflow.status(current_project())
    posts = now.posts
    rounds = [(row.name, row.kind, row.via, row.posts, row.decided, row.why) for row in now.rounds]
    runs = [
        (run.name, run.round, run.votes, sum(run.no_vote.values()), run.waiting)
        for run in now.sittings
    ]
    report(
        now,
        f"Project    {now.project}",
        f"Labels     {', '.join(now.labels)}",
        f"Collected  {posts.collected:,} ({posts.kept:,} kept, "
        f"{sum(posts.dropped.values()):,} dropped, {posts.new:,} not filtered)",
        f"Labelled   {now.labelled:,} ({now.gold:,} gold)",
        f"Releases   {', '.join(now.releases) or 'none'}",
        f"Models     {', '.join(now.models) or 'none'}",
        rounds and "\n" + table(["round", "kind", "via", "posts", "decided", "state"], rounds),
        runs and "\n" + table(["model as annotator", "round", "votes", "no vote", "waiting"], runs),
        f"\nNext: {now.next}\n      ({now.why})",
        *(f"Also: {step.command}\n      ({step.why})" for step in now.also),
        "Or in a browser: saring open",
    )


@app.command("open")
def open_(
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free port.")] = 0,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the link.")] = False,
) -> None:
    """Open the project in a browser, or make one there. From then on, no command is needed."""
    import webbrowser
    from threading import Thread

    def ready(url: str) -> None:
        report(
            {"url": url},
            f"Your page: {url}",
            "Keep this link to yourself: it can read and erase posts.",
            "Leave this window open. Ctrl+C stops the page, and other commands can run meanwhile.",
        )
        if not no_browser:
            # Opening may wait for the browser, which waits for the page.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()

    dashboard.serve(named_folder(), port=port, ready=ready)


@app.command("report")
def report_(
    file: Annotated[Path, typer.Argument(help="The HTML file to write.")],
    with_names: Annotated[
        bool, typer.Option("--with-names", help="Name the annotators. Default: pseudonyms.")
    ] = False,
    with_posts: Annotated[
        bool, typer.Option("--with-posts", help="Add posts on which they disagreed, masked.")
    ] = False,
) -> None:
    """Write the whole project as one page for a supervisor, with no post, name or link in it."""
    path = workflow.report_project(
        current_project(), file, with_names=with_names, with_posts=with_posts
    )
    report({"file": path}, f"Wrote {path}. It opens in any browser, with no other file.")


@app.command()
def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A new or empty folder. Default: saring-demo."),
    ] = None,
    web: Annotated[
        bool, typer.Option("--web", help="Then serve a round for you to label in a browser.")
    ] = False,
) -> None:
    """Run every stage on invented posts, with no server, account or download."""
    done = workflow.demo(_new_folder(folder) or "saring-demo")
    lines = (
        f"1. collect   {done.posts.collected} invented posts; the filters kept {done.posts.kept}.",
        f"2. annotate  {done.votes:,} simulated votes; Fleiss' kappa {done.fleiss_kappa}.",
        f"3. corpus    release 1.0.0: {listed(done.rows)}.",
        f"4. train     the ngram detector has macro F1 {done.test.macro_f1:.3f} on the test split.",
        f"\n{done.notice}",
        f"Look at {done.report},\nand at the rest of {done.project}.",
    )
    if not web:
        hint = "To label some posts yourself, in a browser: saring demo DIR --web"
        report(done, *lines, hint, "Next, for a corpus of your own: saring init DIR")
        return
    project = open_project(done.project)
    name = workflow.add_web_round(project)

    def ready(_url: str) -> None:
        made = annotate.round_links(project, name)
        report(
            vars(done) | {"links": made.links, "progress": made.progress},
            *lines,
            f"\nLabel here:     {made.links['you']}",
            f"Watch it here:  {made.progress}",
            "Ctrl+C stops the server.",
        )

    annotate.serve(project, port=0, ready=ready)


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The ZIP archive to write.")]) -> None:
    """Write the project to a ZIP archive, without cache/, hidden folders and earlier backups."""
    done = workflow.backup(current_project(), file)
    size = f"{counted(done.files, 'file')}, {done.bytes / 1e6:.1f} MB"
    report(done, f"Wrote {done.file} ({size}). `saring restore FILE DIR` brings it back.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="The ZIP archive that `backup` wrote.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Bring a backup back, into a new folder. What this computer erased or revoked stays so."""
    root = workflow.restore(file, _new_folder(folder) or folder).root
    report({"project": root}, f"Restored {root}.", "Next, in that folder: saring status")


def _new_folder(folder: Path | None) -> Path | None:
    """Where a command makes a project: in its DIR, or else in that of -C."""
    if folder and (named := named_folder()) and folder.resolve() != named.resolve():
        log.warning("The project is made in %s: -C %s plays no part.", folder, named_folder())
    return folder or named_folder()
