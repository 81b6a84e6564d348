"""What a collection may hold while writes are under way or of unknown outcome.

Each writer has ids of its own, and repeats a write until it is acknowledged. So its part of the
collection goes through one line of versions, and only the last can be in doubt. An answer is right
if one version of each part gives it, and none of them had been superseded when the query began.
"""

import itertools
import threading
from collections.abc import Callable
from typing import NamedTuple


class Item(NamedTuple):
    """A series or a recording."""

    label: str
    values: tuple[int, ...]


State = dict[str, Item]
Moment = tuple[int, ...]  # The number of a version for each writer.


class Version(NamedTuple):
    state: State
    follows: Moment  # What was settled when its write began.


class WrongAnswerError(Exception):
    pass


class Model:
    """One collection. Safe to share between threads."""

    def __init__(self, writers: int) -> None:
        # The versions that were acknowledged or seen. No later query may see older ones.
        self.settled: Moment = (0,) * writers
        self._settling = threading.Lock()
        self._lines = [[Version({}, self.settled)] for _ in range(writers)]

    def part(self, writer: int) -> State:
        return self._lines[writer][-1].state

    def latest(self) -> State:
        return self._state(tuple(len(line) - 1 for line in self._lines))

    def begin_write(self, writer: int, part: State) -> None:
        self._lines[writer].append(Version(part, self.settled))

    def acknowledge(self, writer: int) -> None:
        moment = list(self.settled)
        moment[writer] = len(self._lines[writer]) - 1
        self._settle(tuple(moment))

    def check(self, began: Moment, answer: object, expect: Callable[[State], object]) -> None:
        """Judges the answer to a query. `began` is what was `settled` before it was sent."""
        spans = [range(first, len(line)) for first, line in zip(began, self._lines, strict=True)]
        moments = filter(self._is_possible, itertools.product(*spans))
        matches = [moment for moment in moments if expect(self._state(moment)) == answer]
        if not matches:
            raise WrongAnswerError(
                f"no versions in {spans} give\n  {answer}\n"
                f"The oldest give\n  {expect(self._state(began))}"
            )
        self._settle(tuple(map(min, zip(*matches, strict=True))))

    def _versions(self, moment: Moment) -> list[Version]:
        return [line[number] for line, number in zip(self._lines, moment, strict=True)]

    def _state(self, moment: Moment) -> State:
        return {id: item for each in self._versions(moment) for id, item in each.state.items()}

    def _is_possible(self, moment: Moment) -> bool:
        return all(_later(moment, each.follows) == moment for each in self._versions(moment))

    def _settle(self, moment: Moment) -> None:
        with self._settling:
            self.settled = _later(self.settled, moment)


def _later(a: Moment, b: Moment) -> Moment:
    return tuple(map(max, a, b))
