import gc
import os
from pathlib import Path

import pytest

# Before fastgen is imported: keep the tests' kernels out of the user's own cache.
os.environ.setdefault("FASTGEN_CACHE_DIR", str(Path(__file__).parent.parent / ".pytest_cache" / "kernels"))
# Each of the hundreds of processes that the tests start would spend a tenth of a second on idle threads of NumPy's.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(100_000)  # numba makes many objects and little garbage


def pytest_configure(config):
    """A few tests are long. In `addopts`, this would switch off the timing in `pytest benchmarks`."""
    if config.getoption("dist", None) == "load":
        config.option.dist = "worksteal"


def pytest_sessionstart(session):
    """Compiled in one go, the parts share their callees. A failure is left for the tests to report."""
    if session.config.getoption("numprocesses", None):
        from tests.support import processes

        processes.fastgen("warmup")


def pytest_collection_modifyitems(items):
    """The longest go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.name not in ("test_targets.py", "test_gpu.py", "test_wheel.py"))


@pytest.fixture(params=["chess", "xiangqi"])
def game(request):
    return request.param


@pytest.fixture
def oracle():
    """The folder of outside test data, with `perft` and `files` for each game."""
    if not os.environ.get("FASTGEN_ORACLE"):
        pytest.skip("FASTGEN_ORACLE is not set")
    return Path(os.environ["FASTGEN_ORACLE"])


@pytest.fixture
def install(tmp_path):
    from tests.support.installs import Install

    return Install(tmp_path)
