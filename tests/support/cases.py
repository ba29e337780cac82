import json
from pathlib import Path

import pytest


def cases(kind):
    """Parameters `game, case` for the cases of one kind in tests/data."""
    found = []
    for game in ("chess", "xiangqi"):
        lines = (Path(__file__).parent.parent / "data" / f"{game}_cases.jsonl").read_text("utf-8").splitlines()
        found += [
            pytest.param(game, case, id=f"{game}-{case['id']}")
            for case in map(json.loads, lines)
            if case["kind"] == kind
        ]
    return found
