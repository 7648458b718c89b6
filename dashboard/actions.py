"""All that the page can do. results.html.jinja says, under the same names, what came of each."""

import json
from collections.abc import Callable
from dataclasses import replace
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from .. import annotate, collect, corpus, train, workflow
from ..collect import youtube
from ..core import Project
from ..core.posts.reading import Reading
from ..core.serving import LOOPBACK
from ..guidelines import SCHEMES
from .forms import ARGUMENT, NO_FLAG, PIPED, Action, Field, Typed
from .jobs import in_own_process
from .site import Dashboard


def _argument(name: str, label: str, kind: Any = "text", **details: Any) -> Field:
    return Field(name, label, kind, **{"flag": ARGUMENT, "required": True} | details)


def _download(name: str, *files: str, flag: str = ARGUMENT) -> Field:
    choices = {file: file for file in files}
    return Field(
        name, "File", "download", flag=flag, required=True, default=files[0], choices=choices
    )


def _size(usual: Callable[[Project], int]) -> Field:
    return Field("size", "Posts", "number", hint=lambda project: f"Empty: {usual(project):,}.")


def _recipes(_: Project) -> dict[str, str]:
    about = {recipe.name: recipe.description for recipe in train.list_recipes()}
    return {name: f"{name}: {about[name]}" for name in (*workflow.RECOMMENDED_RECIPES, *about)}


def _to_round(result: Any) -> str:
    return f"round?{urlencode({'name': result.round})}"


def _versions(project: Project) -> list[str]:
    releases = reversed(corpus.list_releases(project))
    return [release.version for release in releases if release.state == "released"]


def _back_up(project: Project, file: Path) -> workflow.BackedUp:
    """In a process of its own: closing the database's file would end every lock that ours holds."""
    return in_own_process(workflow.backup, project, file)


def _label_sentence(project: Project, model: str, text: str) -> dict[str, Any]:
    train.predict(project, model, BytesIO(f"{text}\n".encode()), output=(output := StringIO()))
    return json.loads(output.getvalue())


def _verify_file(_: Project, file: Path) -> corpus.VerifiedPackage:
    return corpus.verify_package(file)


_NETWORK = "0.0.0.0"
ROUND = _argument("name", "Round's name")
PERSON = _argument("annotator", "Annotator")
POSTS = _argument("ids", "Posts", "each")
VERSION = _argument("version", "Version")
PACKAGE = _argument("file", "Package", "file", hint="The zip file, as it was deposited.")
MODEL = _argument(
    "model",
    "Model",
    choices=lambda project: [model.name for model in reversed(train.list_models(project))],
)
TEAM = Field("annotators", "Annotators", "names", hint="With commas between. Empty: the team.")
VIA = Field(
    "via",
    "They work in",
    choices={"web": "a web page, on phones", "sheets": "Excel workbooks", "doccano": "Doccano"},
    default=lambda project: project.settings.annotation.via,
)
PUSH = Field("push", "Send the work out at once", "check", default="on", rare=True)
PILOT = Field("pilot", "A pilot: it tries the guideline, and decides no label", "check", rare=True)
SEED = Field("seed", "Random seed", "number", rare=True)
UNDO = Field("undo", "Undo", "check", rare=True)
QUESTION = Field(
    "question", "Question", choices=lambda project: [*project.settings.all_questions], rare=True
)
TEXT_COLUMN = Field("text_column", "Column with the text", "column", rare=True)
SHEET = Field("sheet", "Sheet", "sheet", rare=True)
DAY_FIRST = Field(
    "day_first",
    "Dates like 01/03/2026",
    "either",
    choices={"--day-first": "Day first", "--month-first": "Month first"},
    rare=True,
)

ACTIONS = {
    "init": Action(
        "init",
        Dashboard.make_project,
        "Make the project",
        [
            _argument("folder", "Folder"),
            Field(
                "scheme",
                "Labels",
                choices={
                    name: ", ".join(scheme.names) + (", with targets" if scheme.questions else "")
                    for name, scheme in SCHEMES.items()
                    if name != "binary"
                },
                blank=", ".join(SCHEMES["binary"].names),
            ),
            Field(
                "labels", "Or labels of your own", "names", hint="With commas between.", rare=True
            ),
        ],
        of_site=True,
    ),
    "report": Action(
        "report",
        workflow.report_project,
        "Write the report",
        [
            _download("file", "report.html"),
            Field("with_names", "With annotators' names", "check"),
            Field("with_posts", "With posts that they disagreed on", "check"),
        ],
    ),
    "backup": Action("backup", _back_up, "Make a backup", [_download("file", "backup.zip")]),
    "import": Action(
        "collect import",
        collect.import_posts,
        "Import",
        [
            _argument(
                "files", "Files of posts", "files", hint="Excel, CSV, a scraper's JSON, or a chat."
            ),
            SHEET,
            TEXT_COLUMN,
            Field("id_column", "Column with the id", "column", rare=True),
            Field("date_column", "Column with the date", "column", rare=True),
            Field("author_column", "Column with the author", "column", rare=True),
            Field(
                "platform",
                "Platform",
                choices=lambda project: Reading.of(project.settings).platforms,
                rare=True,
            ),
            Field("encoding", "Encoding", hint="Such as cp1256.", rare=True),
            Field("delimiter", "Delimiter", rare=True),
            DAY_FIRST,
        ],
    ),
    "youtube": Action(
        "collect youtube",
        youtube.collect_youtube,
        "Fetch comments",
        [
            _argument(
                "videos",
                "Video's link",
                "each",
                required=False,
                hint="Empty: all earlier videos. Needs YOUTUBE_API_KEY.",
            ),
        ],
    ),
    "fetch": Action(
        "corpus fetch",
        corpus.fetch_corpus,
        "Fetch the corpus",
        [
            _argument("name", "Public corpus", choices=lambda _: [*corpus.known_corpora()]),
        ],
    ),
    "reuse": Action("corpus import", corpus.import_corpus, "Import the package", [PACKAGE]),
    "undo": Action(
        "collect undo",
        collect.undo_import,
        "Take the import back",
        [
            _argument("number", "Import", "number"),
        ],
        dangerous=True,
        then=lambda _: "add",
    ),
    "filter": Action("collect filter", collect.filter_posts, "Filter the posts"),
    "hits": Action(
        "collect find",
        workflow.export_hits,
        "Write the hits to a file",
        [
            _argument("words", "Words", "each", required=False),
            Field("status", "Status"),
            Field("label", "Label"),
            Field("where", "Where", "where"),
            Field("disputed", "Votes differ", "check"),
            _download("output", "hits.xlsx", "hits.csv", flag="--output"),
        ],
    ),
    "keep": Action("collect restore", collect.restore_posts, "Keep", [POSTS, UNDO]),
    "keywords": Action(
        "collect keywords",
        collect.change_keywords,
        "Change the keywords",
        [
            _argument("words", "Words or phrases", "each"),
            Field("remove", "Remove it", "check", rare=True),
        ],
    ),
    "erase": Action(
        "corpus forget",
        Dashboard.erase,
        "Erase for good",
        [replace(POSTS, required=False), Field("authors", "Authors", "each", flag="--author")],
        always="--yes",
        of_site=True,
        dangerous=True,
        then=lambda _: "posts",
    ),
    "guideline": Action(
        "annotate guideline set",
        annotate.save_guideline,
        "Save the guideline",
        [
            _argument("text", "Guideline, in Markdown", "document"),
            Field("based_on", "Based on", flag=NO_FLAG),
        ],
    ),
    "example": Action(
        "annotate guideline example",
        annotate.add_example,
        "Add as an example",
        [
            _argument("post", "Post"),
            Field(
                "label",
                "Right label",
                required=True,
                choices=lambda project: project.settings.labels,
            ),
            Field("reason", "Why"),
        ],
    ),
    "consent": Action(
        "annotate consent set",
        annotate.save_consent,
        "Save the text",
        [_argument("text", "Information and consent, in Markdown", "document")],
    ),
    "consents": Action(
        "annotate consent import",
        annotate.import_consent,
        "Read the table",
        [
            _argument(
                "file",
                "Table",
                "file",
                hint="Columns: annotator, consent, date, and any background.",
            ),
            SHEET,
            DAY_FIRST,
        ],
    ),
    "background": Action(
        "annotate background set",
        annotate.save_background,
        "Save the questions",
        [_argument("text", "Questions, in TOML", "document", saved_as="edited.toml")],
    ),
    "withdraw": Action(
        "annotate background withdraw",
        annotate.withdraw_background,
        "Erase their background",
        [PERSON],
        dangerous=True,
    ),
    "team": Action(
        "annotate team",
        annotate.set_team,
        "Save the team",
        [
            _argument("annotators", "Annotators", "names", hint="With commas between."),
        ],
    ),
    "relabel": Action(
        "annotate relabel",
        annotate.relabel,
        "Rename",
        [
            _argument("mapping", "Rename", "pair", hint="A name that is in use merges the two."),
            QUESTION,
        ],
    ),
    "extend": Action(
        "annotate question extend",
        annotate.add_options,
        "Add",
        [
            _argument("options", "New options", "names"),
            QUESTION,
        ],
    ),
    "question": Action(
        "annotate question add",
        annotate.add_question,
        "Add the question",
        [
            _argument("name", "Name", hint="It becomes a column."),
            Field(
                "kind",
                "Kind",
                required=True,
                choices={
                    "choice": "one option",
                    "multi": "any of the options",
                    "spans": "words in the post",
                },
            ),
            Field("options", "Options", "names", hint="With commas between."),
            Field("when", "Asked only when", "condition", hint="Such as label=hate."),
            Field("malay", "Wording in Malay"),
            Field("english", "Wording in English"),
            Field("ordered", "The options are a scale, lowest first", "check", rare=True),
        ],
    ),
    "round": Action(
        "annotate new",
        annotate.new_round,
        "Make the round",
        [
            ROUND,
            TEAM,
            _size(annotate.next_size),
            VIA,
            Field(
                "draw", "Draw", choices={"random": "at random", "keyword": "by keyword"}, rare=True
            ),
            Field("stratify", "In proportion by", hint="Such as platform or month.", rare=True),
            Field("questions", "Ask only", "names", rare=True),
            PILOT,
            SEED,
            PUSH,
        ],
        then=_to_round,
    ),
    "review": Action(
        "annotate new",
        annotate.new_round,
        "Send to a round",
        [
            ROUND,
            replace(POSTS, flag="--id"),
            TEAM,
            VIA,
            PILOT,
            PUSH,
        ],
        then=_to_round,
    ),
    "gold": Action(
        "annotate gold new",
        annotate.new_gold_round,
        "Make the gold round",
        [
            ROUND,
            Field(
                "experts",
                "Experts",
                "names",
                flag="--annotators",
                required=True,
                hint="With commas between.",
            ),
            _size(annotate.gold_size),
            Field("pilot", "Take the posts of the pilot", flag="--from", rare=True),
            VIA,
            SEED,
            PUSH,
        ],
        then=_to_round,
    ),
    "phase": Action(
        "annotate qualify new",
        annotate.new_phase,
        "Make the next phase",
        [
            replace(
                TEAM, label="Candidates", hint="With commas between. Empty: as in the last phase."
            ),
            _size(lambda project: project.settings.annotation.phase_size),
            VIA,
            SEED,
            PUSH,
        ],
        then=_to_round,
    ),
    "choose": Action(
        "annotate qualify choose",
        annotate.choose_team,
        "Choose the team",
        [
            Field("top", "How many", "number", hint="Empty: as many as vote on a post."),
        ],
    ),
    "push": Action("annotate push", annotate.push_round, "Send the work out", [ROUND]),
    "serve": Action(
        "annotate serve",
        Dashboard.start_serving,
        "Start the annotators' page",
        [
            Field(
                "host",
                "Who can reach it",
                required=True,
                choices={
                    _NETWORK: "phones on the same network",
                    LOOPBACK: "this computer, or a tunnel",
                },
                default=lambda project: (
                    LOOPBACK if project.settings.annotation.web_url else _NETWORK
                ),
            ),
            Field("port", "Port", "number", hint=f"Empty: {annotate.DEFAULT_PORT}.", rare=True),
        ],
        of_site=True,
    ),
    "stop": Action("", Dashboard.stop_serving, "Stop the annotators' page", of_site=True),
    "links": Action(
        "annotate links",
        annotate.round_links,
        "Show links and QR codes",
        [
            ROUND,
            Field("annotator", "Only for", rare=True),
            Field("base", "A tunnel's address", rare=True),
            Field("revoke", "Revoke the link of", "each", rare=True),
            Field("renew", "Renew the link of", "each", rare=True),
        ],
        then=_to_round,
    ),
    "pull": Action(
        "annotate pull",
        annotate.pull_round,
        "Read the answers",
        [
            ROUND,
            _argument("files", "Filled workbooks", "files", required=False),
        ],
    ),
    "close": Action(
        "annotate close",
        annotate.close_round,
        "Close the round",
        [
            ROUND,
            Field(
                "method",
                "Decide by",
                choices={"majority": "majority", "dawid-skene": "Dawid-Skene"},
                rare=True,
            ),
        ],
        then=_to_round,
    ),
    "adjudicate": Action(
        "annotate adjudicate",
        annotate.adjudicate,
        "Send to the expert",
        [
            ROUND,
            Field("expert", "Expert's name", hint="Empty: expert."),
            Field("splits", "Also posts that are not unanimous", "check"),
            Field("unfinished", "Also posts that still lack votes", "check", rare=True),
        ],
        then=_to_round,
    ),
    "reopen": Action("annotate reopen", annotate.reopen_round, "Reopen the round", [ROUND]),
    "pilot": Action("annotate pilot", annotate.make_pilot, "Make it a pilot", [ROUND, UNDO]),
    "adopt": Action("annotate gold adopt", annotate.adopt_gold, "Make them gold", [ROUND]),
    "discard": Action(
        "annotate discard",
        annotate.discard_round,
        "Discard the round",
        [ROUND],
        dangerous=True,
        then=lambda _: "rounds",
    ),
    "exclude": Action(
        "annotate exclude",
        annotate.exclude,
        "Exclude",
        [
            PERSON,
            Field("round_name", "Round", flag="--round"),
            replace(UNDO, label="Let the votes count again"),
        ],
    ),
    "leave": Action(
        "annotate leave",
        annotate.leave,
        "Hand their posts on",
        [
            PERSON,
            Field("to", "Who takes over", "names", hint="Empty: the others."),
        ],
    ),
    "estimate": Action(
        "annotate estimate",
        workflow.estimate_shares,
        "Estimate",
        [
            Field("by", "Also by", "each", hint="Such as month, keyword or platform."),
            _download("output", "shares.xlsx", "shares.csv", flag="--output"),
        ],
    ),
    "release": Action(
        "corpus release",
        corpus.make_release,
        "Make the release",
        [VERSION],
        then=lambda made: f"release?version={made.version}",
    ),
    "audit": Action("corpus audit", corpus.audit_release, "Audit", [VERSION]),
    "export": Action(
        "corpus export",
        corpus.export_release,
        "Export",
        [
            VERSION,
            _download("out", "corpus.xlsx", "corpus.csv", "corpus.jsonl", "corpus.parquet"),
            Field("with_text", "With text that may not be shared, such as X's", "check"),
        ],
    ),
    "statement": Action(
        "corpus statement",
        corpus.answer_statement,
        "Save the answer",
        [
            Field("topic", "Topic", required=True),
            Field("answer", "Answer", "paragraphs"),
            Field("clear", "Remove the answer", "check"),
        ],
    ),
    "package": Action(
        "corpus package",
        corpus.package_release,
        "Write the package",
        [
            VERSION,
            _download("out", "corpus.zip"),
            Field("ids_only", "Without any post's text", "check", rare=True),
        ],
    ),
    "verify": Action("corpus verify", corpus.verify_release, "Verify", [VERSION]),
    "check": Action("corpus verify", _verify_file, "Verify the package", [PACKAGE]),
    "fit": Action(
        "train fit",
        train.fit,
        "Train",
        [
            _argument(
                "recipe",
                "Recipe",
                default="ngram",
                choices=_recipes,
                hint="Start with the first two: ngram takes seconds, and transfer measures best.",
            ),
            Field("release", "Release", choices=_versions),
            Field("name", "Model's name", hint="Empty: the recipe's.", rare=True),
            QUESTION,
            Field("replace", "Replace a model of that name", "check", rare=True),
        ],
        then=lambda _: "models",
    ),
    "predict": Action(
        "train predict",
        train.predict,
        "Label the file",
        [
            MODEL,
            _argument("file", "File of posts", "file"),
            _download("output", "labelled.xlsx", "labelled.csv", flag="--output"),
            SHEET,
            TEXT_COLUMN,
            Field("sort", "Likeliest harm first", "check", rare=True),
        ],
    ),
    "sentence": Action(
        "train predict",
        _label_sentence,
        "Try it",
        [
            MODEL,
            Field("text", "Sentence", flag=PIPED, required=True),
        ],
        always="- --output -",
    ),
}


def action_for(command: str) -> tuple[str, Typed] | None:
    """The name and the filled form of the action that takes a step of `status`."""
    forms = ((name, action.parse(command)) for name, action in ACTIONS.items())
    return next(((name, typed) for name, typed in forms if typed is not None), None)


def cure_for(command: str) -> tuple[str, Typed] | None:
    """As `action_for`, for a command in a message. What cannot be undone has its own screen."""
    found = None if {*command} & {*"'\""} else action_for(command)
    return found if found and not ACTIONS[found[0]].dangerous else None
