"""The settings that replies echo, and the pruning report."""

import datetime
import functools
from dataclasses import dataclass, field, make_dataclass
from typing import TYPE_CHECKING, Any

from warpkin._packed import Columns
from warpkin._schema import PARAMETERS, Message, enum_name
from warpkin.results.base import Record

if TYPE_CHECKING:

    @dataclass(frozen=True)
    class _ComparisonFields(Record):
        measure: str
        window: str | None

        def __getattr__(self, parameter: str) -> float | None: ...

else:
    _ComparisonFields = make_dataclass(
        "_ComparisonFields",
        [("measure", str), ("window", str | None), *((name, float | None) for name in PARAMETERS)],
        bases=(Record,),
        frozen=True,
        repr=False,
    )


@dataclass(frozen=True, repr=False)
class Comparison(_ComparisonFields):
    """A `measure`, its `window`, and a field for each parameter. What it does not take is None.

    `str()` gives them in the server's words.
    """

    _description: str = field(default="", kw_only=True, repr=False, compare=False)

    def __str__(self) -> str:
        return self._description or self.measure


@dataclass(frozen=True, repr=False)
class Settings(Comparison):
    """How series were prepared and compared. What is not fixed, or not yet, is None."""

    normalize: str | None
    lengths: str | None
    length: int | None
    channels: int | None
    channel_names: list[str] | None = field(hash=False)
    # The retention of recordings. `keep_time` is a duration, or a number in the unit of the times.
    keep_points: int | None = None
    keep_time: float | datetime.timedelta | None = None


@dataclass(frozen=True, repr=False)
class Snn(Record):
    s: int
    kind: str | None


@dataclass(frozen=True, repr=False)
class Report(Record):
    """What searching took. `candidates` is `completed` plus all that were `pruned`, by stage."""

    candidates: int
    pruned: dict[str, int]
    completed: int
    cells_computed: int
    cells_full: int
    seconds: float


def _comparison_fields(message: Message) -> dict[str, Any]:
    fields = {
        "measure": message.measure,
        "window": message.window or None,
        "_description": message.description,
    }
    for name in PARAMETERS:
        fields[name] = getattr(message, name) if message.HasField(name) else None
    return fields


def read_comparison(message: Message) -> Comparison:
    return Comparison(**_comparison_fields(message))


def read_settings(message: Message) -> Settings:
    kept = message.retention
    return Settings(
        **_comparison_fields(message.comparison),
        normalize=enum_name("Normalize", message.normalize),
        lengths=enum_name("Lengths", message.lengths),
        length=message.length or None,
        channels=message.channels or None,
        channel_names=message.channel_names[:] or None,
        keep_points=kept.points or None,
        keep_time=datetime.timedelta(seconds=kept.seconds) if kept.seconds else kept.time or None,
    )


def read_echo(reply: Message) -> dict[str, Any]:
    """The `settings` and `snn` of a result."""
    snn = Snn(reply.snn.s, enum_name("SnnKind", reply.snn.kind)) if reply.HasField("snn") else None
    return {"settings": read_settings(reply.settings), "snn": snn}


def describe(settings: Settings, snn: Snn | None = None) -> str:
    return f"{settings}, SNN {snn.kind} with s {snn.s}" if snn else str(settings)


def read_report(message: Message) -> Report:
    return Report._read(message, pruned={stage.name: stage.pruned for stage in message.stages})


def sum_reports(reports: list[Report]) -> Report:
    """There must be some, all with the same stages."""
    counts = Report.__dataclass_fields__.keys() - {"pruned"}
    return Report(
        pruned={stage: sum(each.pruned[stage] for each in reports) for stage in reports[0].pruned},
        **{name: sum(getattr(each, name) for each in reports) for name in counts},
    )


class Reports:
    """The reports of a batch, which are decoded only if someone asks."""

    def __init__(self, replies: list[Message]) -> None:
        self._replies = replies

    @functools.cached_property
    def _columns(self) -> tuple[list[str], dict[str, Any]]:
        parts = Columns(reply.reports for reply in self._replies)
        stages: list[str] = max((part.stage_names[:] for part in parts.messages), key=len)
        counts = ("candidates", "pruned", "completed", "cells_computed", "cells_full")
        columns: dict[str, Any] = {name: parts.integers(name) for name in counts}
        columns["seconds"] = parts.doubles("seconds")
        columns["pruned"] = columns["pruned"].reshape(len(columns["seconds"]), len(stages))
        return stages, columns

    def __getstate__(self) -> dict[str, Any]:
        return {"_columns": self._columns}  # Messages cannot be pickled.

    def total(self, rows: slice = slice(None)) -> Report:
        stages, columns = self._columns
        sums = {name: column[rows].sum(axis=0).tolist() for name, column in columns.items()}
        sums["pruned"] = dict(zip(stages, sums["pruned"], strict=True))
        return Report(**sums)
