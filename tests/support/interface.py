"""The public interface, a line for each name or flag. Run as a program, it prints `tests/data/interface.txt`."""

import enum
import inspect
from types import MethodDescriptorType

from typer.main import get_command

import fastgen
from fastgen import jit
from fastgen.analysis.scanning import Batch, Scan
from fastgen.books.book import BookEntry
from fastgen.checking.diff import Difference
from fastgen.checking.verifying import Mismatch
from fastgen.cli.app import app
from fastgen.engine.thinking import Limits

# Calls hand these to users, so their members are public, though their constructors are not.
HANDED_OUT = Batch, BookEntry, Difference, Limits, Mismatch, Scan


def arguments(function):
    signature = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in signature.parameters.values() if each.name != "self"]
    return str(inspect.Signature(bare))


def members(kind):
    names = set(getattr(kind, "_fields", ()))
    for base in kind.__mro__:
        if base.__module__.startswith("fastgen"):
            names |= {*vars(base), *inspect.get_annotations(base)}
    return sorted(name for name in names if not name.startswith("_"))


def described(name, value):
    if isinstance(value, enum.Enum) or type(value) is int:
        return f"{name} = {int(value)}"
    is_function = inspect.isfunction(value) or inspect.ismethod(value) or isinstance(value, MethodDescriptorType)
    return name + arguments(value) if is_function else name


def lines():
    for name in fastgen.__all__:
        value = getattr(fastgen, name)
        if not inspect.isclass(value):
            yield described(name, value)
            continue
        if issubclass(value, Exception):
            yield f"{name} < {', '.join(base.__name__ for base in value.__bases__)}"
        elif issubclass(value, enum.Enum):
            yield from (described(f"{name}.{member}", each) for member, each in value.__members__.items())
            continue
        else:
            yield described(name, value.__init__)
        yield from (described(f"{name}.{member}", getattr(value, member, None)) for member in members(value))
    for kind in HANDED_OUT:
        yield from (f"{kind.__name__}.{member}" for member in members(kind))
    for name in jit.__all__:
        yield described(f"jit.{name}", inspect.unwrap(getattr(jit, name)))
    for name, command in get_command(app).commands.items():
        yield f"fastgen {name}"
        yield from (f"fastgen {name} {flag}" for each in command.params for flag in each.opts + each.secondary_opts)


if __name__ == "__main__":
    print(*lines(), sep="\n")
