"""The one policy for stopping, interrupts and exit."""

import os
import threading
from concurrent.futures import CancelledError, Future

import pytest

from fastgen.runtime.threads import Workers, holding, in_shares, result_of
from fastgen.spec.board import IS_FREE_THREADED
from tests.support import processes


def test_leaving_stops_running_work_waits_for_it_and_drops_the_rest():
    began, stop, log = threading.Event(), threading.Event(), []

    def work():
        began.set()
        log.append(stop.wait(processes.TIMEOUT))

    with Workers(1, stop.set) as workers:
        workers.submit(work)
        workers.submit(log.append, "never")
        began.wait()
    assert log == [True]


@pytest.mark.parametrize("wait", [lambda _: result_of(Future()), lambda lock: holding(lock).__enter__()])
def test_work_that_waits_for_other_work_gives_up(wait):
    began, lock = threading.Event(), threading.Lock()
    with lock, Workers(1) as workers:
        future = workers.submit(lambda: began.set() or wait(lock))
        began.wait()
    assert isinstance(future.exception(), CancelledError)


def test_no_more_threads_run_than_asked_and_errors_arrive():
    meeting = threading.Barrier(3, timeout=processes.TIMEOUT)
    with Workers(3) as workers:
        futures = [workers.submit(lambda: (meeting.wait(), threading.get_ident())[1]) for _ in range(9)]
        assert len(set(map(result_of, futures))) == 3
    with pytest.raises(ZeroDivisionError):
        in_shares(lambda share: 1 / (share.stop - 100_000), 100_000, 4)


def test_the_caller_works_where_no_thread_can_start():
    program = """if True:
        import threading, fastgen
        def refuse(thread): raise RuntimeError
        threading.Thread.start = refuse
        print(fastgen.perft(None, 5, threads=2))"""
    assert processes.python("-c", program) == "4865609"


def test_a_thread_may_outlive_the_main_one_and_a_daemon_does_not_hold_up_the_exit():
    program = """if True:
        import threading, time, fastgen
        fastgen.perft(None, 1)
        (daemon := threading.Thread(target=lambda: fastgen.perft(None, 12, hash_mb=0), daemon=True)).start()
        began = time.process_time()
        while time.process_time() < began + 0.5 and daemon.is_alive():  # until it is surely counting
            time.sleep(0.01)
        def late():
            threading.main_thread().join()
            print(fastgen.perft(None, 5, threads=2), fastgen.search(None, depth=1).depth, daemon.is_alive())
        threading.Thread(target=late).start()"""
    result = processes.finish(processes.start("-c", program))
    assert result.stdout.split() == ["4865609", "1", "True"]
    assert result.stderr == ""
    assert result.returncode == 0


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_has_threads_of_its_own():
    program = """if True:
        import os, fastgen
        fastgen.perft(None, 5, threads=2)
        if os.fork():
            os.wait()
        else:
            print(fastgen.perft(None, 5, threads=2))"""
    assert processes.python("-c", program) == "4865609"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_another_thread_is_inside_llvm():
    program = """if True:
        import os, signal, threading, time, fastgen, llvmlite.binding as llvm
        fastgen.ChessBoard
        inside = threading.Event()
        def linger():
            with llvm.ffi.lib._lock:
                inside.set()
                time.sleep(0.3)
        threading.Thread(target=linger).start()
        inside.wait()
        if os.fork():
            os.wait()
        else:
            signal.alarm(300)
            print(len(fastgen.ChessBoard().legal_moves))"""
    assert processes.python("-c", program) == "20"


def test_threads_may_share_any_object(game):
    rounds = 1000 if IS_FREE_THREADED else 20  # with the GIL there is little to find
    assert processes.python("-X", "faulthandler", "-m", "tests.support.sharing", game, rounds) == "sound"
