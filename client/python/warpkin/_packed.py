"""Between NumPy's arrays and packed fields, which `_schema` declares as runs of bytes."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpkin._schema import Message
from warpkin.errors import WarpkinError

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Runs: TypeAlias = Sequence[bytes]  # A packed field. A sender may cut it between any two numbers.

DOUBLE = np.dtype("<f8")


def pack(array: NDArray[Any]) -> Runs:
    """A packed `double` field with the array's numbers."""
    return [array.astype(DOUBLE, copy=False).tobytes()]


def doubles(runs: Runs) -> Floats:
    """The numbers of a packed `double` field, as a writable array."""
    return np.frombuffer(bytearray().join(runs[:]), DOUBLE)


def series_values(runs: Runs, channels: int) -> Floats:
    """As `doubles`, shaped (channel, time). For a short series this is quicker than reshaping."""
    data = bytearray().join(runs[:])
    length, rest = divmod(len(data), DOUBLE.itemsize * channels)
    if rest:
        raise WarpkinError("the server sent a malformed reply")
    return np.ndarray((channels, length), DOUBLE, data)


def count_doubles(runs: Runs) -> int:
    return sum(map(len, runs[:])) // DOUBLE.itemsize


def integers(runs: Runs) -> Integers:
    """The numbers of a packed integer or `bool` field, none of them negative."""
    data = np.frombuffer(b"".join(runs[:]), np.uint8)
    if data.max(initial=0) < 0x80:
        return data.astype(np.int64)
    # A varint has seven bits a byte, lowest first. The top bit is set in all but its last byte.
    ends = np.flatnonzero(data < 0x80) + 1
    sizes = np.diff(ends, prepend=0)
    starts = ends - sizes
    shifts = 7 * (np.arange(data.size) - np.repeat(starts, sizes))
    numbers: Integers = np.add.reduceat((data & 0x7F).astype(np.int64) << shifts, starts)
    return numbers


def offsets_of(counts: ArrayLike) -> Integers:
    """Where each of consecutive parts starts, and where the last one ends."""
    offsets: Integers = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
    return offsets


def integer_offsets(runs: list[bytes]) -> Integers:
    """The offsets of each run's numbers within `integers(runs)`."""
    last_bytes = np.flatnonzero(np.frombuffer(b"".join(runs), np.uint8) < 0x80)
    return np.searchsorted(last_bytes, offsets_of([len(run) for run in runs]))


class Columns:
    """Joins each repeated field over the messages of a stream."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self.messages = list(messages)

    def doubles(self, field: str) -> Floats:
        return doubles(self.items(field))

    def integers(self, field: str) -> Integers:
        return integers(self.items(field))

    def items(self, field: str) -> list[Any]:
        joined: list[Any] = []
        for part in self.messages:
            joined += getattr(part, field)[:]  # A slice is quicker than iterating.
        return joined
