"""Putting a FEN together, where a file keeps some of its fields elsewhere: in EPD's operations, or in other columns."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fastgen.formats.values import python_values
from fastgen.spec.errors import FastgenError, quote
from fastgen.spec.records import FEN_DASH, FEN_SPACE

_IN_FIELD = f"[^{FEN_SPACE[1:]}"
_SIDE, _CASTLING, _PASSANT = "[wbrWBR]", f"(?:[KQkqA-Ha-h]+|{FEN_DASH})", f"(?:[a-hA-H][36]|{FEN_DASH})"
_CLOCK, _GAP = "[0-9]+", f"{FEN_SPACE}+"
_PLACEMENT = r"\s*(?:[0-9A-Za-z]{1,9}/){7,9}[0-9A-Za-z]{1,9}(?:\[\])?"
_RIGHTS = f"{_GAP}{_CASTLING}(?:{_GAP}{_PASSANT})?"
FEN_START = re.compile(rf"{_PLACEMENT}|\s*startpos\b")
_AFTER_PLACEMENT = f"(?:{_GAP}{_SIDE}(?:{_RIGHTS})?(?:{_GAP}{_CLOCK}){{0,2}})?"
WHOLE_FEN = re.compile(f"(?:{_PLACEMENT}{_AFTER_PLACEMENT}|startpos){FEN_SPACE}*")

# A line of EPD. Anything may follow a FEN that has all its fields, the clocks aside.
_BOARD, _MARK = f"[^;{FEN_SPACE[1:]}+", r"""[;,|\["({#]"""
_COMPLETE = (
    f"{_BOARD}{_GAP}{_SIDE}(?:{_GAP}{_CASTLING}{_GAP}{_PASSANT}(?:{_GAP}{_CLOCK}){{0,2}}"
    f"|(?:{_GAP}{_CASTLING})?(?:{_GAP}{_CLOCK}){{2}})"
    f"|(?:[0-9A-Za-z]+/){{9}}[0-9A-Za-z]+{_GAP}{_SIDE}"  # xiangqi has no rights
)
_EPD = rf"^(?P<fen>{_COMPLETE})(?P<rest>(?:{FEN_SPACE}|{_MARK}).*|)$"
# What follows a shorter one must be no field that is misspelt.
_OPCODE = f"(?:ac[dns]|[abdps]m|[cv][0-9]|ce|eco|fmvn|hmvc|id|moves|nic|noop|pv|D[0-9]+)(?:(?:;|{_GAP}).*|)"
_SHORT_EPD = (
    f"^(?P<fen>{_BOARD}(?:{_GAP}{_SIDE}(?:{_GAP}{_CASTLING})??)??)"
    rf"(?P<rest>{_GAP}{_OPCODE}|{FEN_SPACE}*{_MARK}.*|{_GAP}(?:1-0|0-1|1/2-1/2|-?[0-9]+\.[0-9]+).*|)$"
)
_STRAY_FIELD = rf"""^[\s;,|"]+(?:{_SIDE}|(?i:white|black|red)|[KQkq]+|[a-h][36])(?:[\s;,|"]|$)"""


class _Field(NamedTuple):
    names: str  # of its column, in lower case and with letters and digits only
    shape: str  # of its cells, where a column has no such name
    default: str


_FIELDS = {
    "side": _Field("turn|side|stm|(side|white|red)?tomove|active|(active)?colou?r", _SIDE, "w"),
    "castling": _Field("castl(ing|e)(rights?|availability)?", _CASTLING, "-"),
    "passant": _Field("(ep|(en)?passant)(target)?(sq|square)?", _PASSANT, "-"),
    "halfmove": _Field("halfmoves?(clock)?|hmvc|rule50", _CLOCK, "0"),
    "fullmove": _Field("fullmoves?(number|counter)?|fmvn", _CLOCK, "1"),
}
_WORD, _NUMBERLESS = f"{_IN_FIELD}+", f"[^0-9{FEN_SPACE[1:]}{_IN_FIELD}*"
# As the kernels read it: a number where castling or en passant would stand is a clock.
_PARTS = (
    f"^{FEN_SPACE}*(?P<placement>{_IN_FIELD}*/{_WORD})(?:{_GAP}(?P<side>{_WORD})"
    f"(?:{_GAP}(?P<castling>{_NUMBERLESS})(?:{_GAP}(?P<passant>{_NUMBERLESS}))?)?"
    f"(?:{_GAP}(?P<halfmove>{_WORD})(?:{_GAP}(?P<fullmove>{_WORD}))?)?)?{FEN_SPACE}*$"
)
_SIDES = {"white": "w", "red": "w", "black": "b", "true": "w", "false": "b", "红": "w", "紅": "w", "黑": "b"}
_UNREADABLE = "?"  # the kernel then names the field


def any_lacks_fields(fens: Any) -> bool:
    """Whether any of the FENs lacks a field. It may err towards yes."""
    spaces = pc.count_substring(pc.ascii_trim_whitespace(fens), " ")
    return bool(pc.any(pc.or_(pc.less(spaces, len(_FIELDS)), pc.match_substring(fens, "  "))).as_py())


def completed(fens: Any, fields: Mapping[str, Any]) -> Any:
    """The FENs, with what they lack taken from `fields`. A null there leaves the default."""
    parts = pc.extract_regex(fens, _PARTS)
    found = [pc.struct_field(parts, "placement")]
    for name, field in _FIELDS.items():
        own, other = pc.struct_field(parts, name), pc.fill_null(fields[name], field.default) if name in fields else None
        found.append(pc.if_else(pc.equal(own, ""), field.default if other is None else other, own))
    return pc.coalesce(pc.binary_join_element_wise(*found, " "), fens)


def split_epd(lines: Any) -> tuple[Any, Any]:
    """FENs and operations. A line whose fields are not understood stays whole, so that it gets the FEN's error."""
    fens, rest = pc.extract_regex(lines, _EPD).flatten()
    if fens.null_count:
        short, other = pc.extract_regex(lines, _SHORT_EPD).flatten()
        is_stray = pc.match_substring_regex(other, _STRAY_FIELD)
        fens = pc.coalesce(fens, pc.if_else(is_stray, None, short), lines)
        rest = pc.coalesce(rest, pc.if_else(is_stray, None, other), "")
    operations = pc.utf8_ltrim(rest, " \t;\xa0\u3000")
    if pc.any(pc.match_substring_regex(operations, "hmvc|fmvn")).as_py():
        unquoted = pc.replace_substring_regex(operations, '"[^"]*"', "?")
        clocks = {
            name: pc.struct_field(pc.extract_regex(unquoted, f"(?:^|[;\\s\xa0]){opcode}{_GAP}(?P<n>{_BOARD})"), "n")
            for name, opcode in (("halfmove", "hmvc"), ("fullmove", "fmvn"))
        }
        fens = completed(fens, clocks)
    return fens, operations


def _key(column: str) -> str:
    return re.sub("[^a-z0-9]", "", column.lower())


def _has_shape(column: Any, field: _Field) -> bool:
    cells = [cell.strip() for cell in column.to_pylist() if cell] if pa.types.is_string(column.type) else []
    return 2 * sum(bool(re.fullmatch(field.shape, cell)) for cell in cells) > len(cells)


def _may_be_side(name: str, column: Any) -> bool:
    """Whether a column may hold the side to move: by its name, or by two values that are no counts or scores."""
    values = {str(cell).strip().lower() for cell in python_values(column)} - {"", "none"}
    is_two_valued = 0 < len(values) <= 2 and all(re.fullmatch(r"\D+|(-?1|0|2)(\.0)?", value) for value in values)
    return is_two_valued or bool(re.search("turn|side|colou?r|tomove|toplay|mover", _key(name)))


def field_columns(sample: Any, source: str, fens: list[str], file: str) -> dict[str, str]:
    """For each field that has a column of its own, that column. `fens` are the first cells of `source`."""
    others = [name for name in sample.column_names if name != source and not sample[name].type.num_fields]
    found = {
        name: column
        for name, field in _FIELDS.items()
        for column in sorted(others, key=lambda column: not _has_shape(sample[column], field))[::-1]
        if re.fullmatch(field.names, _key(column))
    }
    sizes = [len(re.findall(_WORD, fen)) for fen in fens if "/" in fen and WHOLE_FEN.fullmatch(fen)]
    given = max(sizes, default=1 + len(_FIELDS)) - 1
    # Without a known name, a column must stand where its field does in a FEN, and look like it.
    following, in_order = sample.column_names[sample.column_names.index(source) + 1 :], {}
    for (name, field), column in zip(list(_FIELDS.items())[given:], following, strict=False):
        is_unnamed = re.fullmatch(r"column_\d+", column)
        if not (_has_shape(sample[column], field) and (is_unnamed or field.shape != _CLOCK)):
            break
        in_order[name] = column
    if "castling" in in_order or "side" in in_order and in_order["side"].startswith("column_"):
        found = {name: each for name, each in in_order.items() if name != "halfmove" or "fullmove" in in_order} | found
    unused = [column for column in others if column not in found.values()]
    if given == 0 and "side" not in found and (sides := [each for each in unused if _may_be_side(each, sample[each])]):
        cause = f"the FENs give no side to move, and the column {quote(sides[0])} may hold it"
        raise FastgenError(f"{file}: {cause}; name that column `turn` if so, or else add such a column")
    for place, (name, sign) in enumerate((("castling", "castl"), ("passant", "passant")), start=1):
        unused = [column for column in others if sign in _key(column)]
        if unused and given <= place and name not in found:
            cause = f"the FENs lack a field (castling or en passant), and the columns {quote(unused)} cannot supply it"
            raise FastgenError(f"{file}: {cause}; give it in one column `castling` or `ep`, as in a FEN")
    return found


def field_cells(name: str, column: str, cells: Any) -> Any:
    """The text of a field's column, as a FEN spells it."""
    cells = pc.utf8_trim_whitespace(pc.fill_null(cells, ""))
    if name == "side":
        # Programs disagree on whether White is 0 or 1, so numbers need a name that tells.
        spellings = _SIDES | ({"1": "w", "0": "b"} if re.match("white|red", _key(column)) else {})
        known = pa.array(spellings.values()).take(pc.index_in(pc.utf8_lower(cells), pa.array(spellings)))
        return pc.coalesce(known, pc.if_else(pc.match_substring_regex(cells, f"^{_SIDE}$"), cells, _UNREADABLE))
    is_empty = pc.match_substring_regex(cells, "^(?:|'-|none|null|nan|n/?a)$", ignore_case=True)
    cells = pc.replace_substring_regex(cells, r"\.0*$", "")  # pandas makes floats of whole numbers
    is_sound = pc.match_substring_regex(cells, f"^{_FIELDS[name].shape}$")
    return pc.if_else(is_empty, None, pc.if_else(is_sound, cells, _UNREADABLE))
