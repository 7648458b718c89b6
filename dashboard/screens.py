"""The screens. Each asks the library what its template shows, and changes nothing."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import annotate, collect, corpus, train, workflow
from ..core import InputError, Project
from ..core.errors import shell_line

if TYPE_CHECKING:
    from werkzeug.datastructures import MultiDict

    Query = MultiDict[str, str]

Shown = dict[str, Any]
PAGE = 25


def home(project: Project, _: "Query") -> Shown:
    return vars(workflow.survey(project))


def posts(project: Project, query: "Query") -> Shown:
    words = [phrase or word for phrase, word in re.findall(r'"([^"]+)"|(\S+)', query.get("q", ""))]
    filters: dict[str, Any] = {name: query[name] for name in ("status", "label") if query.get(name)}
    where = {name: query[name] for name in ("platform", "month") if query.get(name)}
    disputed, offset = "disputed" in query, _offset(query)
    command = [
        *("saring", "collect", "find", *words),
        *_options(filters),
        *(word for name, value in where.items() for word in ("--where", f"{name}={value}")),
        *(["--disputed"] if disputed else []),
    ]
    shown = {"filters": workflow.filter_values(project), "command": shell_line(command)}
    try:
        hits = workflow.find_posts(
            project, words, **filters, where=where, disputed=disputed, limit=PAGE, offset=offset
        )
    except InputError as error:
        return shown | {"problem": str(error)}
    return shown | {"problem": None, "hits": hits, "offset": offset, "size": PAGE}


def post(project: Project, query: "Query") -> Shown:
    return vars(workflow.show_post(project, query["id"]))


def add(project: Project, _: "Query") -> Shown:
    return {"imports": collect.list_imports(project), "funnel": collect.funnel(project)}


def words(project: Project, query: "Query") -> Shown:
    """Counting reads every post, so it waits to be asked for."""
    given: dict[str, Any] = {name: query[name] for name in ("near", "label") if query.get(name)}
    counts = workflow.count_words(project, **given) if "near" in query else None
    return {
        "counts": counts,
        "command": shell_line(["saring", "collect", "words", *_options(given)]),
    }


def selection(project: Project, query: "Query") -> Shown:
    if not (ids := query.getlist("ids")):
        raise InputError("No post is selected: go back, and tick some.")
    plan = workflow.plan_forgetting(project, ids) if query["to"] == "erase" else None
    hits = workflow.find_posts(project, ids=plan.posts if plan else ids, limit=4 * PAGE)
    return {"ids": ids, "plan": plan, "hits": hits}


def guideline(project: Project, query: "Query") -> Shown:
    offset, size = _offset(query), 8
    disputed = workflow.find_posts(project, disputed=True, limit=size, offset=offset)
    return {
        "guideline": annotate.read_guideline(project),
        "hits": disputed,
        "offset": offset,
        "size": size,
    }


def labels(_project: Project, _: "Query") -> Shown:
    return {}


def rounds(project: Project, _: "Query") -> Shown:
    work = annotate.overview(project)
    in_training = any(round_.kind == "training" for round_ in work.rounds)
    ranking = annotate.rank_candidates(project) if in_training else []
    return {"work": work, "name": workflow.next_round_name(work), "ranking": ranking}


def round_(project: Project, query: "Query") -> Shown:
    served_at = annotate.last_url(project) if annotate.is_served(project) else None
    return vars(annotate.view_round(project, query["name"])) | {"served_at": served_at}


def releases(project: Project, _: "Query") -> Shown:
    return {"releases": corpus.list_releases(project), "version": corpus.next_version(project)}


def release(project: Project, query: "Query") -> Shown:
    opened = corpus.open_release(project, query["version"])
    return {"release": opened, "card": (opened.folder / "README.md").read_text(encoding="utf-8")}


def models(project: Project, _: "Query") -> Shown:
    return {"models": train.list_models(project), "releases": corpus.list_releases(project)}


def _options(given: dict[str, str]) -> list[str]:
    return [word for name, value in given.items() for word in (f"--{name}", value)]


def _offset(query: "Query") -> int:
    return max(0, query.get("offset", 0, type=int))


# By the name of the route and of the template.
SCREENS: dict[str, Callable[[Project, "Query"], Shown]] = {
    screen.__name__.rstrip("_"): screen
    for screen in (
        *(home, posts, post, add, words, selection, guideline, labels),
        *(rounds, round_, releases, release, models),
    )
}
