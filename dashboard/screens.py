"""The screens. Each asks the library what its template shows, and changes nothing."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .. import annotate, collect, corpus, train, workflow
from ..core import InputError, Project
from ..core.errors import shell_line
from ..core.statement import read_statement
from ..guidelines import STATEMENT
from .actions import ACTIONS, cure_for
from .forms import Typed

if TYPE_CHECKING:
    from werkzeug.datastructures import MultiDict

    Query = MultiDict[str, str]

Shown = dict[str, Any]
PAGE, MOST_SELECTED = 25, 5000


def home(project: Project, _: "Query") -> Shown:
    return vars(workflow.survey(project))


def posts(project: Project, query: "Query") -> Shown:
    search, offset = _search(query), _offset(query)
    command = [
        *("saring", "collect", "find", *search.get("words", ())),
        *(
            word
            for name in ("status", "label", "where")
            for value in search.get(name, ())
            for word in (f"--{name}", value)
        ),
        *(["--disputed"] if "disputed" in search else []),
    ]
    shown = {"filters": workflow.filter_values(project), "command": shell_line(command)}
    try:
        hits = _find(project, search, limit=PAGE, offset=offset)
    except InputError as error:
        return shown | {"problem": ACTIONS["hits"].in_own_words(str(error))}
    return shown | {"problem": None, "search": search, "hits": hits, "offset": offset, "size": PAGE}


def _search(query: "Query") -> Typed:
    """The search box and its filters, as the fields of `collect find`."""
    words = re.findall(r'"([^"]+)"|(\S+)', query.get("q", ""))
    given = {name: value for name, value in query.items() if value.strip()}
    search = {
        "words": [phrase or word for phrase, word in words],
        **{name: [given[name]] for name in ("status", "label") if name in given},
        "where": [
            f"{name}={given[name]}" for name in ("platform", "month", "author") if name in given
        ],
        "disputed": ["on"] if "disputed" in query else [],
    }
    return {name: values for name, values in search.items() if values}


def _find(project: Project, search: Typed, **paging: Any) -> workflow.Hits:
    fields = (field for field in ACTIONS["hits"].fields if field.name in search)
    given = {field.name: field.value(search[field.name], project.root) for field in fields}
    return workflow.find_posts(project, **given | paging)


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
    ids, authors = query.getlist("ids"), query.getlist("authors")
    if "every" in query:
        found = _find(project, _search(query), limit=MOST_SELECTED)
        if found.total > MOST_SELECTED:
            raise InputError(f"Up to {MOST_SELECTED:,} posts can be selected: narrow the search.")
        ids = [post.id for post in found.posts]
    if not (ids or authors):
        raise InputError("No post is selected: go back, and tick some.")
    plan = (
        workflow.plan_forgetting(project, ids, authors=authors) if query["to"] == "erase" else None
    )
    hits = workflow.find_posts(project, ids=plan.posts if plan else ids, limit=4 * PAGE)
    kinds = annotate.by_kind_of_round(project, ids) if query["to"] == "review" else {}
    return {"ids": ids, "authors": authors, "plan": plan, "hits": hits, "kinds": kinds}


def guideline(project: Project, query: "Query") -> Shown:
    offset, size = _offset(query), 8
    disputed = workflow.find_posts(project, disputed=True, limit=size, offset=offset)
    return {
        "guideline": annotate.read_guideline(project),
        "hits": disputed,
        "offset": offset,
        "size": size,
    }


def consent(project: Project, _: "Query") -> Shown:
    return {
        "people": annotate.list_consent(project),
        "text": annotate.consent_text(project).text,
        "questions": annotate.background_text(project),
    }


def labels(_project: Project, _: "Query") -> Shown:
    return {}


def rounds(project: Project, _: "Query") -> Shown:
    work = annotate.overview(project)
    in_training = any(round_.kind == "training" for round_ in work.rounds)
    ranking = annotate.rank_candidates(project) if in_training else []
    return {
        "work": work,
        "name": workflow.next_round_name(work),
        "pilot": {
            "name": [workflow.next_pilot_name(work)],
            "size": [str(workflow.pilot_size(work))],
        },
        "ranking": ranking,
    }


def round_(project: Project, query: "Query") -> Shown:
    served_at = annotate.last_url(project) if annotate.is_served(project) else None
    return vars(annotate.view_round(project, query["name"])) | {"served_at": served_at}


def discard(project: Project, query: "Query") -> Shown:
    return vars(annotate.at_stake(project, query["name"]))


def step(_: Project, query: "Query") -> Shown:
    """The form of a command that a message has named."""
    if not (found := cure_for(query["command"])):
        raise InputError("The page has no form for that command: run it in a terminal.")
    return {"name": found[0], "typed": found[1]}


def releases(project: Project, _: "Query") -> Shown:
    return {
        "releases": corpus.list_releases(project),
        "version": corpus.next_version(project),
        "rounds": annotate.overview(project).rounds,
    }


def release(project: Project, query: "Query") -> Shown:
    opened = corpus.open_release(project, query["version"])
    return {"release": opened, "card": (opened.folder / "README.md").read_text(encoding="utf-8")}


def statement(project: Project, _: "Query") -> Shown:
    return {"questions": STATEMENT, "answers": read_statement(project.statement)}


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
        *(home, posts, post, add, words, selection, guideline, labels, consent),
        *(rounds, round_, discard, step, releases, release, statement, models),
    )
}
