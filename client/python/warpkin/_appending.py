"""Turns the points of an append into serialised requests."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from warpkin import _arrays, _columns, _dates, _frames, _input, _streams, _tags, _times
from warpkin._arrays import Array, Names
from warpkin._matching import Matcher
from warpkin._options import Fields
from warpkin._packed import DOUBLE, Floats, pack
from warpkin._schema import enum_number, message
from warpkin._tags import Tags
from warpkin.errors import InvalidArgumentError, ShapeError
from warpkin.results import Recording
from warpkin.results.base import data_frame

_ID_BYTES = 64  # About; even the longest ids then keep a message within its limit.


@dataclass(frozen=True, eq=False)
class Piece:
    """Points for `Recordings.append_many`. The fields are the arguments of `append`."""

    id: str
    values: ArrayLike | Recording
    times: ArrayLike | str | None = None
    start: int | None = None
    label: object = None
    tags: Tags | None = None
    channel_names: Sequence[str] | None = None
    time_format: str | None = None
    time_unit: str | None = None
    time_zone: str | datetime.tzinfo | None = None


def unpacked(piece: Piece | Recording) -> Piece:
    """What `read` gave brings its times, label and tags, unless the piece has its own."""
    if isinstance(piece, Recording):
        piece = Piece(piece.info.id, piece)
    read = piece.values
    if not isinstance(read, Recording):
        return piece
    return replace(
        piece,
        values=read.values,
        times=read.times if piece.times is None else piece.times,
        label=read.info.label if piece.label is None else piece.label,
        tags={**read.info.tags, **(piece.tags or {})},
    )


class Points(NamedTuple):
    """A piece as it is sent."""

    values: Array
    times: Floats | None
    clock: str | None
    given_times: Any = None


def _without_times(frame: Any, times: Any) -> tuple[Any, Any]:
    """A frame or Series less the column that `times` is or names, and the times of its rows."""
    columns = getattr(frame, "columns", ())
    if isinstance(times, str):
        if times not in columns:
            raise InvalidArgumentError(f"the frame has no column {times!r}")
        times = frame[times]
    if _arrays.is_column(times):
        if not times.index.equals(frame.index):
            times = Matcher(len(frame), frame.index, frame.index).arrange(times, "times")
        if times.name in columns:
            frame = frame.drop(columns=[times.name])
    return frame.reset_index(drop=True), times


def read_points(piece: Piece, names: Names) -> Points:
    subject = f"recording {piece.id!r}"
    data = _frames.adopt(piece.values)
    times = piece.times
    own_times = None
    if _input.is_pandas(data):
        if times is not None:
            data, times = _without_times(data, times)
        values, own_times = _frames.points(data, subject, names)
        if own_times is None and data.ndim == 1 and _columns.could_be_channels(data.index):
            raise ShapeError(
                f"the index of {subject} may name channels. For one point of them, pass "
                ".to_frame().T. For points of one channel, pass .to_numpy()"
            )
        values = _input.with_names(values, names, subject)
    else:
        values = _input.channels_by_time(data, subject, names)
    if values.size == 0:
        raise ShapeError(f"{subject} is given no points")
    if times is not None and own_times is not None:
        raise InvalidArgumentError(
            f"{subject} is given times, and has a column {own_times.name!r} too; drop it, or list "
            "it in channel_names"
        )
    spelling = (piece.time_format, piece.time_unit, piece.time_zone)
    given = own_times if times is None else times
    if given is None:
        if any(spelling):
            raise InvalidArgumentError(f"{subject} is told how to read times, and has none")
        return Points(values, None, None)
    sort = times is None or isinstance(piece.times, str)
    numbers, clock, rows = _times.encode(given, _times.Spelling(*spelling), sort)
    if len(numbers) != values.shape[1]:
        raise ShapeError(
            f"{subject} is given {values.shape[1]} points and {len(numbers)} times; its "
            f"(channel, time) is {values.shape}"
        )
    return Points(values[:, rows], numbers, clock, given)


def requests_for(
    piece: Piece, points: Points, start: int | None, request: str = "AppendRecordingsRequest"
) -> Iterator[bytes]:
    """The piece, as serialised requests."""
    channels, length = points.values.shape
    first: Fields = {"label": _arrays.text(piece.label), "tags": _tags.encode(piece.tags)}
    step = max(1, _streams.WRITE_BYTES // (DOUBLE.itemsize * channels))
    for offset in range(0, length, step):
        run = slice(offset, offset + step)
        fields = {
            "id": _arrays.text(piece.id),
            "start": None if start is None else start + offset,
            "times": None if points.times is None else pack(points.times[run]),
            "clock": enum_number("Clock", points.clock, "the clock"),
            **_streams.item_fields(points.values[:, run]),
            **first,
        }
        yield message(request, pieces=[fields]).SerializeToString()
        first = {}


class Tick:
    """The arguments of `Recordings.append_tick`, checked before anything is sent."""

    def __init__(
        self, data: Any, ids: Any, time: Any, spelling: _times.Spelling, names: Names
    ) -> None:
        data = _frames.adopt(data)
        if isinstance(data, Mapping) and any(map(_arrays.is_column, data.values())):
            data = data_frame(dict(data)).T  # So that the channels go by their names.
        if isinstance(data, Mapping) or _input.is_pandas(data):
            if ids is not None:
                raise InvalidArgumentError("the values have their ids already, as keys or index")
            ids = list(data) if isinstance(data, Mapping) else _index_of_ids(data)
        if ids is None:
            raise InvalidArgumentError("give the ids, or values that have them as keys or as index")
        if time is None and _dates.is_time(getattr(data, "name", None)):
            time = data.name  # It is a row of a frame with a time index.
        self._ids = _arrays.texts(ids, "ids")
        values = _values_of_tick(data, names)
        if values.shape[1] != len(self._ids) or values.size == 0:
            raise ShapeError(
                f"a tick has {len(self._ids)} ids and values shaped {values.shape[::-1]}; it "
                "needs a value for each id, or a row of channels"
            )
        self._values = np.asarray(values).T
        self._fields: Fields = {
            "channels": len(values),
            "channel_names": _arrays.names_of(values) or names or None,
        }
        if time is not None:
            if np.ndim(time) != 0:
                raise ShapeError("a tick has one time; append_many takes one for each recording")
            numbers, clock, _ = _times.encode([time], spelling, sort=False)
            self._fields["times"] = pack(numbers)
            self._fields["clock"] = enum_number("Clock", clock, "the clock")

    def parts(self) -> Iterator[bytes]:
        """Serialised requests, each with one piece for many recordings."""
        step = max(1, _streams.WRITE_BYTES // (_ID_BYTES + self._values[0].size * DOUBLE.itemsize))
        for start in range(0, len(self._ids), step):
            run = slice(start, start + step)
            piece = {"ids": self._ids[run], "values": pack(self._values[run]), **self._fields}
            yield message("AppendRecordingsRequest", pieces=[piece]).SerializeToString()


def _index_of_ids(data: Any) -> Any:
    numbered = type(data.index).__name__ == "RangeIndex"
    if numbered or _columns.is_time_index(data.index):
        raise InvalidArgumentError(
            "the index of a tick must hold the ids: use set_index, or pass one row of a frame that "
            "has a column for each recording"
        )
    return data.index


def _values_of_tick(data: Any, names: Names) -> Array:
    """Shaped (channel, id). A frame's columns give it the names of its channels."""
    if _arrays.is_frame(data):
        values, times = _frames.points(data.reset_index(drop=True), "the tick", names)
        if times is not None:
            raise InvalidArgumentError(f"a tick has one time; pass it in place of {times.name!r}")
        return values
    values = _arrays.real_array(
        list(data.values()) if isinstance(data, Mapping) else data, "a tick"
    )
    if values.ndim not in (1, 2):
        raise ShapeError(f"a tick is shaped (id,) or (id, channel), not {values.shape}")
    return values[np.newaxis] if values.ndim == 1 else values.T
