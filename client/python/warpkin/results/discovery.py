"""Motifs and anomalies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from warpkin._packed import Columns, Floats
from warpkin._schema import Message
from warpkin.results.base import Table, counted, unless_empty
from warpkin.results.common import Report, Settings, read_report, read_settings
from warpkin.results.recordings import Items, item_fields


@dataclass(frozen=True, repr=False, eq=False)
class _Findings(Table):
    item_count: int
    length: int | None
    length_suggested: bool
    spacing: int | None
    note: str
    report: Report
    settings: Settings

    def _heading(self, found: str) -> str:
        of_length = f" of {self.length:,} points" if self.length else ""
        return f"{found}{of_length} ({self.settings})"

    def _noted(self, heading: str) -> str:
        return f"{heading}\n{self.note[0].upper()}{self.note[1:]}" if self.note else heading

    def _item_columns(self, items: Items, prefix: str) -> dict[str, Any]:
        columns = {
            "id": items.ids,
            "label": items.labels if any(items.labels) else None,
            "start": items.starts if self.length else None,
            "start_time": unless_empty(items.start_times),
        }
        return {prefix + name: column for name, column in columns.items()}


@dataclass(frozen=True, repr=False, eq=False)
class Motifs(_Findings):
    """The closest pairs, best first. Motif i is item i of `a` with item i of `b`.

    `occurrences[i]` has its other occurrences, if they were asked for, with their distances from
    `a`. `length` and `spacing` are in points, and None for series. `note` says why the server chose
    the length if `length_suggested`, and why there is no motif if there is none.
    """

    a: Items
    b: Items
    distances: Floats
    occurrences: list[Items]

    def __len__(self) -> int:
        return len(self.distances)

    def _title(self) -> str:
        return self._noted(self._heading(counted(len(self), "motif")))

    def _columns(self) -> dict[str, Any]:
        counts = [len(others) for others in self.occurrences]
        pair = self._item_columns(self.a, "a_") | self._item_columns(self.b, "b_")
        return pair | {"distance": self.distances, "occurrences": counts if any(counts) else None}


@dataclass(frozen=True, repr=False, eq=False)
class Anomalies(_Findings, Items):
    """The items farthest from their neighbour, the greatest first, with the columns of `Items`.

    Item i of `neighbors` is what anomaly i was ranked by. The other fields are as in `Motifs`.
    """

    neighbors: Items

    def _title(self) -> str:
        return self._noted(self._heading(counted(len(self), "anomaly", "anomalies")))

    def _columns(self) -> dict[str, Any]:
        own = self._item_columns(self, "") | {"distance": self.distances}
        return own | self._item_columns(self.neighbors, "neighbor_")


def _coverage_fields(replies: Sequence[Message]) -> dict[str, Any]:
    coverage = replies[-1].coverage
    return {
        "item_count": coverage.item_count,
        "length": coverage.length or None,
        "length_suggested": coverage.length_suggested,
        "spacing": coverage.spacing or None,
        "note": coverage.note,
        "report": read_report(coverage.report),
        "settings": read_settings(coverage.settings),
    }


def read_motifs(replies: Sequence[Message]) -> Motifs:
    found = Columns(replies).items("motifs")
    a = Items(**item_fields([motif.a for motif in found]))
    return Motifs(
        **_coverage_fields(replies),
        a=a,
        b=Items(**item_fields([motif.b for motif in found])),
        distances=a.distances,
        occurrences=[Items(**item_fields(motif.occurrences[:])) for motif in found],
    )


def read_anomalies(replies: Sequence[Message]) -> Anomalies:
    found = Columns(replies).items("anomalies")
    return Anomalies(
        **_coverage_fields(replies),
        **item_fields([anomaly.item for anomaly in found]),
        neighbors=Items(**item_fields([anomaly.neighbor for anomaly in found])),
    )
