"""Reaching a Dask cluster."""

import pkgutil
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from fastgen.spec.errors import FastgenError

_CONNECT_SECONDS = 10


def _check_installed(client: Any, address: str) -> None:
    """The scheduler unpickles each task too. The probe is from the standard library, so that anyone can run it."""
    for who, run in (("the scheduler", client.run_on_scheduler), ("a worker of the scheduler", client.run)):
        try:
            run(pkgutil.resolve_name, "fastgen:__name__")
        except ImportError as error:
            cause = f"{who} at {address} cannot import fastgen ({error})"
            raise FastgenError(f"{cause}: install it for the scheduler and every worker") from None


@contextmanager
def dask_client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise FastgenError("a scheduler needs Dask: install fastgen with its extra `cluster`") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FastgenError(f"no Dask scheduler answers at {address}: {error}") from error
    try:
        _check_installed(client, address)
        if not client.nthreads():
            warnings.warn(f"the scheduler at {address} has no worker yet; waiting for one", stacklevel=2)
        yield client
    except (KilledWorker, CancelledError, ImportError) as error:
        if client.status != "running":
            raise FastgenError(f"the scheduler at {address} no longer answers") from error
        raise FastgenError(f"the cluster could not finish the job: {error}") from error
    finally:
        client.close()
