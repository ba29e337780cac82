"""Object files on disk, and the cache that keeps them.

There is no index. A file is named by a digest of all that shaped its code, is moved into place when complete, and ends
with a checksum of its name and contents. Whatever goes wrong with it costs a recompile and nothing else.
"""

import os
import re
import stat
import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

FORMAT_VERSION = 2
_DAY = 24 * 3600
UNUSED_SECONDS = 30 * _DAY
KEPT_VERSIONS = 4  # of a part for one CPU, so that a few installations can share the cache
_CHECKSUM_BYTES = sha256().digest_size
_FOLDER = re.compile(r"kernels-v\d+-[0-9a-f]{32}|parts-v\d+")  # the first holds what numba compiles in-process


class ObjectCode(NamedTuple):
    code: bytes
    imports: list[str]  # the symbols that it needs from the process


def _checksum(path: Path, contents: bytes) -> bytes:
    return sha256(path.name.encode() + contents).digest()


def read_checked(path: Path) -> bytes | None:
    """What `write_checked` wrote under this name. None if that is missing, damaged or not a plain file."""
    try:
        data = path.read_bytes() if path.is_file() else b""
    except OSError:
        return None
    contents = data[:-_CHECKSUM_BYTES]
    return contents if data[-_CHECKSUM_BYTES:] == _checksum(path, contents) else None


def write_checked(path: Path, contents: bytes) -> None:
    """On an OSError nothing is left behind."""
    draft = path.with_suffix(f".{os.urandom(8).hex()}.draft")
    try:
        draft.touch(0o644)
        draft.write_bytes(contents + _checksum(path, contents))
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def read_object(path: Path) -> ObjectCode | None:
    if (contents := read_checked(path)) is None:
        return None
    code, _, imports = contents.rpartition(b"\n")
    return ObjectCode(code, imports.decode().split())


def write_object(path: Path, compiled: ObjectCode) -> None:
    """The code comes first, so that tools such as objdump read the file."""
    write_checked(path, compiled.code + b"\n" + " ".join(compiled.imports).encode())


def _is_private(directory: Path) -> bool:
    """Whether nobody else can write to the folder, which holds machine code."""
    if not hasattr(os, "geteuid"):
        return True
    status = directory.stat()
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _root() -> Path:
    if chosen := os.environ.get("FASTGEN_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_cache_path

    return user_cache_path("fastgen").absolute()


def open_folder(name: str = f"parts-v{FORMAT_VERSION}") -> Path | str:
    """A folder of the cache, or why there is none."""
    try:
        folder = _root() / name
        folder.mkdir(mode=0o755, parents=True, exist_ok=True)
        if not _is_private(folder):
            return f"other users can write to {folder}"
    except (OSError, RuntimeError) as error:  # RuntimeError: there is no home directory
        return str(error)
    mark_used(folder)
    return folder


def cache_problem() -> str | None:
    """Why newly compiled parts cannot be kept, if they cannot."""
    folder = open_folder()
    if isinstance(folder, str):
        return folder
    return None if os.access(folder, os.W_OK) else f"{folder} is read-only"


def mark_used(path: Path) -> None:
    """Renew a file's date at most once a day, so that a warm start writes nothing."""
    with suppress(OSError):
        if path.stat().st_mtime < time.time() - _DAY:
            os.utime(path)


def _by_age(paths: Iterable[Path]) -> list[tuple[float, Path]]:
    """The seconds since each was used, the least first. Another process may be removing them too."""
    found = []
    for path in paths:
        with suppress(OSError):
            found.append((time.time() - path.stat().st_mtime, path))
    return sorted(found)


def remove_unused_folders(root: Path) -> None:
    import shutil

    for age, folder in _by_age(path for path in root.glob("*") if _FOLDER.fullmatch(path.name)):
        if age > UNUSED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def remove_old_objects(newest: Path) -> None:
    """Remove objects that have long been unused, this one's earlier versions, and half-written files."""
    folder, family = newest.parent, newest.name.rpartition("-")[0]
    versions = _by_age(path for path in folder.glob(f"{family}-*.o") if path != newest)
    old = [path for _, path in versions[KEPT_VERSIONS - 1 :]] + list(folder.glob(f"{family}-*.draft"))
    old += [path for age, path in _by_age(folder.glob("*")) if age > UNUSED_SECONDS]
    for path in old:
        with suppress(OSError):
            path.unlink()
    remove_unused_folders(folder.parent)
