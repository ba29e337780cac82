"""A kernel cache that only `fastgen warmup` writes to."""

import os
import shutil
from pathlib import Path

from tests.support import processes

FOLDER = Path(os.environ["FASTGEN_CACHE_DIR"]).absolute() / "warmup"


def fill():
    """Both games at once. A failure is left for the tests to report."""
    env = {"FASTGEN_CACHE_DIR": FOLDER}
    for process in [
        processes.start("-m", "fastgen", "warmup", "--game", game, env=env) for game in ("chess", "xiangqi")
    ]:
        processes.finish(process)


def copy_to(cache):
    """Only the folder that was used last: the others are for earlier sources."""
    if build := max(FOLDER.glob("*"), key=lambda path: path.stat().st_mtime, default=None):
        shutil.copytree(build, Path(cache) / build.name, dirs_exist_ok=True)
