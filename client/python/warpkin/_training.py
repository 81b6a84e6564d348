"""An estimator's training set, and the temporary collection that holds it on a server."""

import atexit
import contextlib
import copy
import functools
import os
import queue
import threading
import uuid
import weakref
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from warpkin._arrays import Batch
from warpkin._local import shared_server
from warpkin._options import ComparisonOptions, SettingsOptions
from warpkin.client import Client
from warpkin.collection import Collection
from warpkin.errors import NotFoundError, UnavailableError, WarpkinError
from warpkin.results import Tuning

T = TypeVar("T")

_DROP_SECONDS = 5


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


class TrainingSet:
    """Series whose ids are their row numbers. A copy stays here, for pickles and lost servers."""

    def __init__(
        self,
        server: Client | str | None,
        settings: SettingsOptions,
        batch: Batch,
        labels: Any,
    ) -> None:
        self._server = server
        self._settings = settings
        self._batch = copy.deepcopy(batch)
        self._labels = labels
        self._collection: Collection | None = self._upload()

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_collection": None}

    def equals(self, batch: Batch) -> bool:
        return len(batch) == len(self._batch) and all(map(np.array_equal, batch, self._batch))

    def ask(self, question: Callable[[Collection], T]) -> T:
        """Sends the series again if the server does not have them any more."""
        if self._collection is not None:
            try:
                return question(self._collection)
            except NotFoundError:
                pass
            except UnavailableError:
                if self._server is not None:
                    raise
        self._collection = self._upload()
        return question(self._collection)

    def tune(self, fixed: dict[str, Any]) -> Tuning:
        """Chooses all settings but the `fixed` ones, and keeps them for later uploads too."""
        tuning = self.ask(lambda stored: stored.tune(all=True, apply=True, **fixed))
        names = (*ComparisonOptions.__annotations__, "normalize")
        chosen = {name: getattr(tuning.settings, name) for name in names}
        self._settings = cast(SettingsOptions, {**self._settings, **chosen})
        return tuning

    def _upload(self) -> Collection:
        server = self._server or shared_server()
        client = Client(server) if isinstance(server, str) else server
        name = f"estimator-{uuid.uuid4().hex}"
        _janitor_of(os.getpid()).drop_after(
            self, client.with_timeout(_DROP_SECONDS).collection(name)
        )
        collection = client.collection(name, **self._settings)
        collection.write(self._batch, labels=self._labels)
        return collection
