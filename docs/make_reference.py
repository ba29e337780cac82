"""Write `docs/reference/` from the docstrings and the commands: python docs/make_reference.py

griffe reads the source and parses the docstrings, and typer describes the commands. This file only lays them out, as
Markdown that is also easy to read unrendered.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import griffe
from typer.main import get_command

import fastgen
from fastgen.cli.app import app

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Made by docs/make_reference.py. To change it, edit the docstrings and run that. -->"
WIDTH = 120
griffe.stdlib_decorators["fastgen.spec.lazy.cached_property"] = griffe.stdlib_decorators["functools.cached_property"]
TYPE_NAMES = {
    "Flags": "NDArray[np.bool_]",
    "Integers": "NDArray[np.int64]",
    "Words": "NDArray[np.uint64]",
    "Labels": "tuple[str | None, ...]",
    "Table": "NDArray[np.int16]",
}

# Each page's title, its page in the manual, and its names. A dotted one is a class that calls return, and that is not
# exported.
PAGES = {
    "boards": ("Boards", "boards", "Board ChessBoard XiangqiBoard Move Outcome Piece PieceType Side SquareSet"),
    "perft": (
        "Perft and checking an engine",
        "perft",
        "perft divide perft_stats perft_estimate verify checking.verifying.Mismatch diff checking.diff.Difference",
    ),
    "games": ("Game files", "games", "read_games write_games Game"),
    "bulk": (
        "Bulk analysis and books",
        "bulk",
        "Positions analyze Summary scan analysis.scanning.Scan analysis.scanning.Batch Book books.book.BookEntry",
    ),
    "engines": ("Engines", "engines", "serve engine.thinking.Limits search SearchResult"),
    "selfplay": ("Self-play", "selfplay", "Environment Step Encoding"),
    "errors": (
        "Errors",
        None,
        "FastgenError ArgumentError FenError PositionError InvalidMoveError IllegalMoveError AmbiguousMoveError "
        "EmptyStackError GameFileError CutOffError MissingInputWarning",
    ),
}

EXIT_STATUSES = """
    Results go to standard output. Rates, progress and messages go to standard error.

    | Exit status | Meaning |
    | --- | --- |
    | 0 | done |
    | 1 | `verify` or `diff` found a difference |
    | 2 | bad usage or input, or an engine that failed |
    | 3 | the result is written, but [input is missing](../games.md#missing-input) from it |
    | 70 | a fault in fastgen, with a traceback |
    | 130, 143 | interrupted, terminated |
    | 141 | standard output was closed early, as by `head` |
"""


@cache
def package() -> Any:
    return griffe.load("fastgen", search_paths=[Path(fastgen.__file__).parent.parent])


def resolved(item: Any) -> Any:
    return item.final_target if item.is_alias else item


def wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)


def bullet(name: object, text: str) -> str:
    return wrapped(f"- `{name}`: {text}", "  ")


def prose(item: Any) -> Iterator[str]:
    """The paragraphs of a docstring."""
    # Apart from its object, since griffe cannot look up a constant that is assigned by unpacking.
    for section in griffe.Docstring(item.docstring.value if item.docstring else "").parse("google", warnings=False):
        if section.kind.value == "text":
            yield re.sub(r"^>>> .*(?:\n.+)*", lambda example: f"```pycon\n{example[0]}\n```", section.value, flags=re.M)
        else:
            yield f"{section.kind.value.capitalize()}:"
            yield "\n".join(bullet(getattr(each, "name", each.annotation), each.description) for each in section.value)


def type_name(annotation: Any, owner: str) -> str:
    """Without the package's internal aliases."""
    names = TYPE_NAMES | {"Self": owner}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), str(annotation))


def signature(name: str, function: Any, owner: str = "") -> str:
    words = []
    for parameter in function.parameters:
        if parameter.kind is griffe.ParameterKind.keyword_only and "*" not in words:
            words.append("*")
        if parameter.kind is griffe.ParameterKind.var_keyword:
            words.append(f"**{parameter.name}")
        elif parameter.name not in ("self", "cls"):
            default = value_of(function, parameter.default)
            words.append(parameter.name if default is None else f"{parameter.name}={default}")
    returns = "" if str(function.returns) == "None" else f" -> {type_name(function.returns, owner)}"
    return wrapped(f"`{name}({', '.join(words)}){returns}`")


def value_of(function: Any, default: Any) -> Any:
    """A reader wants a default's value, not the internal name for it."""
    if isinstance(default, griffe.ExprName):
        return repr(getattr(import_module(function.module.path), default.name))
    return default


def own_members(kind: Any) -> dict[str, Any]:
    """Without those that the page has already listed for a public base class."""
    listed = {name for base in kind.mro() if base.name in fastgen.__all__ for name in base.all_members}
    members = {name: resolved(member) for name, member in kind.all_members.items() if not name.startswith("_")}
    return {name: member for name, member in sorted(members.items()) if name not in listed or name in kind.members}


def describe_class(kind: Any, is_exported: bool) -> Iterator[str]:
    constructor = kind.members.get("__init__")
    if is_exported and constructor and not any(each.name == "arguments" for each in constructor.parameters):
        yield signature(f"fastgen.{kind.name}", constructor)
    yield from prose(kind)
    for name, member in own_members(kind).items():
        if member.docstring:  # the class's own docstring lists its plain attributes
            yield f"### {kind.name}.{name}"
            if member.is_function:
                is_static = member.labels & {"classmethod", "staticmethod"}
                yield signature(f"{kind.name}.{name}" if is_static else name, member, kind.name)
            yield from (
                prose(member)
                if member.is_function
                else [f"Property of type `{type_name(member.annotation, kind.name)}`.", member.docstring.value]
            )


def heading(item: Any) -> str:
    """Anchors have no capitals, so that of the class `Scan` would be the function's too."""
    return f"The class {item.name}" if item.is_class and item.name.lower() in fastgen.__all__ else item.name


def describe(name: str, item: Any, prefix: str = "fastgen") -> Iterator[str]:
    yield f"## {heading(item)}"
    if item.is_class:
        yield from describe_class(item, "." not in name)
    else:
        yield signature(f"{prefix}.{name}", item)
        yield from prose(item)


def topic_page(title: str, manual: str | None, names: str) -> Iterator[str]:
    items = {name: resolved(package()[name]) for name in names.split()}
    yield f"# {title}"
    yield wrapped(", ".join(f"[{item.name}](#{heading(item).lower().replace(' ', '-')})" for item in items.values()))
    if manual:
        yield f"[The manual](../{manual}.md) introduces these."
    for name, item in items.items():
        yield from describe(name, item)


def jit_page() -> Iterator[str]:
    jit, vocabulary = package()["jit"], package()["kernels.vocabulary"]
    yield "# fastgen.jit"
    yield from prose(jit)
    for name in filter(str.islower, map(str, jit.exports)):
        yield from describe(name, resolved(jit[name]) if name == "kernel" else vocabulary[name], "jit")


def commands_page() -> Iterator[str]:
    commands = get_command(app).commands
    yield "# Commands"
    yield wrapped(", ".join(f"[{name}](#fastgen-{name})" for name in commands))
    yield textwrap.dedent(EXIT_STATUSES).strip()
    for name, command in commands.items():
        spellings = {each: " ".join([*flags_of(each), *filter(None, [each.metavar])]) for each in command.params}
        short = {each: re.sub(r", \S+", "", text) for each, text in spellings.items() if is_in_usage(each)}
        needed = [text if each.required else f"[{text}]" for each, text in short.items()]
        yield f"## fastgen {name}"
        yield f"`{' '.join(['fastgen', name, *needed, '[OPTIONS]'])}`"
        yield command.help.strip()
        yield "\n".join(bullet(text, each.help) for each, text in spellings.items())


def flags_of(parameter: Any) -> list[str]:
    return [", ".join(sorted(parameter.opts, key=len))] if parameter.param_type_name == "option" else []


def is_in_usage(parameter: Any) -> bool:
    return parameter.required or parameter.param_type_name == "argument"


def pages() -> dict[str, str]:
    """The text of each file, by its name."""
    paragraphs: dict[str, Iterable[str]] = {name: topic_page(*page) for name, page in PAGES.items()}
    paragraphs |= {"jit": jit_page(), "commands": commands_page()}
    return {f"{name}.md": "\n\n".join([NOTICE, *page]) + "\n" for name, page in paragraphs.items()}


if __name__ == "__main__":
    for file, text in pages().items():
        (FOLDER / file).write_text(text, "utf-8")
