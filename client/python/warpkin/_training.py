"""An estimator's training set, and the temporary collection that holds it on a server."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from warpkin._arrays import Batch
from warpkin._local import shared_server
from warpkin._options import ComparisonOptions, SettingsOptions
from warpkin._schema import PARAMETERS
from warpkin._temporary import drop_after, unique_name
from warpkin.client import Client
from warpkin.collection import Collection
from warpkin.errors import NotFoundError, UnavailableError
from warpkin.results import Tuning

T = TypeVar("T")


def _taken(client: Client, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings without the window and the parameters that their measure has no use for."""
    unused = {name for name in ("window", *PARAMETERS) if settings.get(name) is not None}
    measures = client.list_measures() if unused else ()
    measure = next((each for each in measures if each.name == settings.get("measure")), None)
    if measure is None:
        return dict(settings)
    unused -= {each.name for each in measure.parameters}
    if measure.takes_window:
        unused.discard("window")
    return {name: value for name, value in settings.items() if name not in unused}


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
        fixed = _taken(self._client(), fixed)
        tuning = self.ask(lambda stored: stored.tune(all=True, apply=True, **fixed))
        names = (*ComparisonOptions.__annotations__, "normalize")
        chosen = {name: getattr(tuning.settings, name) for name in names}
        self._settings = cast(SettingsOptions, {**self._settings, **chosen})
        return tuning

    def _client(self) -> Client:
        server = self._server or shared_server()
        return Client(server) if isinstance(server, str) else server

    def _upload(self) -> Collection:
        client = self._client()
        name = unique_name("estimator")
        drop_after(self, client, name)
        collection = client.collection(name, **_taken(client, self._settings))
        collection.write(self._batch, labels=self._labels)
        return collection
