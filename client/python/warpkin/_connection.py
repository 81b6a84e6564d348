"""The channel to a server: credentials, deadlines, cancelling, and status codes."""

import contextlib
import functools
import ipaddress
import itertools
import math
import os
import re
import threading
import time
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from warpkin import _schema, errors
from warpkin._schema import Message

_LOOK_UPS = {
    "GetStatus",
    "ListMeasures",
    "ListCollections",
    "GetCollection",
    "ListSeries",
    "Prepare",
}
_LOOK_UP_SECONDS = 60.0
_WORK_SECONDS = 86_400.0
_RECONNECT_SECONDS = 0.05
_REST_SECONDS = 0.5
ENDLESS_SECONDS = 3e8  # gRPC takes a much later deadline for one that has passed.

_CHANNEL_OPTIONS = {
    "grpc.enable_retries": 0,  # They would keep a copy of all that a stream sends.
    "grpc.use_local_subchannel_pool": 1,  # Do not inherit another client's wait to reconnect.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1_000,
    "grpc.min_reconnect_backoff_ms": 5_000,  # In fact the time to connect.
    "grpc.keepalive_time_ms": 10_000,  # Pings notice a server that vanishes during a call.
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
}

ERRORS: dict[str, type[errors.WarpkinError]] = {
    "INVALID_ARGUMENT": errors.InvalidArgumentError,
    "OUT_OF_RANGE": errors.InvalidArgumentError,
    "NOT_FOUND": errors.NotFoundError,
    "ALREADY_EXISTS": errors.AlreadyExistsError,
    "FAILED_PRECONDITION": errors.ConflictError,
    "ABORTED": errors.ConflictError,
    "RESOURCE_EXHAUSTED": errors.ResourceExhaustedError,
    "UNAUTHENTICATED": errors.AccessError,
    "PERMISSION_DENIED": errors.AccessError,
    "UNAVAILABLE": errors.UnavailableError,
    "CANCELLED": errors.UnavailableError,  # By a server that stops; our own cancelling is silent.
    "DEADLINE_EXCEEDED": errors.DeadlineExceededError,
}


@dataclass(frozen=True)
class Endpoint:
    address: str
    api_key: str = field(repr=False)
    tls: bool
    tls_ca: str | None
    allow_plaintext_key: bool

    def is_loopback(self) -> bool:
        host = self.address.rpartition(":")[0].strip("[]")
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host.lower() == "localhost"

    def opener(self) -> Callable[[], Any]:
        """Checks the fields now, and returns what opens a channel."""
        parts = re.fullmatch(r"(?:\[[^]]+]|[^:/\s]+):([0-9]{1,5})", self.address)
        if not parts or int(parts[1]) > 65_535:
            raise errors.InvalidArgumentError(
                f"the address {self.address!r} is not HOST:PORT, as in 127.0.0.1:7411"
            )
        if not re.fullmatch(r"[!-~]{0,1024}", self.api_key):
            raise errors.InvalidArgumentError(
                "a key must be at most 1,024 printable ASCII characters, without spaces"
            )
        # A proxy from the environment cannot reach this machine's loopback.
        proxy = ("grpc.enable_http_proxy", int(not self.is_loopback()))
        options = [*_CHANNEL_OPTIONS.items(), proxy]
        target = f"dns:///{self.address}"
        if self.tls or self.tls_ca:
            roots = Path(self.tls_ca).read_bytes() if self.tls_ca else None
            return lambda: grpc.secure_channel(target, grpc.ssl_channel_credentials(roots), options)
        if self.api_key and not self.is_loopback() and not self.allow_plaintext_key:
            raise errors.AccessError(
                f"the key would travel to {self.address} in clear text; "
                "pass tls=True, or allow_plaintext_key=True"
            )
        return lambda: grpc.insecure_channel(target, options)


@functools.cache
def _first_process() -> int:
    """The process that started gRPC's threads. In a forked child, a call could hang."""
    return os.getpid()


def _refuse_after_fork() -> None:
    if os.getpid() != _first_process():
        raise errors.UnavailableError(
            "gRPC does not survive fork(), and this process was forked after a call. Start "
            "processes with 'spawn', or with 'forkserver' and make no call while modules load"
        )


CHANNELS: "weakref.WeakValueDictionary[str, Channel]" = weakref.WeakValueDictionary()


class Channel:
    """One connection, shared by a client, its copies and its collections.

    gRPC starts at the first call, so that a process may fork until then, as a fork server does.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.program_folder: str | None = None  # That of a local server's program.
        self.name = uuid.uuid4().hex
        CHANNELS[self.name] = self
        self._open = endpoint.opener()
        self._opening = threading.Lock()
        self._channel: Any = None
        self._closed = False
        self.failed = False  # Whether the last call found no server.
        self._last_used = math.inf
        self._stubs: dict[tuple[str, bool], Any] = {}

    def close(self) -> None:
        self._closed = True
        CHANNELS.pop(self.name, None)
        if self._channel is not None and os.getpid() == _first_process():
            self._channel.close()

    def require_open(self) -> None:
        if self._closed:
            raise errors.UnavailableError(f"the client of {self.endpoint.address} is closed")

    def stub(self, method: str, one_request: bool = True) -> Any:
        """Takes requests as bytes, and gives replies as messages.

        On the wire, a stream of one request is a plain request, which needs no sending thread.
        """
        self.require_open()
        _refuse_after_fork()
        if self._channel is None:
            with self._opening:
                self._channel = self._channel or self._open()
        if self.failed or time.monotonic() - self._last_used > _REST_SECONDS:
            self._await_reconnection()
        self._last_used = time.monotonic()
        if (method, one_request) not in self._stubs:
            requests = "unary" if one_request else "stream"
            replies = "stream" if _schema.METHODS[method].server_streaming else "unary"
            response = _schema.METHODS[method].output_type.rpartition(".")[2]
            make = getattr(self._channel, f"{requests}_{replies}")
            self._stubs[method, one_request] = make(
                f"/{_schema.PACKAGE}.Warpkin/{method}",
                response_deserializer=functools.partial(_schema.parse, response),
            )
        return self._stubs[method, one_request]

    def _await_reconnection(self) -> None:
        """Only while somebody waits on it does a channel reconnect, or see that its server left."""
        self.failed = False
        probe = self._channel.unary_unary("/grpc.health.v1.Health/Check")  # It needs no key.
        with contextlib.suppress(grpc.RpcError):
            probe(b"", timeout=_RECONNECT_SECONDS, wait_for_ready=True)


def _request(method: str, fields: dict[str, Any]) -> bytes:
    return bytes(_schema.message(f"{method}Request", **fields).SerializeToString())


class _Feed:
    """Requests for gRPC's sending thread, which would swallow an exception from them."""

    def __init__(self, requests: Iterable[bytes]) -> None:
        rest = iter(requests)
        first = list(itertools.islice(rest, 2))
        self.only = first[0] if len(first) == 1 else None
        self._requests = itertools.chain(first, rest)
        self._error: BaseException | None = None

    def __iter__(self) -> Iterator[bytes]:
        try:
            yield from self._requests
        except GeneratorExit:
            raise
        except BaseException as error:
            self._error = error  # The stream ends here, so a write lacks its commit.

    def check(self) -> None:
        if self._error is not None:
            raise self._error from None


class Connection:
    """Makes calls. Whatever ends one early, Ctrl-C included, cancels its work on the server."""

    def __init__(self, channel: Channel, timeout: float | None) -> None:
        if timeout is not None and not timeout > 0:
            raise errors.InvalidArgumentError(f"timeout must be above 0 seconds, and is {timeout}")
        self.channel = channel
        self.timeout = timeout
        key = channel.endpoint.api_key
        self._metadata = (("authorization", f"Bearer {key}"),) if key else None

    def call(self, method: str, **fields: Any) -> Message:
        """One request, one reply."""
        return self._unary(method, _request(method, fields))

    def upload(self, method: str, requests: Iterable[bytes]) -> Message:
        """Many requests, one reply. A single request goes to the method's unary twin, if any."""
        feed = _Feed(requests)
        if feed.only is not None:
            twin = f"{method}Unary"
            return self._unary(twin if twin in _schema.METHODS else method, feed.only)
        call = self.channel.stub(method, False).future(iter(feed), **self._options(method))
        with self._running(call, feed):
            return call.result()

    def download(self, method: str, /, **fields: Any) -> contextlib.AbstractContextManager[Any]:
        """One request; the context gives an iterator of replies."""
        return self.exchange(method, [_request(method, fields)])

    def exchange(
        self, method: str, requests: Iterable[bytes]
    ) -> contextlib.AbstractContextManager[Any]:
        """Many requests, sent from another thread; the context gives an iterator of replies."""
        feed = _Feed(requests)
        stub = self.channel.stub(method, feed.only is not None)
        sent = iter(feed) if feed.only is None else feed.only
        return self._running(stub(sent, **self._options(method)), feed)

    def _unary(self, method: str, request: bytes) -> Message:
        try:
            return self.channel.stub(method)(request, **self._options(method))
        except grpc.RpcError as error:
            raise self._translate(error) from None

    @contextlib.contextmanager
    def _running(self, call: Any, feed: _Feed) -> Iterator[Any]:
        try:
            yield call
        except grpc.RpcError as error:
            feed.check()
            raise self._translate(error) from None
        finally:
            call.cancel()
        feed.check()

    def _options(self, method: str) -> dict[str, Any]:
        default = _LOOK_UP_SECONDS if method in _LOOK_UPS else _WORK_SECONDS
        timeout = min(self.timeout or default, ENDLESS_SECONDS)
        return {"timeout": timeout, "metadata": self._metadata}

    def _translate(self, error: Any) -> errors.WarpkinError:
        code, text = error.code().name, error.details()
        kind = ERRORS.get(code)
        if kind is errors.UnavailableError:
            self.channel.failed = True
            text = f"the server at {self.channel.endpoint.address} is not available: {text}"
        return kind(text) if kind else errors.WarpkinError(f"{code}: {text}")
