"""The measures that a server has."""

from dataclasses import dataclass
from typing import Any

from warpkin._schema import Message
from warpkin.results.base import Record, Rows, counted


@dataclass(frozen=True, repr=False)
class Parameter(Record):
    """A number from `min` to `max` that a measure takes, as the keyword `name`.

    With `default_needs_z`, a collection whose `normalize` is not "z" must be given a value.
    """

    name: str
    description: str
    default_value: float
    default_needs_z: bool
    min: float
    max: float


@dataclass(frozen=True, repr=False)
class Measure(Record):
    name: str
    description: str
    takes_window: bool
    parameters: list[Parameter]


class MeasureList(Rows[Measure]):
    """The first is a collection's default."""

    def _title(self) -> str:
        return counted(len(self), "measure")

    def _columns(self) -> dict[str, Any]:
        return {
            "name": [measure.name for measure in self],
            "description": [measure.description for measure in self],
            "takes_window": [measure.takes_window for measure in self],
            "parameters": [[each.name for each in measure.parameters] for measure in self],
        }


def read_measure(message: Message) -> Measure:
    return Measure._read(message, parameters=[Parameter._read(each) for each in message.parameters])
