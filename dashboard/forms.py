"""An action is declared once. Its form, its call to the library and its command follow."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Literal

from ..core import InputError, Project
from ..core.errors import shell_line
from ..core.files import WINDOWS_DEVICE

Typed = dict[str, list[str]]  # by field, what a form holds
Choices = Callable[[Project], Mapping[str, str] | Sequence[str]]
ARGUMENT, NO_FLAG, PIPED = "ARGUMENT", "NO_FLAG", "PIPED"
# A folder for downloads, which no dropped file can be named, or take the place of.
MADE = ".made"
_COMMAND_OR_FLAG = re.compile(r"`[^`]*`|(?<!\S)--[a-z][a-z-]*")
# What stands in `status`'s commands for something that only the user knows.
_PLACEHOLDER = re.compile(r"FILE|NAME|LINK|OUT\.csv|A,B,C(,D)?|EXPERT,EXPERT")


@dataclass(frozen=True)
class Field:
    """A parameter of a library function, which is also a form's field and a command's option.

    `flag` is by default the name's. A field that is `rare` stands under "More options".
    `blank` words the choice of nothing. In the command, a document is a file `saved_as` this.

    | kind | holds | the function gets |
    |---|---|---|
    | text, paragraphs, document | a line, a few lines, a file's text | a string |
    | column, sheet | one of a dropped file's | a string |
    | number, check | digits, a tick | an int, True |
    | either | one of two flags, which are its `choices` | whether that is its own flag |
    | names, each | names with commas between, one value or more | a list |
    | pair, condition | an old name and a new one, `label=hate,offensive` | a dict |
    | where | `month=2025-03`, once or more | a dict |
    | file, files, download | what is dropped in, the name of what is made | paths |
    """

    name: str
    label: str
    kind: Literal[
        "text", "column", "document", "number", "check", "names", "each", "pair", "condition",
        "either", "file", "files", "download", "sheet", "where", "paragraphs",
    ] = "text"  # fmt: skip
    _: KW_ONLY
    flag: str = ""
    required: bool = False
    default: str | Callable[[Project], str] = ""
    hint: str | Callable[[Project], str] = ""
    blank: str = "–"
    choices: Mapping[str, str] | Choices | None = None
    rare: bool = False
    saved_as: str = "edited.md"

    @property
    def option(self) -> str:
        return self.flag or f"--{self.name.replace('_', '-')}"

    @property
    def is_upload(self) -> bool:
        return self.kind in ("file", "files")

    def choices_in(self, project: Project) -> Mapping[str, str]:
        """Each value that can be chosen, with its wording."""
        given = self.choices(project) if callable(self.choices) else self.choices or {}
        return given if isinstance(given, Mapping) else {value: value for value in given}

    def hint_in(self, project: Project) -> str:
        return self.hint(project) if callable(self.hint) else self.hint

    def value(self, typed: Sequence[str], folder: Path) -> Any:
        """What the function gets. Files lie in `folder`."""
        first = typed[0]
        match self.kind:
            case "number":
                if not re.fullmatch(r"\d{1,9}", first):
                    raise InputError(f"{self.label} must be a whole number, and not {first!r}.")
                return int(first)
            case "check":
                return True
            case "either":
                return first == self.option
            case "names":
                return _names(first)
            case "each":
                return [*typed]
            case "pair":
                if len(typed) != 2:
                    raise InputError(f"{self.label} needs both an old name and a new one.")
                return {first: typed[1]}
            case "condition":
                question, _, answers = first.partition("=")
                return {question.strip(): _names(answers)}
            case "where":
                return {name: value for name, _, value in (pair.partition("=") for pair in typed)}
            case "file":
                return folder / file_name(first)
            case "download":
                return folder / MADE / file_name(first)
            case "files":
                return [folder / file_name(name) for name in typed]
            case _:
                return first

    def words(self, typed: Sequence[str]) -> list[str]:
        """What the command gets."""
        match self.kind:
            case "check":
                return [self.option]
            case "either":
                return [typed[0]]
            case "names":
                values = [",".join(_names(typed[0]))]
            case "pair":
                values = ["=".join(typed)]
            case "document":
                values = [self.saved_as]
            case _:
                values = [*typed]
        if self.flag == ARGUMENT:
            return values
        return [word for value in values for word in (self.option, value)]


@dataclass(frozen=True)
class Action:
    """A `command`, with the library's `function` that it calls, and a `button`'s wording.

    The function gets the project or, if it is `of_site`, the site. `always` are words that the
    command needs, and `then` gives the screen that follows, from the function's result.
    """

    command: str
    function: Callable[..., Any]
    button: str
    fields: Sequence[Field] = ()
    _: KW_ONLY
    always: str = ""
    then: Callable[[Any], str] | None = None
    of_site: bool = False
    dangerous: bool = False

    @property
    def keeps_files(self) -> bool:
        """Whether dropped files outlast a failure, so that their columns can be chosen."""
        return any(field.kind == "column" for field in self.fields)

    def read(self, given: Callable[[str], Iterable[str]]) -> Typed:
        """Each field's values that are not blank. A document keeps its spaces."""
        typed = {
            field.name: [
                value if field.kind == "document" else value.strip()
                for value in given(field.name)
                if value.strip()
            ]
            for field in self.fields
        }
        return {name: values for name, values in typed.items() if values}

    def defaults(self, project: Project) -> Typed:
        given = ((field.name, field.default) for field in self.fields if field.default)
        return {name: [value(project) if callable(value) else value] for name, value in given}

    def arguments(self, typed: Typed, folder: Path) -> dict[str, Any]:
        if missing := [
            field for field in self.fields if field.required and field.name not in typed
        ]:
            raise InputError(f"“{missing[0].label}” is empty: fill it in.")
        given = (field for field in self.fields if field.name in typed)
        return {field.name: field.value(typed[field.name], folder) for field in given}

    def downloads(self, typed: Typed) -> list[str]:
        made = (field.name for field in self.fields if field.kind == "download")
        return [file_name(name) for key in made for name in typed.get(key, ())]

    def command_line(self, typed: Typed) -> str:
        """The command that does the same. What is still to be filled in stands in capitals."""
        pipe, arguments, options = "", [], []
        for field in self.fields:
            blank = [field.name.upper()] if field.required else []
            if field.flag == NO_FLAG or not (values := typed.get(field.name) or blank):
                continue
            if field.flag == PIPED:
                pipe = f"{shell_line(['echo', *values])} | "
            else:
                (arguments if field.flag == ARGUMENT else options).extend(field.words(values))
        always = self.always.split()
        words = [*arguments, *always, *options]
        if any(word.startswith("-") for word in arguments):
            words = [*always, *options, "--", *arguments]
        return self.command and pipe + shell_line(["saring", *self.command.split(), *words])

    def in_own_words(self, message: str) -> str:
        """A message of the library's, with this form's labels for flags that are in no command."""
        labels = {field.option: field.label for field in self.fields}
        message = message.replace("--where author=NAME", "their name under “Author”")
        for field in self.fields:
            if field.kind == "either" and isinstance(field.choices, Mapping):
                labels |= field.choices
        return _COMMAND_OR_FLAG.sub(
            lambda match: f"“{labels[match[0]]}”" if match[0] in labels else match[0], message
        )

    def parse(self, command: str) -> Typed | None:
        """The form that a step of `status` stands for, if it is this action's."""
        if not self.command or not f"{command} ".startswith(f"saring {self.command} "):
            return None
        words, typed = iter(command.split()[1 + len(self.command.split()) :]), {}
        arguments = (field for field in self.fields if field.flag == ARGUMENT)
        options = {field.option: field for field in self.fields}
        for word in words:
            if word.startswith("-"):
                field = options.get(word)
                value = "on" if field and field.kind == "check" else next(words, "")
            else:
                field, value = next(arguments, None), word
            if field is None:
                return None
            # An empty list opens the field, even if it is a rare one.
            typed[field.name] = [] if _PLACEHOLDER.fullmatch(value) else [value]
        return typed


def file_name(given: str) -> str:
    """A name that stays in its folder on every system. It keeps its letters, and its ending."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", given)[-1]).strip(". ")
    name = name.encode(errors="replace")[-200:].decode(errors="ignore")
    return f"_{name}" if not name or WINDOWS_DEVICE.fullmatch(name) else name


def _names(listed: str) -> list[str]:
    return [name.strip() for name in listed.split(",") if name.strip()]
