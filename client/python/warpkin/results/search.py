"""Neighbours and distances."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpkin._packed import Columns, Floats, Integers, integer_offsets, integers, offsets_of
from warpkin._schema import Message, parse
from warpkin.errors import ShapeError
from warpkin.results.base import Record, Table, counted, data_frame, html_table, repeated
from warpkin.results.common import Report, Reports, Settings, Snn, describe, read_echo, read_report
from warpkin.results.storage import Graph

_SHOWN_COLUMNS = 10


def _cut(column: Any, rows: slice) -> Any:
    return None if column is None else column[rows]


def read_paths(serialized: list[bytes]) -> list[Integers]:
    """Decodes them all at once, and then cuts them apart. Joined messages merge their fields."""
    merged = parse("Path", b"".join(serialized))
    steps = np.column_stack([integers(merged.a), integers(merged.b)])
    if len(merged.a) == sum(map(bool, serialized)):  # As usual, one run for each path with steps.
        runs = iter(merged.a[:])
        a_runs = [next(runs) if path else b"" for path in serialized]
    else:
        a_runs = [b"".join(parse("Path", path).a[:]) for path in serialized]
    offsets = integer_offsets(a_runs).tolist()
    return [steps[start:end] for start, end in itertools.pairwise(offsets)]


@dataclass(frozen=True, repr=False, eq=False)
class _NeighborColumns(Table):
    ids: list[str]
    labels: list[str]
    distances: Floats
    shared: Integers | None
    primary_distances: Floats | None
    paths: list[Integers] | None
    settings: Settings
    snn: Snn | None

    def _columns(self) -> dict[str, Any]:
        return {
            "id": self.ids,
            "label": self.labels,
            "distance": self.distances,
            "shared": self.shared,
            "primary_distance": self.primary_distances,
            "path": self.paths,
        }


@dataclass(frozen=True, repr=False, eq=False)
class Neighbors(_NeighborColumns):
    """One query's neighbours, nearest first.

    `shared` and `primary_distances` are set under SNN. A path is shaped (step, 2), and pairs
    positions in the query with positions in the neighbour.
    """

    resampled: bool
    report: Report

    def __len__(self) -> int:
        return len(self.ids)

    def _title(self) -> str:
        note = "; the query was resampled" if self.resampled else ""
        return f"{counted(len(self), 'neighbour')} ({describe(self.settings, self.snn)}{note})"


def read_neighbors(reply: Message) -> Neighbors:
    found, snn = reply.neighbors[:], reply.HasField("snn")
    return Neighbors(
        ids=[each.id for each in found],
        labels=[each.label for each in found],
        distances=np.array([each.distance for each in found]),
        shared=np.array([each.shared for each in found], np.int64) if snn else None,
        primary_distances=np.array([each.primary_distance for each in found]) if snn else None,
        paths=None,
        resampled=reply.resampled,
        report=read_report(reply.report),
        **read_echo(reply),
    )


@dataclass(frozen=True, repr=False, eq=False)
class NeighborsBatch(_NeighborColumns):
    """The neighbours of many queries. `batch[i]` gives those of query i.

    The columns run over all queries, and query i has the entries offsets[i]:offsets[i + 1].
    `query_ids` are the queries' ids, keys or index, if they have any.
    """

    offsets: Integers
    resampled: NDArray[np.bool_]
    _reports: Reports = field(repr=False)
    query_ids: Any = None

    @property
    def report(self) -> Report:
        """The sum over all queries."""
        return self._reports.total()

    def to_numpy(self) -> tuple[Floats, NDArray[np.str_]]:
        """The distances and the ids, each shaped (query, neighbour)."""
        counts = np.unique(np.diff(self.offsets))
        if len(counts) > 1:
            raise ShapeError("the queries differ in their number of neighbours; use .offsets")
        shape = (len(self), counts.max(initial=0))
        return self.distances.reshape(shape), np.array(self.ids, str).reshape(shape)

    def __len__(self) -> int:
        return len(self.resampled)

    def __getitem__(self, query: int) -> Neighbors:
        query = range(len(self))[query]
        rows = slice(self.offsets[query], self.offsets[query + 1])
        return Neighbors(
            ids=self.ids[rows],
            labels=self.labels[rows],
            distances=self.distances[rows],
            shared=_cut(self.shared, rows),
            primary_distances=_cut(self.primary_distances, rows),
            paths=_cut(self.paths, rows),
            settings=self.settings,
            snn=self.snn,
            resampled=bool(self.resampled[query]),
            report=self._reports.total(slice(query, query + 1)),
        )

    def __iter__(self) -> Iterator[Neighbors]:
        return (self[query] for query in range(len(self)))

    def _title(self) -> str:
        queries = counted(len(self), "query", "queries")
        return f"Neighbours of {queries} ({describe(self.settings, self.snn)})"

    def _columns(self) -> dict[str, Any]:
        counts = np.diff(self.offsets)
        queries = np.repeat(np.arange(len(self)), counts)
        return {
            "query": queries,
            "query_id": repeated(self.query_ids, counts),
            **super()._columns(),
        }


def read_batch(replies: list[Message], paths: bool, query_ids: Any = None) -> NeighborsBatch:
    columns, snn = Columns(replies), replies[0].HasField("snn")
    return NeighborsBatch(
        ids=columns.items("ids"),
        labels=columns.items("labels"),
        distances=columns.doubles("distances"),
        shared=columns.integers("shared") if snn else None,
        primary_distances=columns.doubles("primary_distances") if snn else None,
        paths=read_paths(columns.items("paths")) if paths else None,
        offsets=offsets_of(columns.integers("neighbor_counts")),
        resampled=columns.integers("resampled").astype(bool),
        _reports=Reports(replies),
        query_ids=query_ids,
        **read_echo(replies[0]),
    )


@dataclass(frozen=True, repr=False, eq=False)
class Distance(Record):
    """`float()` gives `distance`. `shared`, `shared_ids` and `report` are set under SNN."""

    distance: float
    primary_distance: float
    shared: int | None
    shared_ids: list[str] | None
    path: Integers | None
    resampled: bool
    report: Report | None
    settings: Settings
    snn: Snn | None

    def __float__(self) -> float:
        return self.distance


@dataclass(frozen=True, repr=False, eq=False)
class DistanceMatrix(Record):
    """`np.asarray()` gives `distances`. Outside values without an id or key have ""."""

    distances: Floats
    row_ids: list[str]
    column_ids: list[str]
    settings: Settings
    snn: Snn | None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.distances, dtype) if copy else np.asarray(self.distances, dtype)

    def to_pandas(self) -> Any:
        """The matrix, labelled by id, or by position for outside values."""
        index, columns = (
            [id or position for position, id in enumerate(ids)]
            for ids in (self.row_ids, self.column_ids)
        )
        return data_frame(self.distances, index=index, columns=columns)

    def _title(self) -> str:
        height, width = self.distances.shape
        return f"{height:,} by {width:,} distances ({describe(self.settings, self.snn)})"

    def _html_table(self) -> str:
        rows, columns = (
            [id or str(position) for position, id in enumerate(ids)]
            for ids in (self.row_ids, self.column_ids[:_SHOWN_COLUMNS])
        )
        return html_table(["", *columns], [rows, *self.distances.T[:_SHOWN_COLUMNS]])


def read_matrix(replies: list[Message]) -> DistanceMatrix:
    columns = Columns(replies)
    row_ids, column_ids = columns.items("row_ids"), columns.items("column_ids")
    distances = columns.doubles("distances").reshape(len(row_ids), len(column_ids))
    return DistanceMatrix(distances, row_ids, column_ids, **read_echo(replies[0]))


@dataclass(frozen=True, repr=False, eq=False)
class Prepared(Record):
    """A series as it is compared, shaped (channel, time), and the window's radius in samples."""

    values: Floats
    radius: int
    settings: Settings

    def to_pandas(self) -> Any:
        """A row for each point, and a column for each channel."""
        return data_frame(np.asarray(self.values).T, columns=self.settings.channel_names)


@dataclass(frozen=True, repr=False)
class GraphBuild(Record):
    """The report is all zero if the graph was ready."""

    graph: Graph
    report: Report
