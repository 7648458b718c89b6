"""Write the manual's pages of commands, settings and Python from the program itself.

python scripts/write_reference.py
"""

import dataclasses
import inspect
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from typer.main import get_command

from saring.cli import app
from saring.core.settings import Settings, settings_text

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- Generated. Change the program, and run `make reference`. -->"

# The Python API: by package, each function with the command that it serves, if any.
API = {
    "core": {"init_project": "init", "open_project": None},
    "collect": {
        "import_posts": "collect import",
        "change_keywords": "collect keywords",
        "list_imports": "collect imports",
        "undo_import": "collect undo",
        "filter_posts": "collect filter",
        "doubtful_rejects": "collect rejects",
        "restore_posts": "collect restore",
        "export_posts": "collect export",
        "plan_lookup": "collect lookup",
        "look_up": "collect lookup",
        "malay_scores": None,
    },
    "collect.youtube": {"collect_youtube": "collect youtube"},
    "collect.x": {
        "count_x": "collect count",
        "search_x": "collect search",
        "stream_x": "collect stream",
    },
    "annotate": {
        "new_round": "annotate new",
        "push_round": "annotate push",
        "pull_round": "annotate pull",
        "import_votes": "annotate import",
        "close_round": "annotate close",
        "adjudicate": "annotate adjudicate",
        "import_rulings": "annotate adjudicate",
        "reopen_round": "annotate reopen",
        "make_pilot": "annotate pilot",
        "discard_round": "annotate discard",
        "leave": "annotate leave",
        "exclude": "annotate exclude",
        "relabel": "annotate relabel",
        "export_votes": "annotate export",
        "export_model_votes": "annotate export",
        "agreement": "annotate agreement",
        "agreement_on": "annotate agreement",
        "read_vote_file": "annotate agreement",
        "measure_agreement": "annotate agreement",
        "current_votes": "annotate aggregate",
        "aggregate": "annotate aggregate",
        "write_report": "annotate report",
        "ask_model": "annotate model",
        "seat_detector": "annotate model",
        "alt_test": "annotate alt-test",
        "add_question": "annotate question add",
        "add_options": "annotate question extend",
        "save_guideline": "annotate guideline set",
        "add_example": "annotate guideline example",
        "list_consent": "annotate consent list",
        "consent_text": "annotate consent show",
        "save_consent": "annotate consent set",
        "import_consent": "annotate consent import",
        "save_background": "annotate background set",
        "withdraw_background": "annotate background withdraw",
        "set_team": "annotate team",
        "new_gold_round": "annotate gold new",
        "import_gold": "annotate gold import",
        "adopt_gold": "annotate gold adopt",
        "list_gold": "annotate gold list",
        "new_phase": "annotate qualify new",
        "rank_candidates": "annotate qualify rank",
        "choose_team": "annotate qualify choose",
        "start_server": "annotate server start",
        "stop_server": "annotate server stop",
        "server_status": "annotate server status",
        "serve": "annotate serve",
        "round_links": "annotate links",
    },
    "corpus": {
        "import_corpus": "corpus import",
        "fetch_corpus": "corpus fetch",
        "make_release": "corpus release",
        "data_statement": "corpus statement",
        "answer_statement": "corpus statement",
        "list_releases": "corpus list",
        "diff_releases": "corpus diff",
        "verify_release": "corpus verify",
        "verify_package": "corpus verify",
        "audit_release": "corpus audit",
        "write_findings": "corpus audit",
        "export_release": "corpus export",
        "package_release": "corpus package",
        "publish_release": "corpus publish",
    },
    "train": {
        "fit": "train fit",
        "ensemble": "train ensemble",
        "adapt": "train adapt",
        "distil": "train distil",
        "import_model": "train import",
        "export": "train export",
        "list_recipes": "train recipes",
        "load_recipe": "train recipes",
        "list_models": "train models",
        "predict": "train predict",
        "serve": "train serve",
        "load_model": None,
    },
    "train.experiments": {
        "compare": "train compare",
        "augment": "train augment",
        "sweep": "train sweep",
        "evaluate": "train evaluate",
        "benchmark": "train benchmark",
        "write_scores": "train evaluate",
    },
    "workflow": {
        "status": "status",
        "report_project": "report",
        "demo": "demo",
        "backup": "backup",
        "restore": "restore",
        "find_posts": "collect find",
        "count_words": "collect words",
        "estimate_shares": "annotate estimate",
        "plan_forgetting": "corpus forget",
        "forget": "corpus forget",
    },
    "dashboard": {"serve": "open"},
}
# These are no results, and their fields are not promised.
OPAQUE = {"Project", "Model", "Recipe"}
_SHARED_BY = 3  # commands, for an option to be described once


def walk(command: Any, name: str = "saring") -> Iterator[tuple[str, Any]]:
    """Every group and command, under the words that are typed for it."""
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from walk(child, f"{name} {word}")


def _typed(parameter: Any) -> str:
    value = parameter.metavar or "|".join(getattr(parameter.type, "choices", ()))
    if parameter.param_type_name == "argument":
        typed = value or parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
        return typed if parameter.required else f"[{typed}]"
    flag = parameter.opts[0]
    if parameter.is_flag:
        return flag
    kinds = {"path": "FILE", "int": "N", "float": "NUMBER", "float range": "NUMBER"}
    return f"{flag} {value or kinds.get(parameter.type.name, flag.lstrip('-').upper())}"


def _entry(parameter: Any) -> str:
    entry = f"- `{_typed(parameter)}`: {parameter.help}"
    if parameter.default not in (None, "") and parameter.default is not False:
        entry += f" Default: {parameter.default}."
    return entry


def _parameters(command: Any) -> list[Any]:
    return [parameter for parameter in command.params if "--json" not in parameter.opts]


def _shared_entries(commands: list[Any]) -> dict[str, str]:
    """By option or argument, the description that most commands give it, if enough of them do."""
    uses = Counter(
        (_typed(parameter), _entry(parameter))
        for command in commands
        for parameter in _parameters(command)
    )
    return {
        typed: entry for (typed, entry), count in uses.most_common()[::-1] if count >= _SHARED_BY
    }


def _command_section(name: str, command: Any, shared: dict[str, str]) -> Iterator[str]:
    parameters = _parameters(command)
    needed = [
        parameter
        for parameter in parameters
        if parameter.required or parameter.param_type_name == "argument"
    ]
    usage = " ".join([name.removeprefix("saring "), *map(_typed, needed)])
    yield f"{'###' if name.count(' ') > 1 else '##'} {usage}"
    common = [parameter for parameter in parameters if _entry(parameter) in shared.values()]
    flags = [f"`{parameter.opts[0]}`" for parameter in common if parameter not in needed]
    yield f"{command.help} Takes {', '.join(flags)}." if flags else command.help
    yield "\n".join(_entry(parameter) for parameter in parameters if parameter not in common)


def _commands_page() -> Iterator[str]:
    (_, root), *commands = walk(get_command(app))
    shared = _shared_entries([command for _, command in commands])
    yield "# Commands"
    yield "Every command takes `--help` and `--json`. These options go before the command:"
    yield "\n".join(map(_entry, _parameters(root)))
    yield "These mean the same wherever a command takes them without a description of its own:"
    yield "\n".join(sorted(shared.values()))
    for name, command in commands:
        yield from _command_section(name, command, shared)


def _settings_page() -> Iterator[str]:
    yield "# Settings"
    yield "`saring init` writes these defaults to the project's `saring.toml`. Edit it by hand."
    yield f"```toml\n{settings_text(Settings())}```"


def _summary(function: Any) -> str:
    """The first paragraph of its docstring."""
    return " ".join((inspect.getdoc(function) or "").partition("\n\n")[0].split())


def results_in(returned: Any) -> Iterator[Any]:
    if dataclasses.is_dataclass(returned):
        yield returned
    for member in get_args(returned):
        yield from results_in(member)


def _signature(function: Any) -> str:
    """Without the types, which `help` shows, and without a default callback's address."""
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = ... if inspect.isfunction(parameter.default) else parameter.default
        parameters.append(parameter.replace(annotation=parameter.empty, default=default))
    return str(inspect.Signature(parameters)).replace("=Ellipsis", "=...")


def _returned(annotation: Any) -> str:
    names = " or ".join(f"`{result.__name__}`" for result in results_in(annotation))
    if names and issubclass(get_origin(annotation) or object, list):
        names = f"list of {names}"
    return f" → {names}" if names else ""


def _package_section(package: str, commands: dict[str, str | None]) -> Iterator[str]:
    module, functions, results = import_module(f"saring.{package}"), [], {}
    for name, command in commands.items():
        function = getattr(module, name)
        annotation = get_type_hints(function)["return"]
        results |= {result.__name__: result for result in results_in(annotation)}
        entry = f"`{name}{_signature(function)}`{_returned(annotation)}"
        if not command or [*commands.values()].count(command) > 1:
            entry += f". {_summary(function)}"
        functions.append(f"- **{command}**: {entry}" if command else f"- {entry}")
    yield f"## saring.{package}"
    yield "\n".join(functions)
    rows = [
        f"| `{name}` | {', '.join(field.name for field in dataclasses.fields(result))} |"
        for name, result in results.items()
        if name not in OPAQUE
    ]
    if rows:
        yield "\n".join(["| Result | Fields |", "|---|---|", *rows])


def _python_page() -> Iterator[str]:
    yield "# Python API"
    yield (
        "Only these functions, the fields of their results, and what "
        "[the example](projects.md#python) shows are public. Any other name, even one in a "
        "package's `__all__`, is for Saring's own use and may change. Each function does what its "
        "[command](commands.md) does, and `help` on it or on its result tells more. "
        "`annotate question list` shows `project.settings.all_questions`."
    )
    for package, commands in API.items():
        yield from _package_section(package, commands)


def pages() -> dict[str, str]:
    parts = {"commands": _commands_page(), "settings": _settings_page(), "python": _python_page()}
    return {
        f"{name}.md": "\n\n".join([*filter(None, paragraphs), NOTICE]) + "\n"
        for name, paragraphs in parts.items()
    }


if __name__ == "__main__":
    for file, text in pages().items():
        (FOLDER / file).write_text(text, encoding="utf-8", newline="\n")
