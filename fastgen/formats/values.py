"""Keeping a column's values exact: among files, on the way to Python, and on the way to pandas."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from fastgen.spec.errors import FastgenError, quote

EXACT_IN_FLOAT = 1 << 53
WIDE_INTEGER = pa.decimal128(38, 0)
NULLABLE_IN_PANDAS = {pa.uint64(): "UInt64", pa.int64(): "Int64"}


def common_type(name: str, first: Any, second: Any) -> Any:
    """Text, where files disagree."""
    if first != second and pa.uint64() in (first, second):
        if pa.types.is_signed_integer(first) or pa.types.is_signed_integer(second):
            return WIDE_INTEGER
        if pa.types.is_floating(first) or pa.types.is_floating(second):
            return pa.string()
    try:
        schemas = [pa.schema([(name, kind)]) for kind in (first, second)]
        return pa.unify_schemas(schemas, promote_options="permissive")[0].type
    except pa.ArrowException:
        if first.num_fields or second.num_fields:
            raise FastgenError(f"the column {quote(name)} is {first} in one file and {second} in another") from None
        return pa.string()


def with_leaves(kind: Any, changed: Callable[[Any], Any]) -> Any:
    """The type, with each of its innermost types changed."""
    if pa.types.is_struct(kind):
        return pa.struct([part.with_type(with_leaves(part.type, changed)) for part in kind])
    if pa.types.is_map(kind):
        return pa.map_(with_leaves(kind.key_type, changed), with_leaves(kind.item_type, changed))
    if kind.num_fields == 1 and (inner := with_leaves(kind.field(0).type, changed)) != kind.field(0).type:
        return pa.large_list(inner)
    return kind if kind.num_fields else changed(kind)


def _in_microseconds(kind: Any) -> Any:
    if getattr(kind, "unit", None) != "ns":
        return kind
    return pa.timestamp("us", kind.tz) if pa.types.is_timestamp(kind) else getattr(pa, str(kind).split("[")[0])("us")


def python_values(column: Any) -> list[Any]:
    """Times that Python cannot hold, for their nanoseconds or their year, come as text."""
    try:
        return column.cast(with_leaves(column.type, _in_microseconds)).to_pylist()
    except (ValueError, OverflowError):
        as_text = with_leaves(column.type, lambda kind: pa.string() if pa.types.is_temporal(kind) else kind)
        return column.cast(as_text).to_pylist()


def python_rows(table: Any) -> list[dict[str, Any]]:
    names, columns = table.column_names, map(python_values, table.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def whole_in_pandas(schema: Any, names: Iterable[str]) -> Any:
    """The schema, with a note for pandas, which would make floats of these 64-bit integers if one were null."""
    kinds = {name: NULLABLE_IN_PANDAS[schema.field(name).type] for name in names}
    columns = [
        {"name": name, "field_name": name, "pandas_type": kind.lower(), "numpy_type": kind, "metadata": None}
        for name, kind in kinds.items()
    ]
    note = {"index_columns": [], "column_indexes": [], "columns": columns}
    return schema.with_metadata({"pandas": json.dumps(note)}) if columns else schema


def with_whole_keys(schema: Any) -> Any:
    """The schema with a note for pandas on every 64-bit integer but the game's number, in case one is null."""
    return whole_in_pandas(
        schema, [each.name for each in schema if each.type in NULLABLE_IN_PANDAS and each.name != "game_number"]
    )
