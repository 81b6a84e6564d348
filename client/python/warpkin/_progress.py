"""Telling the caller how far a long call has come."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from warpkin._schema import Message


@dataclass(frozen=True)
class Progress:
    """`done` of `total` units of a phase, such as "graph" or "queries"."""

    phase: str
    done: int
    total: int


Watcher: TypeAlias = Callable[[Progress], object] | bool


class Reporter:
    """Serves a `progress` argument: a function, or True for a line on standard error."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        self._shown_at = 0.0

    def __enter__(self) -> "Reporter":
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown_at:
            print(file=sys.stderr)

    def report(self, phase: str, done: int, total: int) -> None:
        if callable(self._watcher):
            self._watcher(Progress(phase, done, total))
        elif self._watcher and (done == total or time.monotonic() - self._shown_at > 0.1):
            self._shown_at = time.monotonic()
            print(
                f"\r{phase}: {done:,} of {total:,}".ljust(50), end="", file=sys.stderr, flush=True
            )

    def without_progress(self, replies: Iterable[Message]) -> Iterator[Message]:
        """Reports the replies that hold progress, and yields the others."""
        for reply in replies:
            if reply.HasField("progress"):
                self.report(reply.progress.phase, reply.progress.done, reply.progress.total)
            else:
                yield reply
