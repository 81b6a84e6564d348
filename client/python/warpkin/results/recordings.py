"""Recordings, and the matches of patterns in them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpkin import _arrays, _times
from warpkin._arrays import Array
from warpkin._packed import Columns, Floats, Integers, series_values
from warpkin._schema import Message
from warpkin.results.base import Record, Rows, Table, counted, data_frame, repeated, unless_empty
from warpkin.results.common import Report, Settings, read_report, read_settings, sum_reports
from warpkin.results.storage import SeriesInfo, read_list


@dataclass(frozen=True, repr=False)
class Appended(Record):
    """Each recording is added, extended, replaced or unchanged. `points` were written.

    `repeated` says that an earlier call with the same token did that.
    """

    created: bool
    added: int
    extended: int
    replaced: int
    unchanged: int
    points: int
    repeated: bool
    settings: Settings


@dataclass(frozen=True, repr=False, eq=False)
class Recording(Record):
    """Points from the position `start` on, shaped (channel, time). NaN marks a gap."""

    info: SeriesInfo
    start: int
    values: Floats
    times: Array | None
    channel_names: list[str] | None

    def to_pandas(self) -> Any:
        """A column for each channel, indexed by time or else by position."""
        positions = range(self.start, self.start + self.values.shape[1])
        index = positions if self.times is None else self.times
        frame = data_frame(np.asarray(self.values).T, index=index, columns=self.channel_names)
        return frame if self.times is None else frame.rename_axis("time")

    def _title(self) -> str:
        return f"{counted(self.values.shape[1], 'point')} of {self.info.id}"

    def _curves(self) -> Iterator[tuple[str, Any]]:
        names = self.channel_names or [f"channel {n}" for n in range(len(self.values))]
        return zip(names, self.values, strict=True)

    def _html_table(self) -> str:
        return self.info._html_table()


def read_recording(replies: list[Message]) -> Recording:
    info = replies[0].info
    parts = [series_values(reply.values, info.channels) for reply in replies]
    times = _times.decode(Columns(replies).doubles("times"), info.clock) if info.clock else None
    names = replies[0].channel_names[:]
    values = _arrays.named(np.concatenate(parts, axis=1), names)
    return Recording(read_list([info])[0], replies[0].start, values, times, names or None)


@dataclass(frozen=True, repr=False, eq=False)
class Items(Table):
    """Stretches or whole series. Item i covers the positions starts[i]:ends[i] of ids[i].

    The times are those of its first and last point, or None.
    """

    ids: list[str]
    labels: list[str]
    starts: Integers
    ends: Integers
    distances: Floats
    start_times: list[Any]
    end_times: list[Any]

    def __len__(self) -> int:
        return len(self.ids)

    def _title(self) -> str:
        return counted(len(self), "item")

    def _columns(self) -> dict[str, Any]:
        return {
            "id": self.ids,
            "label": self.labels,
            "start": self.starts,
            "end": self.ends,
            "distance": self.distances,
            "start_time": unless_empty(self.start_times),
            "end_time": unless_empty(self.end_times),
        }


def item_fields(matches: list[Message]) -> dict[str, Any]:
    """The fields of `Items`."""
    start_times, end_times = _times.decode_fields(matches, "start_time", "end_time")
    return {
        "ids": [match.id for match in matches],
        "labels": [match.label for match in matches],
        "starts": np.array([match.start for match in matches], np.int64),
        "ends": np.array([match.end for match in matches], np.int64),
        "distances": np.array([match.distance for match in matches]),
        "start_times": start_times,
        "end_times": end_times,
    }


@dataclass(frozen=True, repr=False, eq=False)
class Matches(Items):
    """One pattern's matches, best first, with the columns of `Items`.

    `note` says why there was no candidate, if there was none. `spacing` is in points. With
    `max_distance`, `crowded_out` counts the distinct occurrences within it that the spacing kept
    out; at "25%" there are none.
    """

    note: str
    report: Report
    settings: Settings
    spacing: int
    crowded_out: int

    def _title(self) -> str:
        title = f"{counted(len(self), 'match', 'matches')} ({self.settings})"
        if self.crowded_out:
            lost = counted(self.crowded_out, "more occurrence")
            return f'{title}\nThe spacing kept out {lost}; spacing="25%" keeps out none'
        return f"{title}: {self.note}" if self.note else title


def read_matches(replies: list[Message]) -> Matches:
    last = replies[-1]
    return Matches(
        **item_fields(Columns(replies).items("matches")),
        note=last.note,
        report=read_report(last.report),
        settings=read_settings(last.settings),
        spacing=last.spacing,
        crowded_out=last.crowded_out,
    )


class MatchesBatch(Rows[Matches]):
    """The matches of many patterns. `batch[i]` gives those of pattern i.

    `pattern_ids` are the patterns' ids, keys or index, if they have any.
    """

    def __init__(self, rows: list[Matches], pattern_ids: Any = None) -> None:
        super().__init__(rows)
        self.pattern_ids = pattern_ids

    def _title(self) -> str:
        return f"Matches of {counted(len(self), 'pattern')}"

    def _columns(self) -> dict[str, Any]:
        counts = [len(matches) for matches in self]
        columns: dict[str, Any] = {
            "pattern": np.repeat(range(len(self)), counts),
            "pattern_id": repeated(self.pattern_ids, counts),
        }
        parts = [matches._columns() for matches in self]
        for name in parts[0] if parts else ():
            if all(part[name] is None for part in parts):
                continue
            columns[name] = []
            for part in parts:
                cells = part[name]
                columns[name].extend([None] * len(part["id"]) if cells is None else cells)
        return columns


@dataclass(frozen=True, repr=False, eq=False)
class Profile(Table):
    """A pattern's distance to the stretch at each start from `start` on. NaN marks a gap.

    `times` are those of the starts, or None. NumPy takes the result for its `distances`.
    """

    id: str
    start: int
    distances: Floats
    times: Array | None
    report: Report
    settings: Settings

    @property
    def starts(self) -> Integers:
        return np.arange(self.start, self.start + len(self), dtype=np.int64)

    def __len__(self) -> int:
        return len(self.distances)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.distances.astype(dtype or self.distances.dtype, copy=bool(copy))

    def _title(self) -> str:
        return f"Distances at {counted(len(self), 'start')} ({self.settings})"

    def _columns(self) -> dict[str, Any]:
        return {"start": self.starts, "time": self.times, "distance": self.distances}

    def _curves(self) -> Iterator[tuple[str, Any]]:
        yield f"The distance along {self.id}", self.distances


def read_profile(replies: list[Message]) -> Profile:
    first, columns = replies[0], Columns(replies)
    return Profile(
        id=first.id,
        start=first.start,
        distances=columns.doubles("distances"),
        times=_times.decode(columns.doubles("times"), first.clock) if first.clock else None,
        report=sum_reports([read_report(reply.report) for reply in replies]),
        settings=read_settings(first.settings),
    )
