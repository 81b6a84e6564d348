"""A collection of recordings: long series that grow, and the search for patterns in them."""

from __future__ import annotations

import datetime
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike

from warpkin import (
    _arrays,
    _columns,
    _frames,
    _input,
    _options,
    _streams,
    _tags,
    _times,
    filters,
    results,
)
from warpkin._arrays import Array, ManySeries, Names
from warpkin._matching import Matcher
from warpkin._options import ComparisonOptions, Fields
from warpkin._packed import DOUBLE, Floats, pack
from warpkin._patterns import Stretch as Stretch
from warpkin._progress import Reporter, Watcher
from warpkin._schema import Message, enum_number, message
from warpkin._tags import Tags
from warpkin._times import Time
from warpkin._watchable import Watchable
from warpkin.errors import (
    DeadlineExceededError,
    InvalidArgumentError,
    ShapeError,
    UnavailableError,
    WarpkinError,
)
from warpkin.filters import Filter
from warpkin.results.common import read_settings
from warpkin.results.recordings import read_matches, read_profile, read_recording

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True, eq=False)
class Piece:
    """Points for `Recordings.append_many`. The fields are the arguments of `append`."""

    id: str
    values: ArrayLike
    times: ArrayLike | str | None = None
    start: int | None = None
    label: object = None
    tags: Tags | None = None
    channel_names: Sequence[str] | None = None
    time_format: str | None = None
    time_unit: str | None = None
    time_zone: str | datetime.tzinfo | None = None


class _Points(NamedTuple):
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


def _read_points(piece: Piece, names: Names) -> _Points:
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
        return _Points(values, None, None)
    sort = times is None or isinstance(piece.times, str)
    numbers, clock, rows = _times.encode(given, _times.Spelling(*spelling), sort)
    if len(numbers) != values.shape[1]:
        raise ShapeError(
            f"{subject} is given {values.shape[1]} points and {len(numbers)} times; its "
            f"(channel, time) is {values.shape}"
        )
    return _Points(values[:, rows], numbers, clock, given)


def _requests_for(
    piece: Piece, points: _Points, start: int | None, request: str = "AppendRecordingsRequest"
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


def _outcome_is_unknown(error: BaseException) -> bool:
    lost = isinstance(error, UnavailableError | DeadlineExceededError | KeyboardInterrupt)
    return lost or type(error) is WarpkinError


class Recordings(Watchable):
    """Recordings on a server; see `Client.recordings`.

    Values are shaped (time,) or (channel, time), or are a frame with a column for each channel.
    Times are numbers in any unit, or dates and times, which are in UTC unless they have a zone.
    """

    def append(
        self,
        id: str,
        values: ArrayLike,
        *,
        times: ArrayLike | str | None = None,
        start: int | None = None,
        label: object = None,
        tags: Tags | None = None,
        channel_names: Sequence[str] | None = None,
        time_format: str | None = None,
        time_unit: str | None = None,
        time_zone: str | datetime.tzinfo | None = None,
        replace: bool = False,
        token: str | None = None,
    ) -> results.Appended:
        """Adds points at the end, creating what is missing. NaN marks a gap.

        `times` default to the time index or time column of a frame, and may name a column.
        `time_format` spells text as for `strptime`. `time_unit` is "s", "ms", "us" or "ns", and
        makes dates of numbers that count from 1970. `time_zone` is that of dates without one.

        Points with times that are there already are compared and not added again. So are those
        from `start` on, the position of the first point. With `replace` and no `start`, the
        recording becomes exactly these points.

        A call with the `token` of an earlier one stores nothing more. If a call fails and may have
        been stored, its exception has the `token` to repeat it with.
        """
        spelling = (time_format, time_unit, time_zone)
        piece = Piece(id, values, times, start, label, tags, channel_names, *spelling)
        return self.append_many([piece], replace=replace, token=token)

    def append_many(
        self, pieces: Iterable[Piece], *, replace: bool = False, token: str | None = None
    ) -> results.Appended:
        """Appends all of the pieces or none."""
        arrays, parts = [], []
        ends: dict[str, int] = {}  # Of pieces with a start. The next piece of that id goes there.
        at_end = False  # Whether the server is to place some piece.
        axes_shown = False  # Whether times or a frame show which axis is the time.
        for piece in pieces:
            points = _read_points(piece, self._names(piece.channel_names))
            id = _arrays.text(piece.id)
            start = ends.get(id) if piece.start is None else piece.start
            if start is not None:
                ends[id] = start + points.values.shape[1]
            at_end |= start is None and not replace
            arrays.append(points.values)
            axes_shown |= points.times is not None or _input.is_pandas(piece.values)
            parts.append(_requests_for(piece, points, start))
        if not axes_shown:
            self._refuse_swapped_axes(arrays)
        if at_end and not token:
            token = uuid.uuid4().hex
        requests = _streams.transaction(
            "AppendRecordingsRequest",
            self._write_fields(replace) | {"at_end": at_end, "token": token},
            _streams.gathered(item for part in parts for item in part),
        )
        try:
            with self._explaining_axes(arrays):
                reply = self._connection.upload("AppendRecordings", requests)
        except (WarpkinError, KeyboardInterrupt) as error:
            if token and _outcome_is_unknown(error):
                vars(error)["token"] = token
                advice = f"The append may have been stored; repeat it with token={token!r}"
                error.args = (f"{error}. {advice}".removeprefix(". "),)
            raise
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

    @_options.keywords(ComparisonOptions)
    def find(
        self,
        pattern: ArrayLike | Stretch,
        k: int | None = None,
        *,
        max_distance: float | None = None,
        spacing: int | str | None = None,
        where: Filter | str | None = None,
        from_time: Time | None = None,
        to_time: Time | None = None,
        from_position: int | None = None,
        to_position: int | None = None,
        channel_names: Sequence[str] | None = None,
        pruning: str | None = None,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.Matches:
        """The `k` best stretches, or all within `max_distance`.

        The starts of two matches differ by at least `spacing`: points, or a percentage of the
        pattern's length such as "25%". The default, "100%", lets none overlap. Only stretches
        wholly within the inclusive times and positions are searched.
        """
        (matches,) = self.find_batch(
            [pattern],
            k,
            max_distance=max_distance,
            spacing=spacing,
            where=where,
            from_time=from_time,
            to_time=to_time,
            from_position=from_position,
            to_position=to_position,
            channel_names=channel_names,
            pruning=pruning,
            **comparison,
        )
        return matches

    @_options.keywords(ComparisonOptions)
    def find_batch(
        self,
        patterns: ManySeries | Iterable[Any],
        k: int | None = None,
        *,
        max_distance: float | None = None,
        spacing: int | str | None = None,
        where: Filter | str | None = None,
        from_time: Time | None = None,
        to_time: Time | None = None,
        from_position: int | None = None,
        to_position: int | None = None,
        channel_names: Sequence[str] | None = None,
        pruning: str | None = None,
        progress: Watcher = False,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.MatchesBatch:
        """`find` for many patterns."""
        names = self._names(channel_names)
        batch = _input.read_many(patterns, "pattern", names, reference=Stretch).batch
        first = {
            "collection": self.name,
            "k": k,
            "max_distance": max_distance,
            "comparison": _options.comparison(comparison),
            "filter": filters.encode(where),
            "times": _times.time_range(from_time, to_time),
            "from_position": from_position,
            "to_position": to_position,
            "spacing": None if spacing is None else str(spacing),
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

    @_options.keywords(ComparisonOptions)
    def profile(
        self,
        pattern: ArrayLike | Stretch,
        id: str | None = None,
        *,
        from_time: Time | None = None,
        to_time: Time | None = None,
        from_position: int | None = None,
        to_position: int | None = None,
        channel_names: Sequence[str] | None = None,
        **comparison: Unpack[ComparisonOptions],
    ) -> results.Profile:
        """The distance from `pattern` to the stretch at every start of the recording `id`.

        By default that is the pattern's recording, or the only one. The range is as for `find`.
        """
        names = self._names(channel_names)
        batch = _input.read_many([pattern], "pattern", names, reference=Stretch).batch
        fields = {
            "collection": self.name,
            "pattern": _streams.item_fields(batch[0]),
            "id": _arrays.text(id),
            "comparison": _options.comparison(comparison),
            "times": _times.time_range(from_time, to_time),
            "from_position": from_position,
            "to_position": to_position,
        }
        with (
            self._explaining_axes(batch),
            self._connection.download("DistanceProfile", **fields) as replies,
        ):
            return read_profile(list(replies))
