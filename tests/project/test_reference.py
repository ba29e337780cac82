"""The reference is up to date, and describes every public name."""

import inspect
import re

import griffe
import pytest
from typer.main import get_command

import fastgen
from docs import make_reference
from fastgen import jit
from fastgen.cli.app import app
from tests.support import interface

OWNERS = {name: getattr(fastgen, name) for name in fastgen.__all__}
OWNERS |= {kind.__name__: kind for kind in interface.HANDED_OUT} | {"jit": jit}
NAMES = [re.match(r"[\w.]+", line)[0] for line in interface.lines() if not line.startswith("fastgen ")]


def written():
    return {path.name: path.read_text("utf-8") for path in make_reference.FOLDER.glob("*.md")}


def listed(value, kind):
    """The names in one section of a docstring."""
    sections = griffe.Docstring(value.__doc__ or "").parse("google", warnings=False)
    return {each.name for section in sections if section.kind.value == kind for each in section.value}


def test_it_is_not_stale():
    assert written() == make_reference.pages(), "run: python docs/make_reference.py"


def test_every_public_name_has_a_docstring_and_an_entry():
    """A plain attribute or a constant cannot have a docstring, so that of its class or module lists it."""
    text, lacking = "".join(written().values()), []
    for name in NAMES:
        first, _, member = name.partition(".")
        owner = OWNERS[first]
        owners = owner.__mro__ if inspect.isclass(owner) else [owner]
        if member and any(member in listed(each, "attributes") for each in owners):
            is_described = f"- `{member}`: " in text
        else:
            value = getattr(owner, member, None) if member else owner
            headings = [f"{each.__name__}.{member}" for each in owners] if member and owner is not jit else []
            has_entry = any(
                re.search(rf"# (The class )?{heading}\n", text) for heading in headings or [member or first]
            )
            is_own = value.__doc__ != type(value).__doc__ and not (value.__doc__ or "").startswith(f"{first}(")
            is_described = has_entry and bool(value.__doc__) and is_own
        if not is_described:
            lacking.append(name)
    assert lacking == []
    assert len(NAMES) > 400


def test_docstrings_name_only_arguments_that_exist():
    strays = {}
    for name in NAMES:
        first, _, member = name.partition(".")
        value = getattr(OWNERS[first], member, None) if member else OWNERS[first]
        if callable(value) and (described := listed(value, "parameters")):
            strays[name] = described - {"**choice"} - set(inspect.signature(value).parameters)
    assert len(strays) > 20
    assert {name: found for name, found in strays.items() if found} == {}


@pytest.mark.parametrize("command", get_command(app).commands.values(), ids=lambda command: command.name)
def test_every_flag_has_help_and_no_summary_is_cut(command):
    assert [each.name for each in command.params if not each.help] == []
    assert not command.get_short_help_str(limit=65).endswith("...")
