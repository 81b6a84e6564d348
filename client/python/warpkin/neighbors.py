"""scikit-learn estimators. They need the `sklearn` extra.

X is shaped (series, time) or (series, channel, time), or is anything else that a collection takes.
The parameters that the estimators share:

    measure, window      The comparison. A window of None is "5%".
    normalize, lengths   How series are prepared. Other libraries have "none" and "native".
    channels             Their number. Needed only if it is above that of the points.
    snn, snn_kind        Rank by shared nearest neighbours, with lists of `snn` series.
    server               An address or a `Client`. None starts a private local server.

They also take each measure's own parameters, which `Client.list_measures` describes. A window or a
parameter that the measure does not take is ignored, so that one grid can span several measures.

If `measure`, `window` or `normalize` is "auto", `fit` chooses it by leave-one-out on y, together
with the window and the parameters that are None. `tuning_` then holds the choice and the evidence.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from sklearn.base import (
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    MultiOutputMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from warpkin import _arrays, _options, results
from warpkin._arrays import Array, Batch, ManySeries
from warpkin._estimator import NeighborsBase, as_integers, encode_classes, require_count, targets
from warpkin._options import ParameterOptions
from warpkin._packed import Floats, Integers
from warpkin._schema import enum_number
from warpkin._symmetric import made_symmetric
from warpkin.client import Client
from warpkin.errors import InvalidArgumentError

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["KNeighborsClassifier", "KNeighborsRegressor", "KNeighborsTransformer"]


class _Predictor(NeighborsBase):
    weights: str | None = "uniform"  # For pickles that lack it.

    @_options.keywords(ParameterOptions)
    def __init__(
        self,
        n_neighbors: int = 1,
        *,
        weights: str | None = "uniform",
        measure: str = "dtw",
        window: int | str | None = None,
        normalize: str = "z",
        lengths: str = "resample",
        channels: int | None = None,
        snn: int | None = None,
        snn_kind: str = "inv",
        server: Client | str | None = None,
        **parameters: Unpack[ParameterOptions],
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.measure = measure
        self.window = window
        self.normalize = normalize
        self.lengths = lengths
        self.channels = channels
        self.snn = snn
        self.snn_kind = snn_kind
        self.server = server
        self._keep_parameters(parameters)

    def _check_fit(self, y: Any) -> None:
        require_count(self.n_neighbors)
        if y is None:
            raise InvalidArgumentError("fit requires y to be passed, but the target y is None")
        enum_number("Weights", self.weights, "weights")


class KNeighborsClassifier(ClassifierMixin, _Predictor):
    """A vote of the nearest series. A tie goes to the class with the nearest member.

    `weights` is "uniform", or "distance" for votes that count 1 / distance.
    """

    def fit(self, X: ManySeries, y: Any) -> KNeighborsClassifier:
        self._check_fit(y)
        many = self._training_series(X, y)
        classes, codes = encode_classes(X, many, y)
        self._fit(many.batch, codes)
        self.classes_: Array = classes
        return self

    def _vote(self, queries: Batch, truths: list[int] | None = None) -> results.Classification:
        k = self.n_neighbors
        self._require_neighbors(k, self.n_samples_fit_)
        return self._training.ask(
            lambda stored: stored.classify(
                queries, k, weights=self.weights, labels=truths, **self._snn()
            )
        )

    def predict(self, X: ManySeries) -> Array:
        codes = as_integers(self._vote(self._queries(X).batch).labels)
        return self.classes_[codes]

    def predict_proba(self, X: ManySeries) -> Floats:
        """Each class's share of the votes, in the order of `classes_`.

        The winner of a tie gets the next larger float, so that `argmax` agrees with `predict`.
        """
        votes = self._vote(self._queries(X).batch)
        shares = np.zeros((len(votes), len(self.classes_)))
        queries = np.arange(len(votes))
        rows = np.repeat(queries, np.diff(votes.offsets))
        shares[rows, as_integers(votes.vote_labels)] = votes.vote_shares
        best = shares.max(axis=1)
        tied = (shares == best[:, np.newaxis]).sum(axis=1) > 1
        shares[queries, as_integers(votes.labels)] = np.where(tied, np.nextafter(best, 1), best)
        return shares

    def score(self, X: ManySeries, y: Any, sample_weight: Any = None) -> float:
        """The share of right predictions. One that rests on tied distances is a ConflictError."""
        many = self._queries(X)
        truth = column_or_1d(targets(X, many, y))
        codes = {name: code for code, name in enumerate(self.classes_.tolist())}
        votes = self._vote(many.batch, [codes.get(name, -1) for name in truth.tolist()])
        predicted = self.classes_[as_integers(votes.labels)]
        weights = targets(X, many, sample_weight)
        return float(accuracy_score(truth, predicted, sample_weight=weights))


class KNeighborsRegressor(MultiOutputMixin, RegressorMixin, _Predictor):
    """The mean of the nearest series' targets, which may have several columns.

    With `weights="distance"` each counts 1 / distance, and those at distance 0 count alone.
    """

    def fit(self, X: ManySeries, y: Any) -> KNeighborsRegressor:
        self._check_fit(y)
        if self._is_auto():
            raise InvalidArgumentError('"auto" chooses by the classes, and a regressor has none')
        many = self._training_series(X, y)
        values = check_array(targets(X, many, y), ensure_2d=False, dtype=float, copy=True)
        _arrays.require_length(values, len(many.batch), "targets")
        self._fit(many.batch, None)
        self._values: Floats = values
        return self

    def predict(self, X: ManySeries) -> Floats:
        check_is_fitted(self)
        distances, rows = self._neighbors(self._queries(X).batch, self.n_neighbors)
        weights = np.ones_like(distances)
        if self.weights == "distance":  # Relative to the nearest, so that none overflows.
            np.divide(distances[:, :1], distances, out=weights, where=distances > 0)
        weights /= weights.sum(axis=1, keepdims=True)
        means: Floats = np.einsum("qk,qk...->q...", weights, self._values[rows])
        return means

    def score(self, X: ManySeries, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination. Targets with ids as keys follow the ids."""
        many = self._queries(X)
        truth, weights = targets(X, many, y), targets(X, many, sample_weight)
        return float(r2_score(truth, self.predict(X), sample_weight=weights))


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NeighborsBase):
    """The sparse graph of each series' neighbours in the training set, for metric="precomputed".

    As in scikit-learn, a training series is its own neighbour, and `mode="distance"` adds one
    neighbour to make up for it; `mode="connectivity"` stores ones. `max_distance` leaves out
    farther neighbours, and with `n_neighbors=None` gives the whole radius graph that DBSCAN needs.
    Under SNN, series that share no neighbour are left out.

    `symmetric` gives the graph that HDBSCAN needs, of the training series alone: each edge goes
    both ways, and without `max_distance` a few more edges connect all parts.
    """

    symmetric = False  # For pickles that lack it.

    @_options.keywords(ParameterOptions)
    def __init__(
        self,
        n_neighbors: int | None = 5,
        *,
        mode: str = "distance",
        max_distance: float | None = None,
        symmetric: bool = False,
        measure: str = "dtw",
        window: int | str | None = None,
        normalize: str = "z",
        lengths: str = "resample",
        channels: int | None = None,
        snn: int | None = None,
        snn_kind: str = "inv",
        server: Client | str | None = None,
        **parameters: Unpack[ParameterOptions],
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.max_distance = max_distance
        self.symmetric = symmetric
        self.measure = measure
        self.window = window
        self.normalize = normalize
        self.lengths = lengths
        self.channels = channels
        self.snn = snn
        self.snn_kind = snn_kind
        self.server = server
        self._keep_parameters(parameters)

    def fit(self, X: ManySeries, y: object = None) -> KNeighborsTransformer:
        if self.mode not in ("distance", "connectivity"):
            raise InvalidArgumentError(f"mode is {self.mode!r}, not 'distance' or 'connectivity'")
        if self.n_neighbors is not None or self.max_distance is None:
            require_count(self.n_neighbors)
        if self._is_auto() and y is None:
            raise InvalidArgumentError('"auto" chooses by the classes, so fit needs y')
        many = self._training_series(X, y)
        self._fit(many.batch, encode_classes(X, many, y)[1] if self._is_auto() else None)
        self._n_features_out = self.n_samples_fit_
        return self

    def transform(self, X: ManySeries) -> Any:
        """A CSR matrix shaped (series, training series), with each row nearest first."""
        weighted = self.mode == "distance"
        k = None if self.n_neighbors is None else self.n_neighbors + weighted
        queries = self._queries(X).batch
        self._require_neighbors(k or 0, self.n_samples_fit_)
        if self.symmetric and not self._training.equals(queries):
            raise InvalidArgumentError("a symmetric graph is of the training series, not of others")
        found = self._search(queries, k, self.max_distance)
        shape = (len(found), self.n_samples_fit_)
        graph = sparse.csr_matrix((found.distances, as_integers(found.ids), found.offsets), shape)
        if self.symmetric:
            graph = made_symmetric(graph, self._from_first if self.max_distance is None else None)
        if not weighted:
            graph.data[:] = 1
        return graph

    def _from_first(self, rows: Integers) -> Floats:
        ids = list(map(str, rows))
        matrix = self._training.ask(
            lambda stored: stored.distance_matrix(["0"], ids, **self._snn())
        )
        return matrix.distances.ravel()
