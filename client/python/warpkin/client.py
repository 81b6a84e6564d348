"""The entry point: one server."""

from __future__ import annotations

import copy
import dataclasses
import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from warpkin import _options, _streams, results
from warpkin._connection import Channel, Connection, Endpoint
from warpkin._options import RecordingOptions, SettingsOptions
from warpkin._schema import enum_number, message
from warpkin.collection import Collection
from warpkin.errors import InvalidArgumentError
from warpkin.recordings import Recordings
from warpkin.results.measures import read_measure
from warpkin.results.storage import read_collection, read_status

if TYPE_CHECKING:
    from typing_extensions import Unpack

Self = TypeVar("Self", bound="Client")

DEFAULT_ADDRESS = "127.0.0.1:7411"


def _is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")


def _key_from_environment() -> str:
    file = os.environ.get("WARPKIN_API_KEY_FILE")
    return Path(file).read_text().strip() if file else os.environ.get("WARPKIN_API_KEY", "")


def _timeout_from_environment() -> float | None:
    text = os.environ.get("WARPKIN_TIMEOUT")
    try:
        return float(text) if text else None
    except ValueError:
        raise InvalidArgumentError(f"WARPKIN_TIMEOUT must be seconds, and is {text!r}") from None


def _channels(settings: SettingsOptions) -> SettingsOptions:
    """The settings that say how a handle reads arrays."""
    return {"channels": settings.get("channels"), "channel_names": settings.get("channel_names")}


class Client:
    """Talks to one server. Safe to share between threads. The first call connects.

    Arguments that are left out come from the command line's variables: WARPKIN_SERVER,
    WARPKIN_API_KEY or WARPKIN_API_KEY_FILE, WARPKIN_TLS, WARPKIN_TLS_CA,
    WARPKIN_ALLOW_PLAINTEXT_KEY and WARPKIN_TIMEOUT. `tls_ca` is a PEM file to trust, and implies
    `tls`. `timeout` is each call's deadline in seconds; by default a minute for look-ups and a day
    for the rest.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        api_key: str | None = None,
        tls: bool | None = None,
        tls_ca: str | os.PathLike[str] | None = None,
        allow_plaintext_key: bool | None = None,
        timeout: float | None = None,
    ) -> None:
        if tls_ca is None and tls is not False:
            tls_ca = os.environ.get("WARPKIN_TLS_CA")
        if allow_plaintext_key is None:
            allow_plaintext_key = _is_switched_on("WARPKIN_ALLOW_PLAINTEXT_KEY")
        if timeout is None:
            timeout = _timeout_from_environment()
        endpoint = Endpoint(
            address=address or os.environ.get("WARPKIN_SERVER") or DEFAULT_ADDRESS,
            api_key=_key_from_environment() if api_key is None else api_key,
            tls=_is_switched_on("WARPKIN_TLS") if tls is None else tls,
            tls_ca=os.fspath(tls_ca) if tls_ca else None,
            allow_plaintext_key=allow_plaintext_key,
        )
        self._connection = Connection(Channel(endpoint), timeout)

    @property
    def address(self) -> str:
        return self._connection.channel.endpoint.address

    def with_timeout(self: Self, seconds: float | None) -> Self:
        """The same connection with another deadline for each call."""
        other = copy.copy(self)
        other._connection = Connection(self._connection.channel, seconds)
        return other

    def close(self) -> None:
        """Ends the connection, for copies and collections too."""
        self._connection.channel.close()

    def status(self) -> results.Status:
        return read_status(self._connection.call("GetStatus"))

    def list_measures(self) -> results.MeasureList:
        """The server's measures, with the parameters that each takes."""
        reply = self._connection.call("ListMeasures")
        return results.MeasureList([read_measure(each) for each in reply.measures])

    def list_collections(self) -> results.CollectionList:
        reply = self._connection.call("ListCollections")
        return results.CollectionList([read_collection(each) for each in reply.collections])

    @_options.keywords(SettingsOptions)
    def collection(self, name: str, **settings: Unpack[SettingsOptions]) -> Collection:
        """The series under this name. Makes no call.

        The first write creates the collection with `settings`. If it exists, a write is refused
        unless those that are given agree with it.
        """
        return Collection(self._connection, name, _options.settings(settings))

    @_options.keywords(RecordingOptions)
    def recordings(self, name: str, **settings: Unpack[RecordingOptions]) -> Recordings:
        """As `collection`, for recordings."""
        return Recordings(self._connection, name, _options.recording_settings(settings))

    @_options.keywords(SettingsOptions)
    def create_collection(self, name: str, **settings: Unpack[SettingsOptions]) -> Collection:
        """Creates an empty collection of series now. The name must be free."""
        self._create(name, "series", _options.settings(settings))
        return self.collection(name, **_channels(settings))

    @_options.keywords(RecordingOptions)
    def create_recordings(self, name: str, **settings: Unpack[RecordingOptions]) -> Recordings:
        """As `create_collection`, for recordings."""
        self._create(name, "recordings", _options.recording_settings(settings))
        return self.recordings(name, **_channels(settings))

    def backup(self, path: str | os.PathLike[str]) -> int:
        """Saves a consistent copy of the store, and returns its size in bytes.

        The file appears only when it is whole and on disk, and only its owner can read it.
        """
        target = Path(path)
        with tempfile.TemporaryDirectory(prefix=".warpkin-", dir=target.parent) as folder:
            draft = Path(folder, "backup")
            draft.touch(0o600)
            with draft.open("wb") as file, self._connection.download("Backup") as replies:
                size = sum(file.write(reply.data) for reply in replies)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        folder_descriptor = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder_descriptor)  # The file's name is not on disk before this.
        finally:
            os.close(folder_descriptor)
        return size

    def restore(
        self,
        path: str | os.PathLike[str],
        collection: str | None = None,
        *,
        rename_to: str | None = None,
        replace: bool = False,
    ) -> results.CollectionList:
        """Loads a backup's collections, or only `collection`, and returns them: all or nothing.

        A name that is taken is refused unless `replace` is set. Other collections stay as they are.
        """
        if collection == "":
            raise InvalidArgumentError("`collection` is empty; leave it out to restore all")
        first = {"only": collection or "", "rename_to": rename_to or "", "replace": replace}
        with Path(path).open("rb") as file:
            chunks = iter(functools.partial(file.read, 1 << 20), b"")
            parts = (message("RestoreRequest", data=chunk).SerializeToString() for chunk in chunks)
            requests = _streams.transaction("RestoreRequest", first, parts)
            reply = self._connection.upload("Restore", requests)
        return results.CollectionList([read_collection(each) for each in reply.collections])

    def _create(self, name: str, kind: str, settings: _options.Fields) -> None:
        self._connection.call(
            "CreateCollection",
            collection=name,
            kind=enum_number("CollectionKind", kind, "kind"),
            settings=settings,
        )

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.address!r})"

    def __copy__(self: Self) -> Self:
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__)
        return other

    def __deepcopy__(self: Self, memo: object) -> Self:
        return self  # Clones of an estimator share the connection.

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no key. The process that loads it takes one from its environment."""
        return self._reopened(Client, api_key=None), ()

    def _for_worker(self) -> tuple[Any, ...]:
        """What travels to a worker process in place of a pickle. It holds the key."""
        return self._reopened(Client), ()

    def _reopened(self, kind: type[Client], **changes: Any) -> Callable[[], Client]:
        arguments = dataclasses.asdict(self._connection.channel.endpoint) | changes
        return functools.partial(kind, timeout=self._connection.timeout, **arguments)
