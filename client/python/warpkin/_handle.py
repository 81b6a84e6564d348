"""What collections of series and of recordings have in common."""

import builtins
import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from warpkin import _arrays, _input, _options, _programs, _relabelling, _streams, filters
from warpkin._arrays import Batch, Names
from warpkin._connection import Connection
from warpkin._flags import ImportOptions, ReportOptions
from warpkin._options import Fields, UpdateOptions
from warpkin._programs import File
from warpkin._progress import Reporter, Watcher
from warpkin._schema import Message, message
from warpkin._tags import Tags
from warpkin.errors import InvalidArgumentError, ShapeError
from warpkin.filters import Filter
from warpkin.results import CollectionInfo, Imported, Relabelled, SeriesList
from warpkin.results.storage import read_collection, read_imported, read_list

if TYPE_CHECKING:
    from typing_extensions import Unpack

_PAGE_SIZE = 10_000


class Handle:
    """A name on a server. It caches nothing, and is safe to share between threads."""

    _holds_recordings: ClassVar[bool] = False

    def __init__(self, connection: Connection, name: str, settings: Fields) -> None:
        self._connection = connection
        self._settings = settings
        self.name = name

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({self.name!r} at {self._connection.channel.endpoint.address})"
        )

    def info(self) -> CollectionInfo:
        """Settings, sizes, graphs and pruning totals."""
        return read_collection(self._call("GetCollection").collection)

    @_options.keywords(UpdateOptions)
    def update(self, **settings: "Unpack[UpdateOptions]") -> CollectionInfo:
        """Changes the default comparison, `normalize` or `lengths`, without stopping searches."""
        fields = _options.update(settings)
        reply = self._call("UpdateCollection", **fields)
        self._forget("comparison", *(name for name, value in fields.items() if value))
        if fields["lengths"]:
            self._forget("length")
        return read_collection(reply.collection)

    @_options.keywords(ImportOptions)
    def import_files(self, *files: File, **options: "Unpack[ImportOptions]") -> Imported:
        """Stores the content of files by running `warpkin import`, and creates what is missing.

        Its flags are the keywords, as in `missing="interpolate"`, `repeated_times="mean"`,
        `tag_columns=["site"]`, `split="1d"`, `append=True` or `dry_run=True`.
        """
        _options.refuse_unknown(options, ImportOptions)
        flags: Fields = {
            **_options.as_flags(self._settings),
            "recording": self._holds_recordings,
            **dict(options),
        }
        return read_imported(_programs.run(self._connection, "import", [self.name, *files], flags))

    @_options.keywords(ReportOptions)
    def write_report(self, file: File, **options: "Unpack[ReportOptions]") -> None:
        """Writes the HTML page of `warpkin report`, whose flags are the keywords."""
        _options.refuse_unknown(options, ReportOptions)
        _programs.run(
            self._connection, "report", [self.name], {**options, "output": os.fspath(file)}
        )

    def drop(self) -> None:
        """Deletes the collection with all that it holds."""
        self._call("DropCollection")

    def list(self, *, where: Filter | str | None = None, limit: int | None = None) -> SeriesList:
        """What the collection holds, without the values, in id order."""
        if limit is not None and limit < 1:
            raise InvalidArgumentError(f"limit must be at least 1, and is {limit}")
        found: builtins.list[Message] = []
        condition = filters.encode(where)
        token = ""
        while limit is None or len(found) < limit:
            size = _PAGE_SIZE if limit is None else min(_PAGE_SIZE, limit - len(found))
            page = self._call("ListSeries", filter=condition, page_size=size, page_token=token)
            found += page.series[:]
            token = page.next_page_token
            if not token:
                break
        return read_list(found)

    def delete(
        self,
        ids: Iterable[Any] | None = None,
        *,
        where: Filter | str | None = None,
        ignore_missing: bool = False,
    ) -> int:
        """Deletes by id or by filter, and returns how many. An unknown id deletes nothing."""
        names = None if ids is None else _arrays.texts(ids, "ids")
        if names == []:
            return 0
        fields = {"ids": names, "filter": filters.encode(where), "ignore_missing": ignore_missing}
        return int(self._call("DeleteSeries", **fields).deleted)

    def relabel(
        self,
        items: Iterable[Any] | None = None,
        *,
        where: Filter | str | None = None,
        label: object = None,
        tags: Tags | None = None,
        remove_tags: Iterable[str] | str = (),
        clear_tags: bool = False,
        ignore_missing: bool = False,
    ) -> Relabelled:
        """Changes labels and tags without the values: all of them or none.

        A list of ids, or `where`, gets one change: a `label`, which "" removes, and `tags` to set
        and to remove. `clear_tags` removes every tag that is not being set.

        Each id gets its own change from a dict or a pandas Series of labels by id, from a dict of
        dicts with "label" and tags, or from a frame with such columns and the ids in its column
        "id" or its index. A missing value there removes the label or the tag.
        """
        shared = _relabelling.change(label, tags, remove_tags)
        if (items is None) == (where is None):
            raise InvalidArgumentError("give ids or where, and not both")
        changes = [shared] if items is None else _relabelling.by_id(items, shared, clear_tags)
        parts = (
            message("RelabelRequest", changes=[each | {"clear_tags": clear_tags}])
            for each in changes
        )
        first = {"collection": self.name, "ignore_missing": ignore_missing}
        requests = _streams.transaction(
            "RelabelRequest",
            first | {"filter": filters.encode(where)},
            _streams.gathered(part.SerializeToString() for part in parts),
        )
        return Relabelled._read(self._connection.upload("Relabel", requests))

    def _call(self, method: str, **fields: Any) -> Message:
        return self._connection.call(method, collection=self.name, **fields)

    def _forget(self, *names: str) -> None:
        """After a change through this handle, its writes must not insist on the old settings."""
        self._settings = self._settings | dict.fromkeys(names)

    def _long_replies(self, method: str, progress: Watcher, /, **fields: Any) -> Sequence[Message]:
        """The replies that follow a long call's progress."""
        fields["collection"] = self.name
        with Reporter(progress) as reporter, self._connection.download(method, **fields) as stream:
            return [*reporter.without_progress(stream)]

    def _write_fields(self, replace: bool) -> Fields:
        options = {"create": True, "settings": self._settings, "replace": replace}
        return {"collection": self.name, "options": options}

    def _names(self, channel_names: Sequence[str] | None) -> Names:
        """The channel names of the arrays in a call: the call's own, or else this handle's."""
        names: Names = _options.channel_names(channel_names) or self._settings["channel_names"]
        return names

    def _refuse_swapped_axes(self, batch: Batch) -> None:
        """Refuses more channels than points, unless the handle or the collection has so many."""
        shape = _input.doubtful_shape(batch)
        if shape and shape[0] != (self._settings["channels"] or self._known_channels()):
            raise ShapeError(
                f"the (channel, time) of the values is {shape}, with more channels than points. "
                f"{_arrays.AXES_HINT}; for one array, .T does. If so many channels are meant, pass "
                f"channels={shape[0]} to client.collection, client.recordings or the estimator"
            )

    @contextlib.contextmanager
    def _explaining_axes(self, *batches: Batch, hint: str = "") -> Iterator[None]:
        """Turns a refusal that is due to the number of channels into a ShapeError."""
        try:
            yield
        except InvalidArgumentError as error:
            shapes = [s.shape for batch in batches for s in batch if isinstance(s, np.ndarray)]
            if "channel" not in str(error) or not shapes:
                raise
            channels = self._known_channels() or shapes[0][0]
            shape = next((shape for shape in shapes if shape[0] != channels), None)
            if shape is None:
                raise
            if any(_arrays.names_of(series) for batch in batches for series in batch):
                raise ShapeError(str(error)) from None  # Names leave no doubt about the axes.
            raise ShapeError(
                f"{error}: its (channel, time) is {shape}. {_arrays.AXES_HINT}{hint}"
            ) from None

    def _known_channels(self) -> int | None:
        with contextlib.suppress(LookupError):
            return self.info().settings.channels
        stated: int | None = self._settings["channels"]
        return stated
