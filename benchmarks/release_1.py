"""Release 1, as a peer that runs in the same benchmark. It comes from the git clone."""

import compileall
import subprocess
from pathlib import Path

ROOT, COMMIT = Path(__file__).parent.parent, "45f0554"


def old_and_new(folder: Path) -> list[Path]:
    """For PYTHONPATH: release 1, unpacked into the folder, and this checkout."""
    old = folder / "release-1"
    old.mkdir()
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    subprocess.run(["tar", "-x"], cwd=old, input=archive, check=True)
    for source in (old, ROOT):
        compileall.compile_dir(source / "fastgen", quiet=1)  # as pip does
    return [old, ROOT]
