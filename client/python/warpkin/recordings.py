"""A collection of recordings: long series that grow, and the search for patterns in them."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from warpkin import _arrays, _options, _streams, _tags, _times, filters, results
from warpkin._arrays import Array, ManySeries
from warpkin._handle import Handle
from warpkin._options import ComparisonOptions, Fields
from warpkin._progress import Reporter, Watcher
from warpkin._schema import DOUBLE, Message, enum_number, message
from warpkin._tags import Tags
from warpkin._times import Time
from warpkin.errors import NotFoundError, ShapeError
from warpkin.filters import Filter
from warpkin.results.common import read_settings
from warpkin.results.recordings import read_matches, read_recording

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Stretch:
    """A range of a stored recording, as a pattern. Stretches that overlap it are left out."""

    id: str
    start: int
    length: int


@dataclass(frozen=True, eq=False)
class Piece:
    """Points for `Recordings.append_many`. The fields are the arguments of `append`."""

    id: str
    values: ArrayLike
    times: ArrayLike | None = None
    start: int | None = None
    label: object = None
    tags: Tags | None = None


def _cut(piece: Piece, values: Array, start: int | None) -> Iterator[bytes]:
    """The piece, as serialised requests."""
    channels, length = values.shape
    index = getattr(piece.values, "index", None)
    dated = _arrays.is_instance(index, "pandas", "DatetimeIndex")
    given = index if piece.times is None and dated else piece.times
    times, clock = (None, None) if given is None else _times.encode(given)
    if values.size == 0:
        raise ShapeError(f"recording {piece.id!r} is given no points")
    if times is not None and len(times) != length:
        raise ShapeError(f"recording {piece.id!r} is given {length} points and {len(times)} times")
    first: Fields = {
        "start": start,
        "label": _arrays.text(piece.label),
        "tags": _tags.encode(piece.tags),
        "clock": enum_number("Clock", clock, "the clock"),
    }
    step = max(1, _streams.WRITE_BYTES // (DOUBLE.itemsize * channels))
    for offset in range(0, length, step):
        points = slice(offset, offset + step)
        fields = {
            "id": _arrays.text(piece.id),
            "times": None if times is None else _arrays.to_bytes(times[points]),
            **_streams.item_fields(values[:, points]),
            **first,
        }
        yield message("AppendRecordingsRequest", pieces=[fields]).SerializeToString()
        first = {}


class Recordings(Handle):
    """Recordings on a server; see `Client.recordings`.

    Values are shaped (time,) or (channel, time), or are a frame with a column for each channel.
    Times are numbers in any unit, or dates and times, which are in UTC unless they have a zone.
    """

    def append(
        self,
        id: str,
        values: ArrayLike,
        *,
        times: ArrayLike | None = None,
        start: int | None = None,
        label: object = None,
        tags: Tags | None = None,
        replace: bool = False,
    ) -> results.Appended:
        """Adds points at the end, creating what is missing. NaN marks a gap.

        `times` default to a DatetimeIndex of the values. With `start`, the position of the first
        point, the call is safe to repeat: points that are there already are compared and not added
        again. With `replace` and no `start`, the recording becomes exactly these points.
        """
        return self.append_many([Piece(id, values, times, start, label, tags)], replace=replace)

    def append_many(self, pieces: Iterable[Piece], *, replace: bool = False) -> results.Appended:
        """Appends all of the pieces or none."""
        arrays, parts, seen = [], [], set()
        for piece in pieces:
            start = piece.start
            if start is None and not replace and piece.id not in seen:
                start = self._length(piece.id)
            seen.add(piece.id)
            arrays.append(_arrays.channels_by_time(piece.values, f"recording {piece.id!r}"))
            parts.append(_cut(piece, arrays[-1], start))
        requests = _streams.transaction(
            "AppendRecordingsRequest",
            self._write_fields(replace),
            _streams.gathered(item for part in parts for item in part),
        )
        with self._explaining_axes(arrays):
            reply = self._connection.upload("AppendRecordings", requests)
        return results.Appended._read(reply, settings=read_settings(reply.collection.settings))

    def read(
        self,
        id: str,
        start: int = 0,
        length: int | None = None,
        *,
        from_time: Time | None = None,
        to_time: Time | None = None,
    ) -> results.Recording:
        """Up to `length` points from `start` on, within the inclusive times; by default all."""
        times = _times.time_range(from_time, to_time)
        fields = {"id": _arrays.text(id), "start": start, "length": length, "times": times}
        with self._connection.download("ReadRecording", collection=self.name, **fields) as replies:
            return read_recording(list(replies))

    def find(
        self,
        pattern: ArrayLike | Stretch,
        k: int | None = None,
        *,
        max_distance: float | None = None,
        where: Filter | None = None,
        from_time: Time | None = None,
        to_time: Time | None = None,
        pruning: str | None = None,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.Matches:
        """The `k` best stretches that do not overlap, or all within `max_distance`."""
        (matches,) = self.find_batch(
            [pattern],
            k,
            max_distance=max_distance,
            where=where,
            from_time=from_time,
            to_time=to_time,
            pruning=pruning,
            **comparison,
        )
        return matches

    def find_batch(
        self,
        patterns: ManySeries | Iterable[Any],
        k: int | None = None,
        *,
        max_distance: float | None = None,
        where: Filter | None = None,
        from_time: Time | None = None,
        to_time: Time | None = None,
        pruning: str | None = None,
        progress: Watcher = False,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.MatchesBatch:
        """`find` for many patterns."""
        batch = _arrays.many_series(patterns, "pattern", Stretch)
        first = {
            "collection": self.name,
            "k": k,
            "max_distance": max_distance,
            "comparison": _options.comparison(comparison),
            "filter": filters.encode(where),
            "times": _times.time_range(from_time, to_time),
            "pruning": _options.pruning(pruning),
        }
        requests = _streams.queries("FindRequest", first, "patterns", batch)
        found: list[results.Matches] = []
        pending: list[Message] = []
        with (
            self._explaining_axes(batch),
            Reporter(progress) as reporter,
            self._connection.exchange("Find", requests) as replies,
        ):
            for reply in replies:
                pending.append(reply)
                if not reply.more:
                    found.append(read_matches(pending))
                    pending = []
                    reporter.report("patterns", len(found), len(batch))
        return results.MatchesBatch(found)

    def _length(self, id: str) -> int:
        with contextlib.suppress(NotFoundError):
            return self.read(id, length=0).info.length
        return 0
