"""Clusters of series."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpkin import _arrays
from warpkin._packed import Columns, Floats, Integers, series_values
from warpkin._schema import Message, enum_name
from warpkin.results.base import Table, counted, data_frame
from warpkin.results.common import Report, Settings, read_report, read_settings


@dataclass(frozen=True, repr=False, eq=False)
class Clustering(Table):
    """Clusters, numbered from 0 with the largest first.

    For each cluster: `sizes`, `averages` shaped (channel, time) in normalised units, the
    `representatives` nearest to them, and `qualities`, which are mean silhouettes from -1 to 1.
    For each series, in id order: `ids`, `memberships`, and `distances` to its cluster's average.
    If the number of clusters was chosen, `curve` has the score of each number that was tried.
    """

    sizes: Integers
    averages: list[Floats]
    representatives: list[str]
    qualities: Floats
    ids: list[str]
    memberships: Integers
    distances: Floats
    curve: dict[int, float]
    quality: float
    method: str
    s: int
    sample_size: int
    seed: int
    report: Report
    settings: Settings

    def __len__(self) -> int:
        return len(self.sizes)

    def members(self, cluster: int) -> list[str]:
        """The ids in one cluster."""
        return [self.ids[i] for i in np.flatnonzero(self.memberships == range(len(self))[cluster])]

    def members_to_pandas(self) -> Any:
        """A frame with a row for each series: its id, its cluster and its distance."""
        return data_frame({"id": self.ids, "cluster": self.memberships, "distance": self.distances})

    def _title(self) -> str:
        method = "k-means" if self.method == "kmeans" else f"SNN with s {self.s}"
        return f"{counted(len(self), 'cluster')} by {method} ({self.settings})"

    def _curves(self) -> Iterator[tuple[str, Any]]:
        return ((f"The average of cluster {n}", each) for n, each in enumerate(self.averages))

    def _columns(self) -> dict[str, Any]:
        return {
            "cluster": np.arange(len(self)),
            "size": self.sizes,
            "quality": self.qualities,
            "representative": self.representatives,
        }


def read_clustering(replies: list[Message]) -> Clustering:
    parts, last = Columns(replies), replies[-1]
    clusters = parts.items("clusters")
    names = last.settings.channel_names
    return Clustering._read(
        last,
        sizes=np.array([each.size for each in clusters]),
        averages=[
            _arrays.named(series_values(each.average, each.channels), names) for each in clusters
        ],
        representatives=[each.representative for each in clusters],
        qualities=np.array([each.quality for each in clusters]),
        ids=parts.items("ids"),
        memberships=parts.integers("memberships"),
        distances=parts.doubles("distances"),
        curve={each.cluster_count: each.score for each in parts.items("curve")},
        method=enum_name("ClusterMethod", last.method),
        report=read_report(last.report),
        settings=read_settings(last.settings),
    )
