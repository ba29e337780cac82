"""The text of the files that Python and kernels share, as it was when fastgen was imported.

An upgrade or an edit under a running process could otherwise pair new kernels with the numbers that Python still holds.
"""

from pathlib import Path

PACKAGE = Path(__file__).parent.parent
AT_IMPORT = {
    str(path): path.read_bytes() for folder in ("spec", "runtime/parts") for path in (PACKAGE / folder).glob("*.py")
}
