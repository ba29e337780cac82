"""The examples in the manual and the docstrings."""

import doctest
import re
import shlex

import pytest

from fastgen import Encoding, Environment, Positions
from fastgen.counting import perft
from fastgen.engine import search
from fastgen.records import reading, writing
from tests.support import processes

PAGES = [processes.ROOT / "README.md", *sorted((processes.ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = rf"```{language}\n(.*?)```"
    return [block for page in PAGES for block in re.findall(pattern, page.read_text("utf-8"), re.DOTALL)]


@pytest.mark.parametrize("module", [perft, search, reading, writing])
def test_docstrings(module):
    result = doctest.testmod(module)
    assert (result.failed, result.attempted > 0) == (0, True)


@pytest.mark.parametrize(
    "block",
    [
        *blocks("pycon"),
        *(f">>> from fastgen import {each.__name__}\n\n{each.__doc__}" for each in (Positions, Encoding, Environment)),
    ],
    ids=lambda block: block[:40],
)
def test_python_examples(block):
    example = doctest.DocTestParser().get_doctest(block, {}, "example", None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.parametrize(
    "example", [part for block in blocks("console") for part in block.split("$ ")[1:]], ids=lambda part: part[:40]
)
def test_command_examples(example):
    command, _, output = example.partition("\n")
    assert processes.fastgen(*shlex.split(command)[1:]).stdout.strip() == output.strip()


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"]\((?!http)([^)#]+)", page.read_text("utf-8"))]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []
