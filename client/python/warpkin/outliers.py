"""A scikit-learn outlier detector. It needs the `sklearn` extra.

X and the parameters that are not described here are as in `warpkin.neighbors`.
"""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import OutlierMixin

from warpkin import _options
from warpkin._arrays import Batch, ManySeries
from warpkin._estimator import NeighborsBase, require_count
from warpkin._options import ParameterOptions
from warpkin._packed import Floats, Integers
from warpkin.client import Client
from warpkin.errors import InvalidArgumentError

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["KNeighborsOutlierDetector"]

_FAR_OUT = 3  # Tukey's outer fence, in interquartile ranges.


class KNeighborsOutlierDetector(OutlierMixin, NeighborsBase):
    """Scores a series by the distance to its `n_neighbors`-th nearest training series.

    One training series at distance 0 is taken to be the series itself, and left out. So it scores
    the training series as `Collection.anomalies` does, and new series too.

    `contamination` is the share of the training series that are outliers, up to 0.5. With "auto",
    outliers lie more than three interquartile ranges above the training distances' upper quartile.
    `training_scores_` has the scores of the training series, and `offset_` the least of an inlier.
    """

    snn = None

    @_options.keywords(ParameterOptions)
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        contamination: float | str = "auto",
        measure: str = "dtw",
        window: int | str | None = None,
        normalize: str = "z",
        lengths: str = "resample",
        channels: int | None = None,
        server: Client | str | None = None,
        **parameters: Unpack[ParameterOptions],
    ) -> None:
        self.n_neighbors = n_neighbors
        self.contamination = contamination
        self.measure = measure
        self.window = window
        self.normalize = normalize
        self.lengths = lengths
        self.channels = channels
        self.server = server
        self._keep_parameters(parameters)

    def fit(self, X: ManySeries, y: object = None) -> KNeighborsOutlierDetector:
        require_count(self.n_neighbors)
        if self._is_auto():
            raise InvalidArgumentError('"auto" chooses by the classes, and a detector has none')
        share = self._share()
        batch = self._training_series(X, y).batch
        self._fit(batch, None)
        scores = self._scores(batch)
        if share is None:
            lower, upper = np.quantile(scores, [0.25, 0.75])
            self.offset_ = float(lower - _FAR_OUT * (upper - lower))
        else:
            self.offset_ = float(np.quantile(scores, share))
        self.training_scores_ = scores
        return self

    def score_samples(self, X: ManySeries) -> Floats:
        """Minus the distance, so that lower is more unusual."""
        return self._scores(self._queries(X).batch)

    def decision_function(self, X: ManySeries) -> Floats:
        """The score less `offset_`, which is negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ManySeries) -> Integers:
        """-1 for an outlier, and 1 for an inlier."""
        return self._verdicts(self.score_samples(X))

    def fit_predict(self, X: ManySeries, y: object = None) -> Integers:
        return self._verdicts(self.fit(X, y).training_scores_)

    def _share(self) -> float | None:
        share: object = self.contamination
        if isinstance(share, str) and share == "auto":
            return None
        if isinstance(share, numbers.Real) and 0 < float(share) <= 0.5:
            return float(share)
        raise InvalidArgumentError(f'contamination must be "auto" or in (0, 0.5], and is {share!r}')

    def _scores(self, queries: Batch) -> Floats:
        k = self.n_neighbors
        self._require_neighbors(k, self.n_samples_fit_ - 1)
        distances = self._search(queries, k + 1).distances.reshape(-1, k + 1)
        return -np.where(distances[:, 0] == 0, distances[:, k], distances[:, k - 1])

    def _verdicts(self, scores: Floats) -> Integers:
        return np.where(scores < self.offset_, -1, 1)
