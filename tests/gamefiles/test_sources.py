"""Where games come from: paths, streams, archives and encodings."""

import bz2
import gzip
import io
import lzma
import subprocess
import zipfile

import pytest

import fastgen
from fastgen import ArgumentError, CutOffError, GameFileError, read_games
from fastgen.sources.archives import zstd
from tests.support import processes
from tests.support.games import dhtmlxq, moves_of, pgn, random_game, read, summary, use_blocks_of, xqf

SMALL = '[White "Réti"]\n\n1. Nf3 {«½»} d5 ½-½\n'


def zipped(files, method=zipfile.ZIP_DEFLATED, streamed=False):
    buffer = io.BytesIO()
    target = type("Pipe", (), {"write": buffer.write, "flush": buffer.flush})() if streamed else buffer
    with zipfile.ZipFile(target, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def in_frames(compress, data, between=b""):
    return b"".join(between + compress(data[start : start + 3000]) for start in range(0, len(data), 3000))


PACKERS = {
    "zst": lambda data: in_frames(zstd.compress, data, b"\x50\x2a\x4d\x18\4\0\0\0size"),
    "gz": gzip.compress,
    "bz2": lambda data: in_frames(bz2.compress, data),
    "xz": lzma.compress,
    "zip": lambda data: zipped({"a.pgn": data}),
    "stored.zip": lambda data: zipped({"a.pgn": data}, zipfile.ZIP_STORED),
    "streamed.zip": lambda data: zipped({"README": "hello", "a.pgn": data}, streamed=True),
    "gz.zip": lambda data: zipped({"a.pgn.gz": gzip.compress(data)}),
}


@pytest.fixture(scope="module")
def many():
    return pgn(random_game("chess", seed) for seed in range(60)).encode()


@pytest.mark.parametrize("suffix", PACKERS)
def test_compression(tmp_path, many, suffix):
    (path := tmp_path / "any name").write_bytes(PACKERS[suffix](many))
    expected = list(map(summary, read(many)))
    assert list(map(summary, read_games(path))) == list(map(summary, read(path.read_bytes()))) == expected


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("fraction", [0.01, 0.5, 0.8])
def test_a_cut_download_gives_its_whole_games_and_then_says_so(many, suffix, fraction):
    data, found = PACKERS[suffix](many), []
    with pytest.raises(CutOffError, match="cut off"):
        found.extend(read_games(io.BytesIO(data[: int(fraction * len(data))])))
    assert list(map(summary, found)) == list(map(summary, read(many)))[: len(found)]
    assert len(found) > 60 * fraction - 10


def test_no_whole_game_is_lost_at_any_cut():
    text = b'[Event "a"]\n\n1. e4 e5 1-0\n\n' * 3
    data = gzip.compress(text, compresslevel=0)
    for size in range(10, len(data)):
        found = []
        with pytest.raises(CutOffError):
            found.extend(read_games(io.BytesIO(data[:size])))
        assert len(found) == data[:size].count(b"1-0")


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_damage_is_named(many, suffix):
    data = bytearray(PACKERS[suffix](many))
    data[200:220] = bytes(20)
    with pytest.raises(GameFileError, match="damaged"):
        read(bytes(data))


def checked_zstd(data):
    return zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1})


@pytest.mark.parametrize("compress", [checked_zstd, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("place", [0, 14])
def test_a_damaged_later_part_is_not_taken_for_the_end(compress, place):
    part, found = compress(SMALL.encode()), []
    with pytest.raises(GameFileError, match=r"damaged|cut off"):
        found.extend(read_games(io.BytesIO(part + part[:place] + b"junk" + part[place + 4 :] + part)))
    assert len(found[0].moves) == 2


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_zeros_may_pad_the_parts(compress):
    assert len(read((compress(SMALL.encode()) + bytes(100_000)) * 3)) == 3


def test_an_archive_of_several_formats():
    game = random_game("xiangqi", 1)
    files = {
        "d/": "",
        "readme.txt": "1. Unzip the file",
        "d/a.pgn": SMALL,
        "__MACOSX/d/._a.pgn": "\0\5\x16\7\0\0",
        "logo.png": b"\x89PNG",
        "b.XQF": xqf(game, 18),
        "c": dhtmlxq(game),
    }
    games = read(zipped(files))
    assert [(each.number, each.file, len(each.moves)) for each in games] == [
        (1, "<stream>/d/a.pgn", 2),
        (2, "<stream>/b.XQF", 80),
        (3, "<stream>/c", 80),
    ]


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.7 1. e4", "PDF"),
        (b"\x89PNG\r\n", "picture"),
        (b"PAR1\0\0", "Parquet"),
        (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
        (bytes(range(256)) * 4, "binary"),
        (gzip.compress(b'{"fen": "8/8", "evals": []}\n'), "JSON"),
        (b"PuzzleId,FEN\n00008,r6k/pp2r2p/8/8/8/8/8/7K b\n", "table"),
        (b'5rk1/1ppb3p/8/8/8/8/8/5RKN w - - bm Rg3; id "a";\n', "FEN or EPD"),
        (b"<!DOCTYPE html><title>404</title>", "web page"),
        (b"<?xml version='1.0'?>", "XML"),
        (b"Dear diary", "text without tags or moves"),
        (zipped({"[Content_Types].xml": ""}), "Office"),
        (zipped({"notes.txt": "Dear diary"}), "notes.txt: this is text"),
        (zipped({"a.pgn": SMALL, "b.pgn": "%PDF-"}), "b.pgn: this is a PDF"),
        (gzip.compress(gzip.compress(gzip.compress(gzip.compress(b"1. e4")))), "layers of compression"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_of_the_wrong_kind_is_named(data, kind):
    with pytest.raises(GameFileError, match=kind):
        read(data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_western_encodings(encoding, line_end):
    (game,) = read(SMALL.replace("\n", line_end).encode(encoding))
    assert summary(game)[1:5] == ({"White": "Réti"}, "g1f3 d7d5", "1/2-1/2", {1: "«½»"})


def test_utf8_and_latin1_in_one_file():
    data = (
        SMALL.encode()
        + SMALL.encode("latin-1")
        + '[White "Åke Álvarez “许”"] *'.encode()
        + '[White "Åke “Álvarez”"] *'.encode("cp1252")
    )
    assert [game.headers["White"] for game in read(data)] == ["Réti", "Réti", "Åke Álvarez “许”", "Åke “Álvarez”"]
    assert read('[White "Таль"] *'.encode("cp1251"), encoding="cp1251")[0].headers == {"White": "Таль"}


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("gbk", "许银川"), ("gbk", "許銀川"), ("big5", "許銀川"), ("utf-8", "許銀川"), ("utf-16", "许银川")],
)
@pytest.mark.parametrize("moves", ["炮二平五 馬８進７", "h2e2 h9g7"])
@pytest.mark.parametrize("ascii_games", [0, 30_000])
def test_chinese_encodings(encoding, name, moves, ascii_games):
    text = '[Red "a"]\n1. h2e2 h9g7 *\n' * ascii_games + f'[Red "{name}"]\n1. {moves} {{功}} *'
    last = read(text.encode(encoding))[-1]
    assert last.headers == {"Red": name}
    assert moves_of(last) == "h2e2 h9g7"
    assert last.comments == {2: "功"}


@pytest.mark.parametrize("name", ["Jörg Müller", "Åke", "Müller Müller Müller ¶i"])
def test_latin1_in_a_xiangqi_file(name):
    assert read(f'[Red "{name}"] 1. h2e2 *'.encode("latin-1"))[0].headers == {"Red": name}


def test_a_cut_file_that_the_caller_unpacks(many):
    found = []
    with (
        pytest.raises(CutOffError),
        gzip.open(io.BytesIO(gzip.compress(many)[:-3000]), "rt", encoding="latin-1") as file,
    ):
        found.extend(read_games(file))
    assert len(found) > 20


class Trickle(io.RawIOBase):
    def __init__(self, data):
        self.data = io.BytesIO(data)

    def readable(self):
        return True

    def read(self, size=-1):
        return self.data.read(min(size, 7))


AWKWARD = (
    '\ufeff% x\n{top}\n[Event "é"]\r\n\r\n[Site "a"]\r\n1. e4 {a\n[Event "q"]\n b} e5 (1... c5) 1/2-1/2 {z}\n'
    '[Event "b"]\n\n[Event "c"] 1. e4 {lost\n[Event "d"]\n1. ♘f3 {x} Zz 2. e4\n'
    '[Red "许"]\r1.炮二平五马８进７ *\r1. e4 ;c\n0-1 '
)


@pytest.mark.parametrize("size", [1, 2, 7, 64, 1000, 1025, 4096])
def test_where_chunks_are_cut_does_not_matter(size, monkeypatch):
    data = "".join(" " * (turn % 13) + AWKWARD.replace("% x", "") for turn in range(40)).encode()
    expected = list(map(summary, read(data)))
    use_blocks_of(size, monkeypatch)
    games = list(map(summary, read_games(Trickle(data), threads=3)))
    assert games == expected
    assert len(games) == 6 * 40


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk", "big5"])
def test_characters_may_straddle_the_decoders_chunks(encoding):
    text = f'[Red "許"]\n1. 炮二平五 {{{"馬" * 400_000}}} *\n'
    for lead in ("", " ", "  "):
        assert read(text.replace("{", "{" + lead).encode(encoding))[0].comments == {1: "馬" * 400_000}


def test_open_files(tmp_path):
    (path := tmp_path / "a.pgn").write_bytes(SMALL.encode("latin-1"))
    for options in ({"mode": "rb"}, {"encoding": "utf-8"}, {"encoding": "latin-1"}):
        with path.open(**options) as file:
            assert [(game.file, game.headers) for game in read_games(file)] == [(str(path), {"White": "Réti"})]
            assert not file.closed
    path.write_text("skip me\n" + SMALL, "utf-8")
    with path.open(encoding="utf-8") as file:
        file.readline()
        assert [game.headers for game in read_games(file)] == [{"White": "Réti"}]


@pytest.mark.parametrize(("source", "suffix"), [("'-'", "zst"), ("sys.stdin", "zip")])
def test_standard_input(many, source, suffix):
    program = f"import sys, fastgen; print(len(list(fastgen.read_games({source}))))"
    process = processes.start("-c", program, stdin=subprocess.PIPE)
    process.stdin.buffer.write(PACKERS[suffix](many))
    assert processes.finish(process).stdout == "60\n"


@pytest.mark.parametrize("filler", [b"x", b" ", b"{", b"[a "])
def test_an_endless_game_is_refused_without_reading_it_all(filler):
    class Endless:
        given = 0

        def read(self, size):
            start, self.given = b"1. e4 " * (size > 0 == self.given), self.given + size
            assert self.given < 100 << 20
            return start + filler * (size // len(filler))

    with pytest.raises(GameFileError, match="limit"):
        list(read_games(Endless()))


def test_bad_arguments_fail_at_the_call(tmp_path):
    with pytest.raises(FileNotFoundError, match="no such file") as caught:
        read_games(tmp_path / "missing.pgn")
    assert isinstance(caught.value, fastgen.FastgenError)
    for source, cause in ((tmp_path, "folder"), ("1. e4 e5", "StringIO"), (SMALL * 99, "StringIO"), ("a\0b", "null")):
        with pytest.raises(GameFileError, match=cause):
            read_games(source)
    for options in (
        {"game": "go"},
        {"where": "x"},
        {"encoding": "x"},
        {"encoding": "hex"},
        {"chess960": 1},
        {"game": "xiangqi", "chess960": True},
    ):
        with pytest.raises(ArgumentError):
            read_games(io.BytesIO(), **options)
    for source in (None, 5, b"1. e4", [5], []):
        with pytest.raises(ArgumentError, match=r"source|input"):
            read_games(source)


def test_zstd_with_a_long_window():
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 30})
    data = packer.compress(SMALL.encode()) + packer.flush()
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(data)
    assert len(read(data)[0].moves) == 2


def test_the_zstd_that_is_written_has_a_checksum(tmp_path):
    fastgen.write_games(path := tmp_path / "a.pgn.zst", read(SMALL))
    data = path.read_bytes()
    assert data[4] & 4
    with pytest.raises(GameFileError, match="damaged"):
        read(data[:-1] + bytes([data[-1] ^ 1]))


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
@pytest.mark.parametrize("names", [("羅天揚", "楊官璘"), ("胡榮華", "楊官麟"), ("陳松順", "a")])
def test_names_alone_tell_the_encoding(encoding, names):
    (game,) = read('[Red "{}"] [Black "{}"] 1. h2e2 *'.format(*names).encode(encoding))
    assert tuple(game.headers.values()) == names


@pytest.mark.parametrize("title", ["BM games", "MZ collection", "ID3 Open", "FWS 2020"])
def test_a_title_is_not_taken_for_a_files_signature(title):
    with pytest.warns(UserWarning, match="text"):
        assert len(read(f"{title}\n\n{SMALL}")) == 1
