"""Classifications, and how well a distance separates a collection's classes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpkin._packed import Columns, Floats, Integers, integers, offsets_of
from warpkin._schema import Message, enum_name
from warpkin.results.base import Record, Rows, Table, counted, unless_empty
from warpkin.results.common import (
    Comparison,
    Report,
    Reports,
    Settings,
    Snn,
    describe,
    read_comparison,
    read_echo,
    read_settings,
)


@dataclass(frozen=True, repr=False, eq=False)
class Classification(Table):
    """A label for each query, which is "" if nobody voted.

    `error_rate` is over the queries whose true labels were given, or None. `query_ids` are the
    queries' ids, keys or index, if they have any, and are the index of the frame.

    The vote columns have an entry for each label that got votes, the winner first. Query i has the
    entries offsets[i]:offsets[i + 1]. A vote's distance is that of the label's nearest voter, and
    its share is of the weight of all the query's votes.
    """

    labels: list[str]
    error_rate: float | None
    offsets: Integers
    vote_labels: list[str]
    vote_counts: Integers
    vote_distances: Floats
    vote_shares: Floats
    resampled: NDArray[np.bool_]
    settings: Settings
    snn: Snn | None
    _reports: Reports = field(repr=False)
    query_ids: Any = None

    @property
    def report(self) -> Report:
        """The sum over all queries."""
        return self._reports.total()

    def __len__(self) -> int:
        return len(self.labels)

    def _title(self) -> str:
        queries = counted(len(self), "query", "queries")
        return f"Labels of {queries} ({describe(self.settings, self.snn)})"

    def _columns(self) -> dict[str, Any]:
        winners = np.where(np.diff(self.offsets) > 0, self.offsets[:-1], -1)
        return {
            "query_id": None if self.query_ids is None else list(self.query_ids),
            "label": self.labels,
            "votes": np.append(self.vote_counts, 0)[winners],
            "distance": np.append(self.vote_distances, np.nan)[winners],
        }

    def to_pandas(self) -> Any:
        frame = super().to_pandas()
        if self.query_ids is None:
            return frame
        return frame.drop(columns="query_id").set_axis(self.query_ids)


def read_classification(
    replies: list[Message], truths: list[str] | None, query_ids: Any
) -> Classification:
    columns = Columns(replies)
    labels = columns.items("labels")
    wrong = [label != truth for label, truth in zip(labels, truths or (), strict=False) if truth]
    return Classification(
        labels=labels,
        error_rate=sum(wrong) / len(wrong) if wrong else None,
        offsets=offsets_of(columns.integers("label_counts")),
        vote_labels=columns.items("vote_labels"),
        vote_counts=columns.integers("vote_counts"),
        vote_distances=columns.doubles("vote_distances"),
        vote_shares=columns.doubles("vote_shares"),
        resampled=columns.integers("resampled").astype(bool),
        _reports=Reports(replies),
        query_ids=query_ids,
        **read_echo(replies[0]),
    )


@dataclass(frozen=True, repr=False)
class Trial(Record):
    """What an evaluation covered."""

    labelled_count: int
    class_count: int
    query_count: int
    sampled: bool
    seed: int


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Record):
    """Leave-one-out error and mean ROC AUC.

    `within` and `between` count the distances to series of the same and of other classes, in bins
    of `bin_width` from 0. `contrast` is the gap between their means, in standard deviations.
    """

    loo_error: float
    errors: int
    mean_roc_auc: float
    contrast: float | None
    trial: Trial
    seconds: float
    settings: Settings
    snn: Snn | None
    bin_width: float = field(repr=False)
    within: Integers = field(repr=False)
    between: Integers = field(repr=False)


def read_evaluation(reply: Message) -> Evaluation:
    return Evaluation._read(
        reply,
        trial=Trial._read(reply.trial),
        contrast=reply.contrast if reply.HasField("contrast") else None,
        bin_width=reply.histogram.bin_width,
        within=integers(reply.histogram.within),
        between=integers(reply.histogram.between),
        **read_echo(reply),
    )


def _withheld(scores: Floats) -> str:
    """The end of a curve's title."""
    count = int(np.isnan(scores).sum())
    return (
        f"\nNo score at {counted(count, 'point')}: the measure cannot tell the series apart"
        if count
        else ""
    )


def _read_curve(reply: Message, *names: str) -> dict[str, Any]:
    """The named columns of the reply's curve, with its `trial` and `settings`."""
    curve = {name: np.array([getattr(point, name) for point in reply.curve]) for name in names}
    return curve | {"trial": Trial._read(reply.trial), "settings": read_settings(reply.settings)}


@dataclass(frozen=True, repr=False)
class Candidate(Record):
    """Settings that were tried. The scores are NaN if they would rest on ties.

    `query_count` is below the trial's if it was stopped early. `smoothed_error` counts each query
    by how narrowly it is right or wrong.
    """

    comparison: Comparison
    normalize: str | None
    query_count: int
    errors: int
    loo_error: float
    smoothed_error: float


class CandidateList(Rows[Candidate]):
    """The best first, and those that were stopped early last."""

    def _title(self) -> str:
        return counted(len(self), "candidate")

    def _columns(self) -> dict[str, Any]:
        rows = [candidate._row() for candidate in self]
        names = rows[0] if rows else ()
        return {name: unless_empty([row[name] for row in rows]) for name in names}


def read_candidates(reply: Message) -> CandidateList:
    return CandidateList(
        [
            Candidate._read(
                message,
                comparison=read_comparison(message.comparison),
                normalize=enum_name("Normalize", message.normalize),
            )
            for message in reply.candidates
        ]
    )


@dataclass(frozen=True, repr=False, eq=False)
class Tuning(Table):
    """The leave-one-out error at each window from 0% to 100%. `settings` has the best window.

    Where the error would rest on tied distances it is NaN, and `errors` counts every query.

    With `all`, `settings` has all that was chosen, and the table shows the `candidates`. The curve
    is that of the chosen settings, and is empty if there was no window to choose.
    """

    best_window_percent: int
    percent: Integers
    errors: Integers
    loo_error: Floats
    cell_share: Floats
    applied: bool
    trial: Trial
    seconds: float
    settings: Settings
    candidates: CandidateList

    def _title(self) -> str:
        if self.candidates:
            error = self.candidates[0].loo_error
            best = f"{self.settings}, normalize {self.settings.normalize}"
            return f"Best: {best}, with a leave-one-out error of {error:.4g}"
        error = self.loo_error[self.best_window_percent]
        best = f"Best window {self.best_window_percent}%, with a leave-one-out error of {error:.4g}"
        return best + _withheld(self.loo_error)

    def _columns(self) -> dict[str, Any]:
        if self.candidates:
            return self.candidates._columns()
        return {name: getattr(self, name) for name in _TUNING_COLUMNS}

    def _curves(self) -> Iterator[tuple[str, Any]]:
        if len(self.loo_error):
            yield "The error at windows from 0% to 100%", self.loo_error


_TUNING_COLUMNS = ("percent", "errors", "loo_error", "cell_share")


def read_tuning(reply: Message) -> Tuning:
    return Tuning._read(
        reply, candidates=read_candidates(reply), **_read_curve(reply, *_TUNING_COLUMNS)
    )


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Table):
    """The mean ROC AUC under SNN at each s from 1. It is NaN where it would rest on ties."""

    best_s: int
    s: Integers
    mean_roc_auc: Floats
    trial: Trial
    seconds: float
    settings: Settings

    def _title(self) -> str:
        score = self.mean_roc_auc[self.best_s - 1]
        best = f"Best s {self.best_s}, with a mean ROC AUC of {score:.4g} ({self.settings})"
        return best + _withheld(self.mean_roc_auc)

    def _columns(self) -> dict[str, Any]:
        return {"s": self.s, "mean_roc_auc": self.mean_roc_auc}

    def _curves(self) -> Iterator[tuple[str, Any]]:
        yield f"The mean ROC AUC at s from 1 to {len(self.s)}", self.mean_roc_auc


def read_sweep(reply: Message) -> Sweep:
    return Sweep._read(reply, **_read_curve(reply, "s", "mean_roc_auc"))
