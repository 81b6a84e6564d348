"""The measures side by side, and the settings that the server recommends."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from warpkin._schema import Message
from warpkin.results.base import Record, Table
from warpkin.results.common import Comparison, read_comparison
from warpkin.results.evaluation import (
    CandidateList,
    Evaluation,
    Sweep,
    Trial,
    Tuning,
    read_candidates,
    read_evaluation,
    read_sweep,
    read_tuning,
)


@dataclass(frozen=True, repr=False, eq=False)
class MeasureScores(Record):
    """One measure, alone and under SNN. A score that would rest on ties is None."""

    alone: Evaluation
    sweep: Sweep | None
    snn: Evaluation | None


@dataclass(frozen=True, repr=False)
class Omission(Record):
    """A score that is left out: for `ties`, or else because the collection does not allow it."""

    measure: str
    score: str
    reason: str
    ties: bool


@dataclass(frozen=True, repr=False)
class Recommendation(Record):
    """Settings to use. `snn` is the neighbourhood size, or None for the measure alone."""

    comparison: Comparison
    snn: int | None
    loo_error: float
    mean_roc_auc: float | None
    reason: str

    @property
    def keywords(self) -> dict[str, Any]:
        """The settings as arguments of `search`, `classify` or `evaluate`."""
        settings = self.comparison._row() | {"snn": self.snn}
        return {name: value for name, value in settings.items() if value is not None}


@dataclass(frozen=True, repr=False, eq=False)
class MeasureComparison(Table):
    """The scores of each measure that has one, by its name, and what follows from them."""

    for_classifying: Recommendation
    for_ranking: Recommendation
    measures: dict[str, MeasureScores]
    tunings: list[Tuning]
    candidates: CandidateList
    omissions: list[Omission]
    trial: Trial
    seconds: float

    def _title(self) -> str:
        lines = [
            f"To classify: {self.for_classifying.keywords}",
            f"To rank: {self.for_ranking.keywords}",
        ]
        own = next(iter(self.measures.values())).alone.settings.normalize
        if self.candidates and self.candidates[0].normalize != own:
            lines.append(f"normalize={self.candidates[0].normalize!r} classifies better")
        if self.omissions:
            lines.append("Left out: " + ", ".join(omission.score for omission in self.omissions))
        return "\n".join(lines)

    def _columns(self) -> dict[str, Any]:
        alone = [scores.alone for scores in self.measures.values()]
        snn = [scores.snn for scores in self.measures.values()]
        return {
            "measure": list(self.measures),
            "loo_error": [score.loo_error for score in alone],
            "mean_roc_auc": [score.mean_roc_auc for score in alone],
            "s": [score.snn.s if score and score.snn else np.nan for score in snn],
            "snn_loo_error": [score.loo_error if score else np.nan for score in snn],
            "snn_mean_roc_auc": [score.mean_roc_auc if score else np.nan for score in snn],
        }


def _read_scores(message: Message) -> MeasureScores:
    return MeasureScores(
        alone=read_evaluation(message.alone),
        sweep=read_sweep(message.sweep) if message.HasField("sweep") else None,
        snn=read_evaluation(message.snn) if message.HasField("snn") else None,
    )


def _read_recommendation(message: Message) -> Recommendation:
    return Recommendation._read(
        message,
        comparison=read_comparison(message.comparison),
        snn=message.snn.s or None,
        mean_roc_auc=message.mean_roc_auc if message.HasField("mean_roc_auc") else None,
    )


def read_measure_comparison(reply: Message) -> MeasureComparison:
    measures = [_read_scores(message) for message in reply.measures]
    return MeasureComparison._read(
        reply,
        for_classifying=_read_recommendation(reply.for_classifying),
        for_ranking=_read_recommendation(reply.for_ranking),
        measures={scores.alone.settings.measure: scores for scores in measures},
        tunings=[read_tuning(message) for message in reply.tunings],
        candidates=read_candidates(reply),
        omissions=[Omission._read(message) for message in reply.omissions],
        trial=Trial._read(reply.trial),
    )
