"""Recordings' times: the user's own numbers, or moments, which travel as seconds in UTC."""

import datetime
from typing import Any, TypeAlias

import numpy as np

from warpkin import _arrays
from warpkin._arrays import Array
from warpkin._options import Fields
from warpkin._schema import DOUBLE, Floats, Message, enum_name
from warpkin.errors import DataTypeError, ShapeError

Time: TypeAlias = float | str | datetime.date | np.datetime64

_EPOCH = np.datetime64(0, "us")


def _moment(value: Any) -> np.datetime64:
    try:
        if isinstance(value, str):
            value = datetime.datetime.fromisoformat(value.replace("Z", "+00:00"))
        if getattr(value, "tzinfo", None):
            value = value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
        return np.datetime64(value, "us")
    except ValueError:
        raise DataTypeError(f"{value!r} is neither a number nor a date and time") from None


def encode(times: Any) -> tuple[Floats, str]:
    """The times as numbers, and their clock. A moment without a zone is in UTC."""
    dated = getattr(getattr(times, "dtype", None), "kind", "") == "M"
    array = np.asarray(times, "datetime64[us]" if dated else None)
    if array.ndim != 1:
        raise ShapeError(f"times must have one axis, and is shaped {array.shape}")
    if array.dtype.kind in "OU":
        array = np.array([_moment(value) for value in array.tolist()], "datetime64[us]")
    if array.dtype.kind == "M":
        return (array - _EPOCH) / np.timedelta64(1, "s"), "utc"
    return _arrays.real_array(array, "times").astype(DOUBLE), "numbers"


def decode(times: Floats, clock: int) -> Array:
    """Moments come back as datetime64 in UTC, to the microsecond."""
    if enum_name("Clock", clock) != "utc":
        return times
    moments: Array = _EPOCH + np.rint(times * 1e6).astype("timedelta64[us]")
    return moments


def decode_fields(messages: list[Message], *fields: str) -> list[list[Any]]:
    """A column for each optional time of messages that have a `clock`. An unset one is None."""
    clocks = [message.clock for message in messages]
    columns: list[list[Any]] = [[None] * len(messages) for _ in fields]
    for clock in set(clocks) - {0}:
        for field, column in zip(fields, columns, strict=True):
            rows = [
                row
                for row, message in enumerate(messages)
                if clocks[row] == clock and message.HasField(field)
            ]
            times = np.array([getattr(messages[row], field) for row in rows])
            for row, time in zip(rows, decode(times, clock), strict=True):
                column[row] = time
    return columns


def time_range(from_time: Time | None, to_time: Time | None) -> Fields | None:
    ends = {"from_time": from_time, "to_time": to_time}
    return {name: encode([end])[0][0] for name, end in ends.items() if end is not None} or None
