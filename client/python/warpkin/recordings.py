"""A collection of recordings: long series that grow, and the search for patterns in them."""

from __future__ import annotations

import datetime
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from warpkin import (
    _appending,
    _arrays,
    _input,
    _options,
    _streams,
    _times,
    filters,
    results,
)
from warpkin._appending import Piece as Piece
from warpkin._arrays import ManySeries
from warpkin._options import ComparisonOptions, Span
from warpkin._patterns import Stretch as Stretch
from warpkin._progress import Reporter, Watcher
from warpkin._schema import Message
from warpkin._tags import Tags
from warpkin._times import Time
from warpkin._watchable import Watchable
from warpkin.errors import (
    DeadlineExceededError,
    UnavailableError,
    WarpkinError,
)
from warpkin.filters import Filter
from warpkin.results.common import read_settings
from warpkin.results.recordings import read_matches, read_profile, read_recording
from warpkin.results.storage import read_collection

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _outcome_is_unknown(error: BaseException) -> bool:
    lost = isinstance(error, UnavailableError | DeadlineExceededError | KeyboardInterrupt)
    return lost or type(error) is WarpkinError


class Recordings(Watchable):
    """Recordings on a server; see `Client.recordings`.

    Values are shaped (time,) or (channel, time), or are a frame with a column for each channel.
    Times are numbers in any unit, or dates and times, which are in UTC unless they have a zone.
    """

    _holds_recordings = True

    def append(
        self,
        id: str,
        values: ArrayLike | results.Recording,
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
        self,
        pieces: Iterable[Piece | results.Recording],
        *,
        replace: bool = False,
        token: str | None = None,
    ) -> results.Appended:
        """Appends all of the pieces or none. What `read` gave is a piece too."""
        arrays, parts = [], []
        ends: dict[str, int] = {}  # Of pieces with a start. The next piece of that id goes there.
        at_end = False  # Whether the server is to place some piece.
        axes_shown = False  # Whether times or a frame show which axis is the time.
        for piece in map(_appending.unpacked, pieces):
            points = _appending.read_points(piece, self._names(piece.channel_names))
            id = _arrays.text(piece.id)
            start = ends.get(id) if piece.start is None else piece.start
            if start is not None:
                ends[id] = start + points.values.shape[1]
            at_end |= start is None and not replace
            arrays.append(points.values)
            axes_shown |= points.times is not None or _input.is_pandas(piece.values)
            parts.append(_appending.requests_for(piece, points, start))
        if not axes_shown:
            self._refuse_swapped_axes(arrays)
        requests = _streams.gathered(item for part in parts for item in part)
        with self._explaining_axes(arrays):
            return self._append(requests, replace=replace, at_end=at_end, token=token)

    def append_tick(
        self,
        values: ArrayLike | Mapping[Any, Any],
        ids: Iterable[Any] | None = None,
        *,
        time: Time | None = None,
        channel_names: Sequence[str] | None = None,
        time_format: str | None = None,
        time_unit: str | None = None,
        time_zone: str | datetime.tzinfo | None = None,
        token: str | None = None,
    ) -> results.Appended:
        """Adds one point to each of many recordings, much faster than `append_many`.

        `values` is a dict or a pandas Series by id, a frame with a row for each id and a column for
        each channel, or an array shaped (id,) or (id, channel) that goes with `ids`. `time` holds
        for all. A row of a frame brings its own, unless that is a plain number. The rest is as for
        `append`.
        """
        spelling = _times.Spelling(time_format, time_unit, time_zone)
        tick = _appending.Tick(values, ids, time, spelling, self._names(channel_names))
        parts = _streams.gathered(tick.parts())
        return self._append(parts, replace=False, at_end=True, token=token)

    def _append(
        self, parts: Iterable[bytes], *, replace: bool, at_end: bool, token: str | None
    ) -> results.Appended:
        if at_end and not token:
            token = uuid.uuid4().hex
        first = self._write_fields(replace) | {"at_end": at_end, "token": token}
        requests = _streams.transaction("AppendRecordingsRequest", first, parts)
        try:
            reply = self._connection.upload("AppendRecordings", requests)
        except (WarpkinError, KeyboardInterrupt) as error:
            if token and _outcome_is_unknown(error):
                vars(error)["token"] = token
                advice = f"The append may have been stored; repeat it with token={token!r}"
                error.args = (f"{error}. {advice}".removeprefix(". "),)
            raise
        return results.Appended._read(reply, settings=read_settings(reply.collection.settings))

    def set_retention(
        self, *, keep_points: int | None = None, keep_time: Span | None = None
    ) -> results.CollectionInfo:
        """Keeps only so much of each recording, from now on. With neither, it keeps everything.

        `keep_time` is a timedelta, text such as "7d", or a number in the unit of the times.
        """
        retention = _options.retention(keep_points, keep_time) or {"points": 0}
        reply = self._call("UpdateCollection", retention=retention)
        self._forget("retention")
        return read_collection(reply.collection)

    def trim(
        self,
        ids: Iterable[Any] | None = None,
        *,
        where: Filter | str | None = None,
        before: Time | None = None,
        before_position: int | None = None,
    ) -> int:
        """Lets the points before a time or a position expire, and returns how many they were.

        It trims the recordings with `ids`, or those that pass `where`, or else all.
        """
        names = None if ids is None else _arrays.texts(ids, "ids")
        if names == []:
            return 0
        time = _times.time_range(before, None) or {}
        reply = self._call(
            "TrimRecordings",
            ids=names,
            filter=filters.encode(where),
            before_position=before_position,
            before_time=time.get("from_time"),
            clock=time.get("clock"),
        )
        return int(reply.points)

    def read(
        self,
        id: str,
        start: int = 0,
        length: int | None = None,
        *,
        from_time: Time | None = None,
        to_time: Time | None = None,
    ) -> results.Recording:
        """Up to `length` points from `start` on, within the inclusive times; by default all.

        A range with expired points is an InvalidArgumentError. The default is all that is held.
        """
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
        many = _input.read_many(patterns, "pattern", names, reference=Stretch)
        batch = many.batch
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
        return results.MatchesBatch(found, many.ids())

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
