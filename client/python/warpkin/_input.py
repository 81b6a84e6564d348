"""Whatever users pass as one series or as many, with its axes and channel names made certain."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from warpkin import _arrays, _frames
from warpkin._arrays import AXES_HINT, Array, Batch, Names
from warpkin._frames import Many
from warpkin.errors import DataTypeError, InvalidArgumentError, ShapeError

_MOST_VALUES = 500_000
_FOREIGN_COLUMNS = ("Series", "ChunkedArray", "ListArray")  # Of Polars and Arrow.


def is_pandas(data: object) -> bool:
    return _arrays.is_frame(data) or _arrays.is_column(data)


def with_names(array: Array, stated: Names, subject: str) -> Array:
    """`stated` names the channels of an array that brings no names of its own."""
    if not stated:
        return array
    own = _arrays.names_of(array)
    if own:
        if set(map(str.casefold, own)) != set(map(str.casefold, stated)):
            raise ShapeError(
                f"{subject} has the channels {list(own)}, and channel_names is {list(stated)}; "
                "select or rename its columns"
            )
        return array
    if array.shape[-2] != len(stated):
        raise ShapeError(
            f"there are {len(stated)} channel_names, and the (channel, time) of {subject} is "
            f"{array.shape[-2:]}. {AXES_HINT}"
        )
    return _arrays.named(array, stated)


def channels_by_time(data: Any, subject: str, stated: Names) -> Array:
    """One series or recording. A frame has a row for each time and a column for each channel."""
    if type(data) is not np.ndarray and not _arrays.is_flat_list(data):
        data = data.values if _arrays.is_result(data, "Recording") else _frames.adopt(data)
        if is_pandas(data):
            return with_names(_frames.in_time_order(data, subject, stated), stated, subject)
        if isinstance(data, list | tuple) and data and _arrays.is_column(data[0]):
            data = _frames.stacked(data, subject)
    array = _arrays.real_array(data, subject)
    if array.ndim == 1:
        array = array[np.newaxis]
    elif array.ndim != 2:
        raise ShapeError(
            f"{subject} must be shaped (time,) or (channel, time), and is shaped {array.shape}"
        )
    elif array is not data:
        array = _arrays.named(array, _arrays.names_of(data))
    return with_names(array, stated, subject) if stated else array


def one_series(data: Any, subject: str, stated: Names) -> Array:
    array = channels_by_time(data, subject, stated)
    _check_size(array.shape, subject)
    return array


def one_query(query: Any, subject: str, stated: Names) -> Any:
    """A series, or a stored one's id."""
    if isinstance(query, str) or _arrays.is_date(query):
        return _arrays.text(query)
    return one_series(query, subject, stated)


def _check_size(shape: tuple[int, ...], subject: str) -> None:
    channels, length = shape
    if channels == 0 or length == 0:
        raise ShapeError(f"{subject} is empty")
    if channels > 1 and length == 1:
        raise ShapeError(f"{subject} has {channels} channels of one point each. {AXES_HINT}")
    if channels * length > _MOST_VALUES:
        raise InvalidArgumentError(
            f"{subject} has {channels * length:,} values, and the limit is {_MOST_VALUES:,}; "
            "store longer data as a recording"
        )


def read_many(
    data: Any,
    noun: str,
    stated: Names = (),
    *,
    reference: type | tuple[()] = (),
    taken: Sequence[Any] = (),
    rows: bool = False,
) -> Many:
    """In a list, items of the type `reference` stay as they are. Frames go to `_frames.many`."""
    if isinstance(data, str | bytes):
        raise DataTypeError(f"expected many series, and got the text {data!r}; put it in a list")
    data = _frames.adopt(data)
    if _arrays.is_column(data) and data.index.nlevels > 1 and data.dtype.kind != "O":
        data = data.to_frame(0)
    if type(data).__name__ in _FOREIGN_COLUMNS and hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if reference is str and _are_dates(data):
        data = _arrays.texts(data, "ids")
    if _arrays.is_result(data, "SeriesSet"):
        many = Many(data.values, data.ids, labels=data.labels, tags=data.tags)
    elif _arrays.is_frame(data):
        many = _frames.many(data, list(taken), rows, stated)
    elif hasattr(data, "tocsr"):  # Some sparse matrices are dicts.
        many = Many(_block(data))
    elif isinstance(data, Mapping):
        many = Many(list(data.values()), list(data))
        if isinstance(data, _frames.Labelled):
            many.labels = [data.labels.get(id) for id in data]
            many.tags = [data.tags.get(id, {}) for id in data]
    elif _is_ragged(data):
        many = Many(list(data), data.index if _arrays.is_column(data) else None)
    elif hasattr(data, "__array__") or not isinstance(data, Iterable):
        many = Many(_block(data))
    else:
        many = Many(list(data))
    if isinstance(many.batch, list):
        many.batch = [
            item if isinstance(item, reference) else one_series(item, f"{noun} {row}", stated)
            for row, item in enumerate(many.batch)
        ]
    else:
        _check_size(many.batch.shape[1:], f"each {noun}")
        many.batch = with_names(many.batch, stated, f"each {noun}")
    return many


def _are_dates(data: Any) -> bool:
    listed = isinstance(data, list | tuple) or getattr(data, "ndim", 0) == 1
    return listed and _arrays.is_date(next(iter(data), None))


def _is_ragged(data: Any) -> bool:
    """Whether it is an array or a Series with a series in each cell."""
    return getattr(data, "ndim", 0) == 1 and getattr(data.dtype, "kind", "") == "O"


def _block(data: Any) -> Array:
    array = _arrays.real_array(data, "the input")
    if array.ndim == 3:
        return _arrays.named(array, _arrays.names_of(data))
    if array.ndim != 2 or _arrays.names_of(data):
        raise ShapeError(
            "expected an array shaped (series, time) or (series, channel, time), and got "
            f"{array.shape}. Reshape your data with [x] or x[None] if it is one series"
        )
    return array[:, np.newaxis]


def doubtful_shape(batch: Batch) -> tuple[int, ...] | None:
    """The first series' (channel, time) if its axes look swapped, and otherwise None.

    They look swapped if no series names its channels, or has a point for each channel of the first.
    """
    if len(batch) == 0 or len(batch[0]) == 1 or _arrays.names_of(batch):
        return None
    shape: tuple[int, ...] = batch[0].shape
    uneven = batch if isinstance(batch, list) else [batch[0]]
    certain = any(series.shape[1] >= shape[0] or _arrays.names_of(series) for series in uneven)
    return None if certain else shape
