"""Text that people copy from sites and programs: dpxq.com's export, and lines of `FEN moves ...`.

Their PGN keeps the lines, so that errors name the right one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fastgen.board.origins import split_line
from fastgen.formats.escapes import comment_text, tags_text
from fastgen.formats.translation import result_of
from fastgen.sources.stream import Stream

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
    "ECCO": "ECCO",
    "FEN": "FEN",
}
_COLON = "[:\N{FULLWIDTH COLON}]"
DPXQ_HEADER = rf"[ \t\u3000]*(?:{'|'.join(list(_TAGS)[:-1])}) ?{_COLON}"
_HEADER = re.compile(rf"([\u4e00-\u9fff]{{2,6}}|ECCO|FEN) ?{_COLON}\s*(.*)")
_NEXT_GAME = re.compile(rf"(?:标题|分类|赛事|红方) ?{_COLON}")
ANY_MOVE = r"(?:[NBRQK♔-♟]?[a-h][1-8]|[a-iA-I]\d-?[a-iA-I]\d|\S\S[-+=.平进進退＋－＝]\S)[!?+#]*(?:\s|$)"  # noqa: RUF001
_CHINESE, _NUMBER = r"\w\w[平进進退][\d一二三四五六七八九]", r"\d{1,4} ?[.\uff0e、]\s*(?:[.…]+\s*)?"
_RESULTS = r"1-0|0-1|1/2-1/2|\*"
_MOVETEXT = re.compile(
    rf"[{{)]|(?:\( *)?(?:{_NUMBER}(?:{_CHINESE}|{ANY_MOVE})|(?:{_CHINESE}[\s!?*]*)+$|{ANY_MOVE})|(?:{_RESULTS})$"
)
_REMARK = re.compile(rf"[(\uff08](?! *(?:{_NUMBER}|{_CHINESE}|{ANY_MOVE}))[^()\uff09]*(?:[)\uff09]|$)|\uff08.*")
_FOOTER = re.compile("棋谱由.*生成")
_STRUCTURE = re.compile(r"[][{}();%$*]")
_RESULT = re.compile(rf"(?:^|\s)({_RESULTS})$")


@dataclass
class _Body:
    """What follows one game's headers. People also type those above PGN's moves, which stay as they are."""

    has_result: bool = False
    is_export: bool = False  # where a star marks a move, and is no result
    is_in_comment: bool = False
    is_in_variation: bool = False

    def pgn_of(self, text: str) -> str:
        """Prose becomes comments, and so do variations under a heading, which does not tie them to their moves."""
        if not self.is_in_comment and text.startswith("【主变"):
            self.is_export, self.is_in_variation = True, False
            return ""
        self.is_in_variation |= not self.is_in_comment and text.startswith(("【变", "【變"))
        if self.is_in_variation or not (self.is_in_comment or _MOVETEXT.match(text)):
            return "" if self.has_result else comment_text(text)
        if self.is_in_comment or "{" in text:
            self.is_in_comment = text.rfind("{") >= text.rfind("}")
        else:
            text = re.sub(r"\*" if self.is_export else r"(?<=\S)\*", " ", text)
            text = _REMARK.sub(lambda remark: comment_text(remark[0]), text)
        self.has_result = not self.is_in_comment and bool(_RESULT.search(text))
        return text

    def end(self) -> str:
        return "" if self.has_result else "*"


def translate_dpxq(stream: Stream) -> Iterator[bytes]:
    headers: dict[str, str] | None = None  # those of the game that is open
    body: _Body | None = None
    for line in stream.lines():
        text, parts = line.strip(), []
        header = _HEADER.fullmatch(text) if not body or _NEXT_GAME.match(text) and not body.is_in_comment else None
        if body and (header or _FOOTER.match(text)):
            parts, headers, body = [body.end()], None, None
        if header:
            headers = headers or {"Game": "Chinese Chess"}
            value = result_of(header[2]) if _TAGS.get(header[1]) == "Result" else header[2]
            headers |= {_TAGS[header[1]]: value} if header[1] in _TAGS and value else {}
        elif text and headers is not None:
            parts, body = [] if body else [tags_text(headers, " ")], body or _Body()
            parts.append("" if _FOOTER.match(text) else body.pgn_of(text))
        elif _MOVETEXT.match(text):  # after a footer, with no headers of its own
            headers, body = {}, _Body()
            parts = [body.pgn_of(text)]
        yield f"{' '.join(parts)}\n".encode()
    if headers is not None:
        yield (body.end() if body else f"{tags_text(headers, ' ')} *").encode()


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
