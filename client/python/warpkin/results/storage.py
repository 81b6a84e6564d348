"""The server, its collections, and what they hold."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpkin import _arrays, _tags, _times
from warpkin._packed import Floats, series_values
from warpkin._progress import Progress
from warpkin._schema import Message, enum_name
from warpkin.errors import ShapeError
from warpkin.results.base import Record, Rows, Table, counted, tag_columns, unless_empty
from warpkin.results.common import (
    Comparison,
    Report,
    Settings,
    read_comparison,
    read_report,
    read_settings,
)


@dataclass(frozen=True, repr=False)
class Node(Record):
    """One node of a cluster. `trouble` says why it is not live, or cannot keep up."""

    address: str
    shard: str
    live: bool
    trouble: str
    lag_seconds: float
    lagging_collections: int
    memory_bytes: int
    memory_budget_bytes: int


@dataclass(frozen=True, repr=False)
class Status(Record):
    """In a cluster, searches fail while there are `missing_shards`. One server has no `nodes`."""

    version: str
    threads: int
    collection_count: int
    memory_bytes: int
    memory_budget_bytes: int
    uptime_seconds: float
    read_only: bool
    vector_target: str
    nodes: list[Node]
    missing_shards: list[str]


def read_status(message: Message) -> Status:
    nodes = [Node._read(node) for node in message.nodes]
    return Status._read(message, nodes=nodes, missing_shards=list(message.missing_shards))


@dataclass(frozen=True, repr=False)
class Graph(Record):
    """A neighbour graph in the server's memory. It serves every s up to its own."""

    comparison: Comparison
    s: int
    memory_bytes: int
    building: Progress | None


def read_graph(message: Message) -> Graph:
    building = None
    if message.HasField("building"):
        building = Progress(message.building.phase, message.building.done, message.building.total)
    return Graph._read(message, comparison=read_comparison(message.comparison), building=building)


@dataclass(frozen=True, repr=False)
class CollectionInfo(Record):
    """`kind` is "series" or "recordings". `totals` sums the reports since the server started."""

    name: str
    kind: str
    settings: Settings
    series_count: int
    point_count: int
    memory_bytes: int
    graphs: list[Graph]
    query_count: int
    totals: Report
    expired_point_count: int


def read_collection(message: Message) -> CollectionInfo:
    return CollectionInfo._read(
        message,
        kind=enum_name("CollectionKind", message.kind),
        settings=read_settings(message.settings),
        graphs=[read_graph(graph) for graph in message.graphs],
        totals=read_report(message.totals),
    )


class CollectionList(Rows[CollectionInfo]):
    def _title(self) -> str:
        return counted(len(self), "collection")

    def _columns(self) -> dict[str, Any]:
        names = ("name", "kind", "series_count", "point_count", "memory_bytes", "settings")
        return {name: [getattr(info, name) for info in self] for name in names}


@dataclass(frozen=True, repr=False)
class Written(Record):
    """Each series is added, replaced or unchanged. `resampled` are compared at another length."""

    created: bool
    added: int
    replaced: int
    unchanged: int
    resampled: int
    settings: Settings


@dataclass(frozen=True, repr=False)
class Imported(Record):
    """The counts of `Written` or `Appended`. `files` says how each file was read."""

    created: bool
    added: int
    extended: int
    replaced: int
    unchanged: int
    files: list[dict[str, Any]]


def read_imported(printed: list[dict[str, Any]]) -> Imported:
    said = printed[-1]
    counts = {name: said.get(name, 0) for name in ("added", "extended", "replaced", "unchanged")}
    return Imported(created=said.get("created", False), files=said["files"], **counts)


@dataclass(frozen=True, repr=False)
class Relabelled(Record):
    """Each id, or each item that passes the filter, counts in one of the three."""

    changed: int
    unchanged: int
    missing: int


@dataclass(frozen=True, repr=False)
class SeriesInfo(Record):
    """A series or a recording without its values. Points before `first_position` have expired."""

    id: str
    label: str
    tags: dict[str, str | float]
    length: int
    channels: int
    first_time: float | np.datetime64 | None
    last_time: float | np.datetime64 | None
    first_position: int = 0


@dataclass(frozen=True, repr=False, eq=False)
class SeriesList(Table):
    """Series or recordings without their values. `entries[i]` gives one as a `SeriesInfo`."""

    ids: list[str]
    labels: list[str]
    tags: list[dict[str, str | float]]
    lengths: list[int]
    channels: list[int]
    first_times: list[Any]
    last_times: list[Any]
    first_positions: list[int]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> SeriesInfo:
        return SeriesInfo(*(column[operator.index(row)] for _, column in self._items()))

    def __iter__(self) -> Iterator[SeriesInfo]:
        return map(SeriesInfo, *(column for _, column in self._items()))

    def _title(self) -> str:
        return counted(len(self), "entry", "entries")

    def _columns(self) -> dict[str, Any]:
        return {
            "id": self.ids,
            "label": self.labels,
            "length": self.lengths,
            "first_position": self.first_positions if any(self.first_positions) else None,
            "channels": self.channels,
            "first_time": unless_empty(self.first_times),
            "last_time": unless_empty(self.last_times),
            **tag_columns(self.tags),
        }


def read_list(messages: list[Message]) -> SeriesList:
    first_times, last_times = _times.decode_fields(messages, "first_time", "last_time")
    return SeriesList(
        [info.id for info in messages],
        [info.label for info in messages],
        [_tags.decode(info.tags) for info in messages],
        [info.length for info in messages],
        [info.channels for info in messages],
        first_times,
        last_times,
        [info.first_position for info in messages],
    )


@dataclass(frozen=True, repr=False, eq=False)
class SeriesSet(Table):
    """Series as they were written. Each of `values` is shaped (channel, time)."""

    ids: list[str]
    labels: list[str]
    tags: list[dict[str, str | float]]
    values: list[Floats]
    channel_names: list[str] | None

    def __len__(self) -> int:
        return len(self.ids)

    def to_numpy(self) -> Floats:
        """One array shaped (series, channel, time)."""
        if len({series.shape for series in self.values}) > 1:
            raise ShapeError("the series differ in length; use the list in .values")
        block = np.stack(self.values) if self.values else np.empty((0, 1, 1))
        return _arrays.named(np.asarray(block), self.channel_names or ())

    def _title(self) -> str:
        return counted(len(self), "series", "series")

    def _columns(self) -> dict[str, Any]:
        return {
            "id": self.ids,
            "label": self.labels,
            **tag_columns(self.tags),
            "channel_names": unless_empty([self.channel_names] * len(self)),
            "values": self.values,
        }


def read_series(messages: list[Message]) -> SeriesSet:
    names = messages[0].channel_names[:] if messages else []
    values = [series_values(series.values, series.channels or 1) for series in messages]
    return SeriesSet(
        ids=[series.id for series in messages],
        labels=[series.label for series in messages],
        tags=[_tags.decode(series.tags) for series in messages],
        values=[_arrays.named(each, names) for each in values] if names else values,
        channel_names=names or None,
    )
