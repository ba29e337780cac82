"""Values that pass through analyze stay exact."""

import io
import json
import math
from decimal import Decimal

import pyarrow as pa
import pytest

from fastgen import ChessBoard, analyze
from tests.analysis.test_inputs import parquet
from tests.support import processes
from tests.support.tables import KINGS, START, analyzed, cells

FILLER = f'{{"fen": "{KINGS}"}}\n' * 4000  # more than a block


def json_lines(values, between=""):
    return between.join(f'{{"fen": "{START}", "x": {value}}}\n' for value in values)


@pytest.mark.parametrize("between", ["", FILLER], ids=["together", "apart"])
@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ((2**64 - 1, 1), [2**64 - 1, 1]),
        ((-1, 2**64 - 1), [Decimal(-1), Decimal(2**64 - 1)]),
        ((2**70, 1), [Decimal(2**70), Decimal(1)]),
        ((10**50, 1), [str(10**50), "1"]),
        ((2**53 + 1, 0.5), [str(2**53 + 1), "0.5"]),
        ((2**53 + 1, "NaN"), [2**53 + 1, None]),
        ((1, 1e300), [1.0, 1e300]),
        (("NaN", '"a"'), [None, "a"]),
        (("true", "NaN"), [True, None]),
        (("Infinity", "-1e999"), [math.inf, -math.inf]),
        ((f'[{{"k": {2**64 - 1}}}]', "NaN"), [[{"k": 2**64 - 1}], None]),
        (('"2020-01-01"', "null"), ["2020-01-01", None]),
    ],
)
def test_json_values(tmp_path, texts, expected, between):
    found = analyzed(tmp_path, {"a": json_lines(texts, between)})["x"].to_pylist()
    assert [(value, type(value)) for value in (found[0], found[-1])] == [(value, type(value)) for value in expected]


def test_lines_that_are_bad_rows(tmp_path):
    lines = [json_lines([0.5]), '{"fen": NaN, "x": NaN}', '{"x": 1, "x": 2}', '{"fen": "\\ud800"}', "[1]", "null"]
    table = analyzed(tmp_path, {"a": "\n".join(lines)})
    assert [error and error.split()[-1] for error in table["error"].to_pylist()] == [
        *(None, "missing", "twice", "pair"),
        *["object"] * 2,
    ]
    assert math.isnan(table["x"][1].as_py())


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_json_array(tmp_path, indent, encoding):
    rows = [{"fen": KINGS, "x": [f"é],\n{number}"]} for number in range(12_000)]
    table = analyzed(tmp_path, {"a.json": json.dumps(rows, indent=indent, ensure_ascii=False).encode(encoding)})
    assert cells(table, "fen", "x") == [tuple(row.values()) for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([START, KINGS]),
        f'// Made today\n{{"fen": "{START}"}}\n{{"fen": "{KINGS}"}}',
        "".join(json.dumps({"fen": fen}, indent=2) for fen in (START, KINGS)),
    ],
)
def test_other_json(tmp_path, text):
    assert analyzed(tmp_path, {"a": text})["fen"].to_pylist() == [START, KINGS]


def test_an_arrow_stream(tmp_path):
    table = pa.table({"fen": pa.array([START, KINGS]).dictionary_encode(), "x": [1, 2]})
    with pa.ipc.new_stream(buffer := io.BytesIO(), table.schema) as writer:
        writer.write_table(table, max_chunksize=1)
    assert cells(analyzed(tmp_path, {"a": buffer.getvalue()}), "fen", "x") == [(START, 1), (KINGS, 2)]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [(2**64 - 1, -1, [2**64 - 1, -1]), (2**64 - 1, 0.5, [str(2**64 - 1), "0.5"]), (1, 0.5, [1, 0.5])],
)
def test_numbers_from_several_files(tmp_path, first, second, expected):
    assert analyzed(tmp_path, {"a": json_lines([first]), "b": json_lines([second])})["x"].to_pylist() == expected


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_pandas_keeps_every_bit_of_a_key_beside_a_bad_row(tmp_path, suffix):
    pandas = pytest.importorskip("pandas")
    (tmp_path / "a").write_text(json_lines([2**62 + 1]) + "oops\n")
    analyze(tmp_path / "a", output := tmp_path / f"b.{suffix}")
    frame = getattr(pandas, f"read_{suffix}")(output)
    assert int(frame["key"][0]) == ChessBoard().key
    assert frame["key"].isna().tolist() == [False, True]
    assert suffix == "feather" or int(frame["x"][0]) == 2**62 + 1


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_times_that_python_cannot_hold(tmp_path, suffix):
    columns = {
        "fen": [START],
        "ns": pa.array([1], pa.timestamp("ns")),
        "whole": pa.array([10**9], pa.timestamp("ns")),
        "nested": pa.array([[{"t": 2}]], pa.list_(pa.struct({"t": pa.time64("ns")}))),
        "far": pa.array([[3_000_000]], pa.list_(pa.date32())),
    }
    (tmp_path / "a").write_bytes(parquet(columns))
    (tmp_path / "pandas.py").write_text("raise ImportError")
    program = "import sys, fastgen; fastgen.analyze(*sys.argv[1:])"
    processes.python("-c", program, tmp_path / "a", output := tmp_path / f"b.{suffix}", cwd=tmp_path)
    for text in ("1970-01-01 00:00:00.000000001", "1970-01-01 00:00:01", "00:00:00.000000002", "10183-09-21"):
        assert text in output.read_text()
