"""What the scikit-learn estimators share: reading X and y, storing and searching."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sized
from typing import Any, cast

import numpy as np
from joblib.externals.loky.backend import reduction
from sklearn.base import BaseEstimator
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from warpkin import _arrays, _columns, _frames, _input, _local, _options, results
from warpkin._arrays import Array, Batch, ManySeries
from warpkin._frames import Many
from warpkin._matching import Matcher
from warpkin._options import DistanceOptions, ParameterOptions, SettingsOptions
from warpkin._packed import Floats, Integers
from warpkin._schema import PARAMETERS
from warpkin._training import TrainingSet
from warpkin.errors import InvalidArgumentError, ShapeError

_AUTO = "auto"

_local.send_keys_through(reduction.register)  # For n_jobs.


def as_integers(texts: list[str]) -> Integers:
    return np.fromiter(map(int, texts), np.int64, len(texts))


def require_count(n_neighbors: object) -> None:
    if not isinstance(n_neighbors, numbers.Integral) or int(n_neighbors) < 1:
        raise InvalidArgumentError(f"n_neighbors must be at least 1, and is {n_neighbors!r}")


def _may_be_rows(X: Any) -> bool:
    """Whether X is a frame that scikit-learn would read as a sample in each row, and no panel."""
    return _arrays.is_frame(X) and (X.index.nlevels == 1 or _columns.could_be_points(X.columns))


def _layout(X: Any, rows: bool) -> _frames.Layout | None:
    """None unless X is a frame. Under "rows", its columns are features."""
    return _frames.layout(X, rows) if _arrays.is_frame(X) else None


def targets(X: Any, many: Many, y: Any) -> Any:
    """`y` in the order of the series. As in scikit-learn, an index alone reorders nothing."""
    if not isinstance(y, Mapping) and (many.keys is None or not _input.is_pandas(y)):
        return y
    matcher = Matcher.of(many)
    if isinstance(y, Mapping) or not _arrays.is_frame(X) or len(X) != len(many.batch):
        return matcher.arrange(y, "y")
    if y.index.equals(X.index):
        return y
    if set(y.index) != set(X.index):
        by_id = set(_arrays.texts(y.index, "y")) == set(matcher.id_texts())
        return matcher.arrange(y, "y") if by_id else y
    if y.index.dtype.kind in "iu":
        raise InvalidArgumentError(
            "X and y have the same index in different orders. To match by index, pass "
            "y.loc[X.index]. To match by position, pass y.to_numpy()"
        )
    return matcher.arrange(y, "y")


def encode_classes(X: Any, many: Many, y: Any) -> tuple[Array, Integers]:
    """The classes, and each series' position among them."""
    y = column_or_1d(targets(X, many, y), warn=True)
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    return classes, codes


class SeriesEstimator(BaseEstimator):
    # For pickles that lack them.
    channels: int | None = None
    penalty: float | None = None
    stiffness: float | None = None
    _by_column = False

    def _keep_parameters(self, parameters: ParameterOptions) -> None:
        """As attributes, where `get_params` and `set_params` expect them."""
        _options.refuse_unknown(parameters, ParameterOptions)
        for name in PARAMETERS:
            setattr(self, name, parameters.get(name))

    def _settings(self) -> SettingsOptions:
        names = ("measure", "window", *PARAMETERS, "normalize", "lengths", "channels")
        return cast(SettingsOptions, {name: getattr(self, name) for name in names})

    def _check_names(self, table: Any, reset: bool) -> None:
        """Keeps or checks `feature_names_in_`. scikit-learn 1.6 moved the function."""
        if hasattr(validation, "validate_data"):
            options = {"reset": reset, "skip_check_array": True, "ensure_2d": False}
            validation.validate_data(self, [] if table is None else table, **options)
        else:
            self._check_feature_names(table, reset=reset)

    def _training_series(self, X: Any, y: Any) -> Many:
        X = _frames.adopt(X)
        if getattr(X, "ndim", 0) == 2 and 0 in np.shape(X):
            check_array(X)  # Refuses in scikit-learn's words.
        rows = _may_be_rows(X) and isinstance(y, Sized) and len(y) == len(X)
        many = _input.read_many(X, "series", rows=rows)
        layout = _layout(X, rows)
        self._check_names(X if layout == "rows" else None, reset=True)
        self._by_column = layout == "columns"
        return many

    def _is_auto(self) -> bool:
        return _AUTO in (self.measure, self.window, self.normalize)

    def _fit(self, batch: Batch, labels: Integers | None) -> None:
        if len(batch) == 0:
            raise ShapeError("X holds no series")
        if self.snn is not None and self.snn > len(batch):
            raise InvalidArgumentError(f"snn is {self.snn}, above n_samples = {len(batch)}")
        self._training = self._store(batch, labels)
        self.n_samples_fit_ = len(batch)
        self.n_channels_ = len(batch[0])
        lengths = {series.shape[1] for series in batch}
        self.n_features_in_ = lengths.pop() if len(lengths) == 1 else None

    def _store(self, batch: Batch, labels: Integers | None) -> TrainingSet:
        self.__dict__.pop("tuning_", None)
        if not self._is_auto():
            return TrainingSet(self.server, self._settings(), batch, labels)
        fixed = {name: value for name, value in self._settings().items() if value != _AUTO}
        stored = {name: fixed.pop(name) for name in ("lengths", "channels")}
        training = TrainingSet(self.server, cast(SettingsOptions, stored), batch, labels)
        self.tuning_: results.Tuning = training.tune(fixed)
        return training

    def _queries(self, X: Any) -> Many:
        check_is_fitted(self)
        X = _frames.adopt(X)
        named = hasattr(self, "feature_names_in_")
        rows = _may_be_rows(X) and (named or X.shape[1] == self.n_features_in_)
        rows = rows and self.n_channels_ == 1 and not self._by_column
        self._check_names(X if _layout(X, rows) == "rows" else None, reset=False)
        many = _input.read_many(X, "series", rows=rows)
        batch = many.batch
        if (
            isinstance(batch, np.ndarray)
            and batch.shape[1] == self.n_channels_  # Otherwise the axes are the better explanation.
            and self.n_features_in_ not in (None, batch.shape[2])
        ):
            raise ShapeError(
                f"X has {batch.shape[2]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Pass series of other lengths as a list"
            )
        return many

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class NeighborsBase(SeriesEstimator):
    def _require_neighbors(self, k: int, available: int) -> None:
        if k > available:
            raise InvalidArgumentError(
                f"Expected n_neighbors <= n_samples_fit, but n_neighbors = {k}, and there are "
                f"only {available} (n_samples = {self.n_samples_fit_})"
            )

    def _snn(self) -> DistanceOptions:
        return {} if self.snn is None else {"snn": self.snn, "snn_kind": self.snn_kind}

    def _search(
        self, queries: Batch, k: int | None, max_distance: float | None = None
    ) -> results.NeighborsBatch:
        return self._training.ask(
            lambda stored: stored.search_batch(queries, k, max_distance=max_distance, **self._snn())
        )

    def kneighbors(
        self,
        X: ManySeries | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> tuple[Floats, Integers] | Integers:
        """The distances and the row numbers of each series' neighbours, nearest first.

        Without X, the queries are the training series, and none is its own neighbour.
        """
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        require_count(k)
        self._require_neighbors(k, self.n_samples_fit_ - (X is None))
        stored = range(self.n_samples_fit_)
        queries = list(map(str, stored)) if X is None else self._queries(X).batch
        distances, rows = self._neighbors(queries, k)
        return (distances, rows) if return_distance else rows

    def _neighbors(self, queries: Batch, k: int) -> tuple[Floats, Integers]:
        self._require_neighbors(k, self.n_samples_fit_)
        found = self._search(queries, k)
        if len(found.ids) != len(found) * k:
            raise InvalidArgumentError(
                f"n_neighbors is {k}, and a series has only {np.diff(found.offsets).min()}"
            )
        return found.distances.reshape(-1, k), as_integers(found.ids).reshape(-1, k)
