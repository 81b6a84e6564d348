"""Being told of each match as points arrive."""

import collections
import logging
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import DecodeError

from warpkin import _times
from warpkin._connection import ENDLESS_SECONDS, Connection
from warpkin._schema import Message, message, message_class
from warpkin.errors import (
    DeadlineExceededError,
    InvalidArgumentError,
    ResourceExhaustedError,
    UnavailableError,
    WarpkinError,
)
from warpkin.results.base import Record
from warpkin.results.common import Settings, read_settings

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0
_MAX_REQUEST_BYTES = 16 << 20

_log = logging.getLogger("warpkin")


@dataclass(frozen=True, repr=False)
class WatchMatch(Record):
    """A match of the pattern with the index `pattern`, over the positions start:end.

    The times are those of its first and last point, or None. `pattern_id` is the pattern's id, key
    or index, if the patterns have any.
    """

    pattern: int
    id: str
    label: str
    start: int
    end: int
    distance: float
    start_time: Any
    end_time: Any
    pattern_id: Any = None


@dataclass(frozen=True, repr=False)
class Skipped(Record):
    """The stretches with the starts start:end were not compared, since their points had expired."""

    id: str
    start: int
    end: int


def _log_skipped(skipped: Skipped) -> None:
    text = "the watch skipped starts %d to %d of recording %r, whose points had expired"
    _log.warning(text, skipped.start, skipped.end - 1, skipped.id)


def _read_cursor(saved: bytes | None) -> Message:
    cursor = message_class("WatchCursor")()
    try:
        cursor.ParseFromString(saved or b"")
    except (DecodeError, UnicodeError):
        cursor.Clear()
    if saved and not cursor.header:  # The header comes last.
        raise InvalidArgumentError("cursor is not a watch's cursor, or was cut short")
    return cursor


def _is_outage(error: WarpkinError) -> bool:
    """As opposed to a refusal. gRPC gives UNKNOWN for some streams that are cut."""
    return isinstance(error, UnavailableError) or str(error).startswith("UNKNOWN:")


def _replies(running: AbstractContextManager[Any]) -> Generator[Message, None, None]:
    """The call itself, and then its replies. Dropping the generator cancels the call."""
    with running as call:
        yield call
        yield from call
    raise UnavailableError("the server ended the watch")


def _read_matches(sent: Sequence[Message], pattern_ids: Any) -> list[tuple[WatchMatch, bytes]]:
    """Each match with its mark."""
    times = _times.decode_fields([each.match for each in sent], "start_time", "end_time")
    marked = []
    for each, start_time, end_time in zip(sent, *times, strict=True):
        match = WatchMatch._read(
            each.match,
            pattern=each.pattern,
            pattern_id=None if pattern_ids is None else pattern_ids[each.pattern],
            start_time=start_time,
            end_time=end_time,
        )
        marked.append((match, each.mark))
    return marked


class Watch:
    """An endless iterator of matches; see `Recordings.watch`. It has begun once it exists.

    It reconnects by itself for as long as the server is away or has no room for it. Another
    thread may call `close`.
    """

    settings: Settings

    def __init__(
        self,
        connection: Connection,
        request: bytes,
        pattern_ids: Any,
        cursor: bytes | None,
        on_skip: Callable[[Skipped], None] | None,
    ) -> None:
        self._channel = connection.channel
        self._deadline = time.monotonic() + (connection.timeout or ENDLESS_SECONDS)
        self._request = request
        self._pattern_ids = pattern_ids
        self._request_fits = True  # With the cursor that was last sent.
        self._cursor = _read_cursor(cursor)
        self._on_skip = on_skip or _log_skipped
        self._closed = threading.Event()
        self._call: Any = None
        self._begun = False
        self._pause = _FIRST_PAUSE_SECONDS
        self._replies: Generator[Message, None, None] | None = None
        # What is left of the last reply: its matches with their marks, and then its tracks.
        self._matches: collections.deque[tuple[WatchMatch, bytes]] = collections.deque()
        self._reply: Message | None = None
        while not self._begun:
            self._receive()

    @property
    def cursor(self) -> bytes:
        """Resumes the watch after the last match that it has given."""
        return bytes(self._cursor.SerializeToString())

    def close(self) -> None:
        """Ends the iteration, and the watch on the server."""
        self._closed.set()
        if self._call is not None:
            self._call.cancel()

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> "Watch":
        return self

    def __next__(self) -> WatchMatch:
        while not self._matches and not self._closed.is_set():
            self._receive()
        if self._closed.is_set():
            raise StopIteration
        match, mark = self._matches.popleft()
        self._cursor.marks[match.id] = mark
        self._merge_once_taken()
        return match

    def _merge_once_taken(self) -> None:
        if self._matches or self._reply is None:
            return
        for id in self._reply.deleted:
            self._cursor.tracks.pop(id, None)
            self._cursor.marks.pop(id, None)
        self._cursor.MergeFrom(self._reply.cursor)
        self._reply = None

    def _connect(self) -> Generator[Message, None, None]:
        seconds = self._deadline - time.monotonic()
        if seconds <= 0:
            raise DeadlineExceededError("the watch's time is up")
        request = self._request + message("WatchRequest", cursor=self._cursor).SerializeToString()
        self._request_fits = len(request) <= _MAX_REQUEST_BYTES
        replies = _replies(Connection(self._channel, seconds).exchange("Watch", [request]))
        self._call = next(replies)
        if self._closed.is_set():
            self._call.cancel()
        return replies

    def _receive(self) -> None:
        """Takes one reply, or waits out one failure."""
        # After any exception, Ctrl-C included, the next call connects anew from the cursor.
        replies, self._replies = self._replies or self._connect(), None
        try:
            self._take(next(replies))
        except WarpkinError as error:
            if not self._closed.is_set():
                self._wait_out(error)
        else:
            self._replies = replies

    def _wait_out(self, error: WarpkinError) -> None:
        # The server lacks memory or a place for now. It never takes a request that is too large.
        shortage = isinstance(error, ResourceExhaustedError) and self._request_fits
        if not self._begun or not (shortage or _is_outage(error)):
            raise error
        if self._pause == _FIRST_PAUSE_SECONDS:
            _log.warning("the watch is reconnecting: %s", error)
        self._closed.wait(_LONGEST_PAUSE_SECONDS if shortage else self._pause)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)

    def _take(self, reply: Message) -> None:
        for skipped in reply.skipped:
            self._on_skip(Skipped._read(skipped))
        self._matches.extend(_read_matches(reply.matches, self._pattern_ids))
        self._reply = reply
        self._merge_once_taken()
        if reply.HasField("settings"):
            self.settings = read_settings(reply.settings)
            self._begun = True
            self._pause = _FIRST_PAUSE_SECONDS
