import pytest

from fastgen.checking.suite import LONGEST_LINE, read_suite
from fastgen.spec.errors import SuiteError

KINGS = "4k3/8/8/8/8/8/8/4K3 w - - 0 1"
GENERALS = "3k5/9/9/9/9/9/9/9/9/4K4 w - - 0 1"


def read(tmp_path, content, **options):
    path = tmp_path / "suite.epd"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(case.position.fen(), case.depth, case.nodes) for case in read_suite(path, **options)]


@pytest.mark.parametrize(
    "counts",
    [
        " ;D1 5 ;D5 7922",
        ";D1 5;D5 7922;",
        "\t; d1\t5 ; D5 7,922 # a comment",
        " D1 5; D5 7922;",
        ' id "one; #two"; D1 5; c0 "x"; D5 7922',
    ],
)
def test_spellings_of_a_line(tmp_path, counts):
    assert read(tmp_path, KINGS + counts) == [(KINGS, 1, 5), (KINGS, 5, 7922)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, line_end):
    text = line_end.join(["# caf\xe9", f"{KINGS} ;D1 5", "", "  ", f"{GENERALS} ;D1 2"])
    assert read(tmp_path, text.encode(encoding), chess960=True) == [(KINGS, 1, 5), (GENERALS, 1, 2)]


def test_an_en_passant_square_is_no_depth(tmp_path):
    fen = "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0"
    assert read(tmp_path, f"{fen} ;D1 7") == [(f"{fen} 1", 1, 7)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (KINGS, "has no count"),
        (f"{KINGS} ;D1", "'D1' is not a depth and a count"),
        (f"{KINGS} ;D1 five", "'D1 five'"),
        (f"{KINGS} ;D1 -5", "'D1 -5'"),
        (f"{KINGS} ;D1 5 D2 25", "'D1 5 D2 25'"),
        (f"{KINGS} ;D5 7.922", "'D5 7.922'"),
        (f"{KINGS} ;D129 5", "depth must be"),
        ("4k3/8 w ;D1 5", "bad chess FEN"),
        (";D1 5", "empty"),
        ("\0\1\2", "not a text file"),
        pytest.param("x" * 10 * LONGEST_LINE, "longer than", id="long"),
    ],
)
def test_a_broken_line_is_named(tmp_path, line, cause):
    with pytest.raises(SuiteError, match=f"suite.epd, line 2: .*{cause}"):
        read(tmp_path, f"{KINGS} ;D1 5\n{line}\n")


def test_files_that_are_no_suite(tmp_path):
    with pytest.raises(SuiteError, match="no perft counts"):
        read(tmp_path, "# nothing\n")
    for path in (tmp_path, tmp_path / "missing.epd"):
        with pytest.raises(SuiteError, match="cannot read"):
            read_suite(path)


@pytest.mark.parametrize(
    "text",
    [
        "# a\n\nid one\nepd {fen}\nperft 1 5\nPerft 2 25\n",
        "{fen},5,25",
        "sep=,\nMy suite,,\n{fen},5.0,25.0",
        "{fen} ; 5 ; 25 ;",
        '"{fen}"\t5\t25',
        "{fen} D1 5; D2 25",
        "My suite\n\nFEN;Depth;Nodes\n{fen};1;5\n;;\n{fen};2;25",
        "name,D2,fen,perft 1\nkings,25,{fen},5",
        '[\n{{"depth": 1, "nodes": 5, "fen": "{fen}"}}, {{"Depth": "2", "Nodes": 25, "FEN": "{fen}", "x": 1}}]',
        '{{"fen": "{fen}", "d1": 5, "d2": 25, "id": "#1"}}\n',
    ],
)
@pytest.mark.parametrize("fen", [KINGS, GENERALS])
def test_other_layouts(tmp_path, text, fen):
    assert sorted(read(tmp_path, text.format(fen=fen))) == [(fen, 1, 5), (fen, 2, 25)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("perft 1 5", "line 1: .* must follow"),
        (f"{KINGS},5,x", "line 1: a count must be a whole number, not 'x'"),
        (f"{KINGS},5,7922", "add the header"),
        (f"fen,depth,nodes\n{KINGS},5,7,922", "line 2: the row has 4 values"),
        ('[{"fen": "startpos", "depth": 1}]', "entry 1: .* needs fen, depth and nodes"),
        ('[{"fen": "startpos", "depth": 1, "nodes": 2.5}]', "entry 1: nodes must be"),
        ("[1, 2", "bad JSON"),
    ],
)
def test_faults_in_other_layouts(tmp_path, text, cause):
    with pytest.raises(SuiteError, match=cause):
        read(tmp_path, text)


def test_an_epd_line_has_x_fen_rights(tmp_path):
    fen = "r1k1r3/8/8/8/8/8/8/R1K1R3 w KQkq - 0 1"
    assert read(tmp_path, f"epd {fen}\nperft 1 5") == [(fen, 1, 5)]
