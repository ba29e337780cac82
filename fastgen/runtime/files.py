"""Writing a file so that a failure leaves nothing half done."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from fastgen.spec.errors import ArgumentError, quote


def checked_path(name: str, path: object) -> Path:
    with suppress(UnicodeError):
        if isinstance(path, str | os.PathLike) and os.fsencode(path) and b"\0" not in os.fsencode(path):
            return Path(os.fsdecode(path))
    raise ArgumentError(f"{name} must be a path, not {quote(path)}")


def draft_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}.part")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file gets its name only when it is complete, and on disk. A pipe or device is written directly."""
    is_special = path.exists() and not path.is_file()
    path = path if is_special else path.resolve()
    draft = path if is_special else draft_beside(path)
    try:
        file = draft.open("wb" if is_special else "xb")
    except OSError as error:
        raise ArgumentError(f"{path} cannot be written: {error.strerror}") from error
    try:
        with file:
            yield file
            if not is_special:
                file.flush()
                os.fsync(file.fileno())
        if not is_special:
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    finally:
        if not is_special:
            draft.unlink(missing_ok=True)
