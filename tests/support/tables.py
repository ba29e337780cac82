import pyarrow.parquet as pq

import fastgen

START, KINGS = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1", "7k/8/8/8/8/8/8/K7 w - - 0 1"
ABOUT_GAMES = "san,piece,captured,gives_check,see,result,ratings,times,eval_after,material_signature"


def analyzed(folder, files, **options):
    """The table for these inputs: a path, or the contents of files by name."""
    if isinstance(files, dict):
        for name, content in files.items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        files = [folder / name for name in files]
    summary = fastgen.analyze(files, folder / "out.parquet", **options)
    table = pq.read_table(folder / "out.parquet")
    assert summary.rows == len(table)
    assert summary.bad_rows == len(table) - table["error"].null_count
    return table


def cells(table, *names):
    return list(zip(*(table[name].to_pylist() for name in names), strict=True))
