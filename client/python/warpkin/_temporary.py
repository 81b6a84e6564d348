"""Collections that this package makes for its own use, and drops again."""

import atexit
import contextlib
import functools
import os
import queue
import threading
import uuid
import weakref
from collections.abc import Iterator
from typing import TypeVar

from warpkin._handle import Handle
from warpkin.client import Client
from warpkin.collection import Collection
from warpkin.errors import NotFoundError, WarpkinError

_Kind = TypeVar("_Kind", bound=Handle)

_DROP_SECONDS = 5


def unique_name(purpose: str) -> str:
    return f"{purpose}-{uuid.uuid4().hex}"


@contextlib.contextmanager
def temporary(handle: _Kind) -> Iterator[_Kind]:
    try:
        yield handle
    finally:
        with contextlib.suppress(NotFoundError):
            handle.drop()


class _Janitor:
    """Drops collections on a thread of its own, since a finaliser must not enter gRPC."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self._dropping = threading.Lock()
        self._collections: set[Collection] = set()
        self._unused: queue.SimpleQueue[Collection] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="warpkin-janitor", daemon=True).start()
        atexit.register(self._drop_all)

    def drop_after(self, owner: object, collection: Collection) -> None:
        self._collections.add(collection)
        weakref.finalize(owner, self._unused.put, collection)

    def _work(self) -> None:
        while True:
            self._drop(self._unused.get())

    def _drop(self, collection: Collection) -> None:
        with self._dropping:
            if collection in self._collections:  # After _drop_all, the thread must stay idle.
                with contextlib.suppress(WarpkinError):  # Its server may be gone.
                    collection.drop()
                self._collections.remove(collection)

    def _drop_all(self) -> None:
        if os.getpid() == self._process:
            for collection in list(self._collections):
                self._drop(collection)


@functools.cache
def _janitor_of(process: int) -> _Janitor:
    return _Janitor()


def drop_after(owner: object, client: Client, name: str) -> None:
    """Drops a collection when `owner` is collected or Python exits."""
    _janitor_of(os.getpid()).drop_after(owner, client.with_timeout(_DROP_SECONDS).collection(name))
