"""Distances without a collection of one's own, on the process's shared local server.

The defaults are a collection's: z-normalised DTW with a window of 5%. But series keep their
lengths unless `length` is given, so each distance depends on its two series alone.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from warpkin import _arrays, _input, _options, _streams
from warpkin._arrays import Batch, ManySeries, Names
from warpkin._local import shared_server
from warpkin._options import ComparisonOptions, SettingsOptions
from warpkin._packed import Floats
from warpkin._temporary import drop_after, temporary, unique_name
from warpkin._writing import Write
from warpkin.collection import Collection
from warpkin.errors import ShapeError, UnavailableError

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


def _settings(normalize: str, length: int | None, names: Names) -> SettingsOptions:
    lengths = "native" if length is None else "resample"
    return {"normalize": normalize, "lengths": lengths, "length": length, "channel_names": names}


def _channel_names(*sides: Batch) -> Names:
    """The first that any series has. Axes that look swapped are refused."""
    for side in sides:
        if shape := _input.doubtful_shape(side):
            raise ShapeError(
                f"the (channel, time) of the values is {shape}, with more channels than points. "
                f"{_arrays.AXES_HINT}. If so many channels are meant, name them in a frame"
            )
    arrays = (each for side in sides for each in (side if isinstance(side, list) else [side]))
    return next(filter(None, map(_arrays.names_of, arrays)), ())


@functools.lru_cache(32)
def _blank(normalize: str, length: int | None, names: Names) -> Collection:
    """A collection that stays empty, and only says how to prepare series."""
    client, name = shared_server(), unique_name("distances")
    blank = client.create_collection(name, **_settings(normalize, length, names))
    drop_after(blank, client, name)
    return blank


def _ask(
    question: Callable[[Collection], T], normalize: str, length: int | None, names: Names
) -> T:
    try:
        return question(_blank(normalize, length, names))
    except UnavailableError:
        _blank.cache_clear()  # The shared server has stopped, and another will start.
        return question(_blank(normalize, length, names))


@_options.keywords(ComparisonOptions)
def distance(
    a: ArrayLike,
    b: ArrayLike,
    *,
    normalize: str = "z",
    length: int | None = None,
    **comparison: Unpack[ComparisonOptions],
) -> float:
    """The distance between two series. `length` resamples both to so many points."""
    pair = [_input.one_series(a, "a", ()), _input.one_series(b, "b", ())]
    first, second = map(_streams.item_fields, pair)
    fields = {"a": first, "b": second, "comparison": _options.comparison(comparison)}
    names = _channel_names(pair)
    return _ask(
        lambda blank: float(blank._call("Distance", **fields).distance), normalize, length, names
    )


@_options.keywords(ComparisonOptions)
def pairwise_distances(
    X: ManySeries,
    Y: ManySeries | None = None,
    *,
    normalize: str = "z",
    length: int | None = None,
    **comparison: Unpack[ComparisonOptions],
) -> Floats:
    """The `distance` from each series of X to each of Y, or else of X, in the order given."""
    _options.refuse_unknown(comparison, ComparisonOptions)
    rows = _input.read_many(X, "series").batch
    columns = rows if Y is None else _input.read_many(Y, "series").batch
    if len(rows) == 0 or len(columns) == 0:
        return np.empty((len(rows), len(columns)))
    names = _channel_names(rows, columns)
    if Y is None:  # Among stored series, the server computes each pair once.
        settings = _settings(normalize, length, names)
        with temporary(shared_server().collection(unique_name("distances"), **settings)) as stored:
            stored._store(Write(rows, None, None, None, names=()))
            return stored.distance_matrix(**comparison).distances

    def matrix(blank: Collection) -> Floats:
        return blank.distance_matrix(rows, columns, **comparison).distances

    return _ask(matrix, normalize, length, names)
