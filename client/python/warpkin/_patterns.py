"""Patterns that are ranges of stored recordings."""

from dataclasses import KW_ONLY, dataclass

from warpkin import _arrays, _times
from warpkin._options import Fields
from warpkin._times import Time


@dataclass(frozen=True)
class Stretch:
    """A range of a stored recording, as a pattern. `find` leaves out what clashes with it.

    `start_time` takes the place of `start`, and the inclusive `end_time` that of `length`.
    """

    id: str
    start: int = 0
    length: int | None = None
    _: KW_ONLY
    start_time: Time | None = None
    end_time: Time | None = None

    def _fields(self) -> Fields:
        times = _times.time_range(self.start_time, self.end_time)
        id = _arrays.text(self.id)
        return {"id": id, "start": self.start, "length": self.length, "times": times}
