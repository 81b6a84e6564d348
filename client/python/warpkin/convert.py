"""Other layouts of series, as Warpkin takes them."""

import datetime
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from warpkin import _arrays, _columns, _frames, _input
from warpkin._arrays import Array
from warpkin._times import Spelling
from warpkin.errors import DataTypeError, InvalidArgumentError, ShapeError


def from_tslearn(dataset: ArrayLike | Iterable[ArrayLike]) -> Array | list[Array]:
    """Turns (series, time, channel), or a list of (time, channel), into (series, channel, time).

    Series that are padded with NaN lose the padding. Uneven ones come back as a list.
    """
    if _input.is_pandas(_frames.adopt(dataset)):
        raise DataTypeError("a frame has no axes to swap; pass it as it is, without from_tslearn")
    if isinstance(dataset, list | tuple):
        batch = [_unpadded(_swapped(each, f"series {row}")) for row, each in enumerate(dataset)]
        alike = len({(series.shape, _arrays.names_of(series)) for series in batch}) == 1
        return _arrays.named(np.stack(batch), _arrays.names_of(batch[0])) if alike else batch
    array = _arrays.real_array(dataset, "the data set")
    if array.ndim not in (2, 3):
        raise ShapeError(f"expected (series, time, channel), and got the shape {array.shape}")
    block: Array = np.atleast_3d(array).transpose(0, 2, 1)
    padded = np.isnan(block[:, :, -1:]).all(axis=1).any()
    return [_unpadded(series) for series in block] if padded else block


def _swapped(series: Any, subject: str) -> Array:
    array = _input.channels_by_time(series, subject, ())
    return array if np.ndim(series) == 1 or _input.is_pandas(series) else array.T


def _unpadded(series: Array) -> Array:
    present = np.flatnonzero(~np.isnan(series).all(axis=0))
    return series[:, : present.max(initial=-1) + 1]


def from_long(
    frame: Any,
    *,
    id: str | list[str],
    time: str | None,
    values: str | list[str],
    label: str | None = None,
    tags: str | Iterable[str] = (),
    time_format: str | None = None,
    time_zone: str | datetime.tzinfo | None = None,
) -> _frames.Labelled:
    """The series of a frame with a row for each point, by id and in time order.

    `id` and `time` name columns or levels of the index; several columns may make an id. With
    `time=None` the rows are in order already. `values` names a column for each channel, and the
    arrays carry those names. `time_format` is as for `strptime`, and `time_zone` is that of dates
    without one; they are needed only where the order would be in doubt.

    `label` and `tags` name columns that are constant within each series. The dict has them by id as
    its `labels` and `tags`, and `write` stores them.
    """
    frame = _frames.adopt(frame)
    keys = [_column(frame, name) for name in _listed(id)]
    index = frame.iloc[:, :0].set_index(keys).index
    numbers, unique = _frames.numbered(index, sort=True)
    ids = _arrays.texts(unique, "id")
    if len(set(ids)) < len(ids):
        raise InvalidArgumentError(
            f'{id!r} has ids that differ only in type, as 1 and "1" do; give them all one type'
        )
    for name in _listed(values):
        _require(name, frame.columns)
    channels = frame[_listed(values)]
    points = _arrays.real_array(channels, "the frame").T
    points = _arrays.named(points, _columns.channel_names(channels.columns))
    times = None if time is None else _column(frame, time)
    spelling = Spelling(format=time_format, zone=time_zone)
    batch = _frames.split(points, numbers, times, spelling, frame.index)

    def of_each(name: str) -> list[Any]:
        advice = "a label or a tag needs one value for each id"
        return list(_frames.once_each(_column(frame, name), numbers, advice))

    series = _frames.Labelled(zip(ids, batch, strict=True))
    series.labels = {} if label is None else dict(zip(ids, of_each(label), strict=True))
    columns = {name: of_each(name) for name in _listed(tags)}
    series.tags = {
        key: {name: column[row] for name, column in columns.items()} for row, key in enumerate(ids)
    }
    return series


def _listed(names: Any) -> list[Any]:
    return [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)


def _require(name: Any, names: Any) -> None:
    if name not in names:
        raise InvalidArgumentError(f"the frame has no column {name!r}")


def _column(frame: Any, name: Any) -> Any:
    if name in frame.columns:
        return frame[name]
    _require(name, frame.index.names)
    return frame.index.get_level_values(name)
