"""scikit-learn clusterers. They need the `sklearn` extra.

X and the parameters that are not described here are as in `warpkin.neighbors`.

    n_clusters     None chooses their number.
    snn            The size of a neighbourhood in the graph. None chooses it.
    random_state   The seed. The same one gives the same clusters on any machine.

Fitting sets `labels_`, `n_clusters_`, `cluster_centers_` shaped (cluster, channel, time), which is
a list if their lengths differ, `representatives_` as row numbers, and the whole `clustering_`.
"""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state

from warpkin import _options
from warpkin._arrays import ManySeries
from warpkin._estimator import SeriesEstimator, as_integers
from warpkin._options import ParameterOptions
from warpkin._packed import Integers
from warpkin._training import TrainingSet
from warpkin.client import Client
from warpkin.errors import InvalidArgumentError

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["KMeans", "SNNClustering"]

_Self = TypeVar("_Self", bound="_Clusterer")


class _Clusterer(ClusterMixin, SeriesEstimator):
    _method: ClassVar[str]

    @_options.keywords(ParameterOptions)
    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        measure: str = "dtw",
        window: int | str | None = None,
        normalize: str = "z",
        lengths: str = "resample",
        channels: int | None = None,
        snn: int | None = None,
        random_state: Any = 0,
        server: Client | str | None = None,
        **parameters: Unpack[ParameterOptions],
    ) -> None:
        self.n_clusters = n_clusters
        self.measure = measure
        self.window = window
        self.normalize = normalize
        self.lengths = lengths
        self.channels = channels
        self.snn = snn
        self.random_state = random_state
        self.server = server
        self._keep_parameters(parameters)

    def fit(self: _Self, X: ManySeries, y: object = None) -> _Self:
        count, seed = self.n_clusters, self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        batch = self._training_series(X, y).batch
        if isinstance(count, numbers.Integral) and int(count) > len(batch):
            raise InvalidArgumentError(f"n_clusters is {count}, above n_samples = {len(batch)}")
        self._fit(batch, None)
        found = self._training.ask(
            lambda stored: stored.cluster(count, method=self._method, snn=self.snn, seed=seed)
        )
        even = len({average.shape for average in found.averages}) == 1
        self.clustering_ = found
        self.labels_ = found.memberships
        self.n_clusters_ = len(found)
        self.cluster_centers_ = np.array(found.averages) if even else found.averages
        self.representatives_ = as_integers(found.representatives)
        return self

    def _nearest(self, X: ManySeries) -> Integers:
        queries = self._queries(X).batch
        return as_integers(self._training.ask(lambda stored: stored.search_batch(queries, 1)).ids)


class SNNClustering(_Clusterer):
    """Spectral clustering on shared nearest neighbours, which follows long and curved groups."""

    _method = "snn"

    def predict(self, X: ManySeries) -> Integers:
        """The cluster of each series' nearest training series."""
        nearest = self._nearest(X)
        return self.labels_[nearest]


class KMeans(_Clusterer):
    """k-means with barycentres under the measure, in time that is linear in the series.

    A fitted model keeps only the centres. `inertia_` is the sum of squared distances to them.
    """

    _method = "kmeans"

    def fit(self, X: ManySeries, y: object = None) -> KMeans:
        found = super().fit(X, y).clustering_
        self.inertia_ = float(found.distances @ found.distances)
        self._training = TrainingSet(self.server, self._settings(), found.averages, None)
        return self

    def predict(self, X: ManySeries) -> Integers:
        """The cluster of each series' nearest centre."""
        return self._nearest(X)
