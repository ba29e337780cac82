"""Writing a file so that a failure leaves nothing half done."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from fastgen.runtime.processes import unwinding_when_killed
from fastgen.spec.errors import ArgumentError, quote


def checked_path(name: str, path: object) -> Path:
    with suppress(UnicodeError):
        if isinstance(path, str | os.PathLike) and os.fsencode(path) and b"\0" not in os.fsencode(path):
            return Path(os.fsdecode(path))
    raise ArgumentError(f"{name} must be a path, not {quote(path)}")


def draft_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(8)}.part")


def _opened(path: Path, draft: Path, mode: str) -> IO[bytes]:
    try:
        return draft.open(mode)
    except OSError as error:
        raise ArgumentError(f"{path} cannot be written: {error.strerror}") from error


def _rename(draft: Path, path: Path) -> None:
    try:
        draft.replace(path)
    except PermissionError as error:  # on Windows, as long as any program has it open or mapped
        kept = draft.rename(path.with_stem(f"{path.stem}-{secrets.token_hex(2)}"))
        cause = "it is read-only, or open in a program, or mapped by Positions.load"
        raise ArgumentError(f"{path} cannot be replaced: {cause}. The new file is {kept}") from error


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file gets its name only when it is complete, and on disk. A pipe or device is written directly."""
    if path.exists() and not path.is_file():
        with _opened(path, path, "wb") as file:
            yield file
        return
    draft = draft_beside(path := path.resolve())
    with unwinding_when_killed():
        try:
            with _opened(path, draft, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            _rename(draft, path)
        finally:
            with suppress(OSError):  # it has its name, or was never made
                draft.unlink()
