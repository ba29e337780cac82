"""How a command ends when its surroundings fail."""

import os

import pytest

from tests.support import processes

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.mark.parametrize("arguments", [("perft", 2, "--divide"), ("show",), ("verify", "--max-nodes", 10)])
def test_a_closed_pipe_is_not_a_mismatch(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    result = processes.fastgen(*arguments, stdout=writer)
    os.close(writer)
    assert result.returncode == 141
    assert "Traceback" not in result.stderr


def test_a_picture_is_written_whole_or_not_at_all(tmp_path):
    import resource

    (path := tmp_path / "a.svg").write_text("old")
    assert processes.fastgen("show").returncode == 0  # the cache must be full before files are limited
    result = processes.fastgen(
        "show", "--svg", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
    )
    assert result.returncode == 2
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_program_that_is_terminated_leaves_no_draft(tmp_path):
    program = """if True:
        import signal, sys, fastgen
        def games():
            yield fastgen.Game(fastgen.ChessBoard())
            signal.raise_signal(signal.SIGTERM)
        fastgen.write_games(sys.argv[1], games())"""
    result = processes.finish(processes.start("-c", program, tmp_path / "a.pgn"))
    assert result.returncode == (-15)
    assert result.stderr == ""
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("number", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_that_strikes_in_a_finaliser_is_not_lost(number, status):
    program = f"""if True:
        import signal, time
        from fastgen.cli import app
        class Struck:
            def __del__(self):
                signal.raise_signal(signal.{number})
        class HalfMade:
            def __del__(self):
                self.missing
        def command(**_):
            HalfMade(), Struck()
            for _ in range(6000):
                time.sleep(0.01)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        app.app = command
        app.main()"""
    result = processes.finish(processes.start("-c", program))
    assert result.returncode == status
    assert "Traceback" not in result.stderr
