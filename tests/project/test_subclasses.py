"""A user's subclass keeps its class and attributes in a copy or a pickle."""

import copy
import pickle

import pytest

from fastgen import ChessBoard, Encoding, Environment, Game, Positions, XiangqiBoard

MAKERS = {
    ChessBoard: lambda kind: kind(),
    XiangqiBoard: lambda kind: kind(),
    Game: lambda kind: kind(ChessBoard()),
    Positions: lambda kind: kind.from_fens(["startpos"]),
    Encoding: lambda kind: kind("lc0"),
    Environment: lambda kind: kind("lc0", 2),
}
SUBCLASSES = [
    type(f"{base.__name__}With{name}", (base,), {"__module__": __name__, **body})
    for base in MAKERS
    for name, body in (("Dict", {}), ("Slots", {"__slots__": ("note",)}))
]
globals().update({kind.__name__: kind for kind in SUBCLASSES})


@pytest.mark.parametrize("kind", SUBCLASSES)
@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_attributes_are_kept(kind, duplicate):
    original = MAKERS[kind.__base__](kind)
    original.note = [1]
    other = duplicate(original)
    assert type(other) is kind
    assert other.note == [1]
    assert (other.note is original.note) == (duplicate is copy.copy)
