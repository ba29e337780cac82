"""Text that people copy from sites and programs: dpxq.com's export, and lines of `FEN moves ...`.

Their PGN keeps the lines, so that errors name the right one.
"""

import re
from collections.abc import Iterator

from fastgen.board.origins import split_line
from fastgen.gamefiles.escapes import comment_text, tags_text
from fastgen.gamefiles.stream import Stream
from fastgen.gamefiles.translation import result_of

_TAGS = {
    "标题": "Title",
    "分类": "Category",
    "赛事": "Event",
    "轮次": "Round",
    "布局": "Opening",
    "红方": "Red",
    "黑方": "Black",
    "结果": "Result",
    "日期": "Date",
    "地点": "Site",
    "组别": "Group",
    "台次": "Board",
    "评论": "Annotator",
    "作者": "Author",
    "备注": "Remark",
    "记时规则": "TimeRule",
    "红方用时": "RedTime",
    "黑方用时": "BlackTime",
    "红方团体": "RedTeam",
    "黑方团体": "BlackTeam",
    "红方姓名": "Red",  # these come later, and have no team before the name
    "黑方姓名": "Black",
    "红方等级": "RedElo",
    "黑方等级": "BlackElo",
    "FEN": "FEN",
}
_COLON = "[:\N{FULLWIDTH COLON}]"
DPXQ_HEADER = rf"[ \t\u3000]*(?:{'|'.join(list(_TAGS)[:-1])}) ?{_COLON}"
_HEADER = re.compile(rf"([\u4e00-\u9fff]{{2,6}}|FEN) ?{_COLON}\s*(.*)")
_NEXT_GAME = re.compile(rf"(?:标题|分类|赛事|红方) ?{_COLON}")
_MOVE = r"\w\w[平进進退][\d一二三四五六七八九]"
_MOVES = re.compile(rf"\d{{1,4}} ?[.\uff0e、]\s*(?:[.…]+\s*)?{_MOVE}.*|(?:{_MOVE}[\s!?*]*)+")
_FOOTER = re.compile("棋谱由.*生成")
_STRUCTURE = re.compile(r"[][{}();%$*]")
_RESULT = re.compile(r"(?:^|\s)(1-0|0-1|1/2-1/2|\*)$")


def translate_dpxq(stream: Stream) -> Iterator[bytes]:
    """Prose becomes comments, and so do variations, which this text does not tie to their moves."""
    headers: dict[str, str] | None = None  # those of the game that is open
    has_body = is_in_variation = False
    for line in stream.lines():
        text, parts = line.strip(), []
        header = _HEADER.fullmatch(text) if not has_body or _NEXT_GAME.match(text) and not is_in_variation else None
        if has_body and (header or _FOOTER.match(text)):
            parts, headers, has_body, is_in_variation = ["*"], None, False, False
        if header:
            headers = headers or {"Game": "Chinese Chess"}
            value = result_of(header[2]) if _TAGS.get(header[1]) == "Result" else header[2]
            headers |= {_TAGS[header[1]]: value} if header[1] in _TAGS and value else {}
        elif text and headers is not None:
            parts, has_body = [] if has_body else [tags_text(headers, " ")], True
            is_in_variation |= text.startswith("【") and not text.startswith("【主变")
            if _MOVES.fullmatch(text) and not is_in_variation:
                parts.append(_STRUCTURE.sub(" ", re.sub(r"[(\uff08].*", "", text)))
                parts += map(comment_text, re.findall(r"[(\uff08].*", text))
            elif not text.startswith("【主变") and not _FOOTER.match(text):
                parts.append(comment_text(text))
        yield f"{' '.join(parts)}\n".encode()
    if headers is not None:
        yield f"{tags_text(headers, ' ') * (not has_body)} *".encode()


def translate_lines(stream: Stream) -> Iterator[bytes]:
    """A game on each line, in either game. A sign that would end or hide a game in PGN makes a bad move."""
    for line in stream.lines():
        fen, moves = (part.strip() for part in split_line(line.strip().strip('"')))
        if fen and not fen.startswith("#"):
            result = _RESULT.search(moves)
            words = _STRUCTURE.sub("_", moves[: result.start() if result else None])
            tags = tags_text({"Event": "?"} if fen == "startpos" else {"FEN": fen})
            yield f"{tags} {words} {result[1] if result else '*'}".encode()
        yield b"\n"
