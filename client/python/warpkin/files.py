"""Reads any file that the command line reads, without a collection of one's own."""

from typing import TYPE_CHECKING

from warpkin import _options, results
from warpkin._flags import ReadOptions
from warpkin._local import shared_server
from warpkin._programs import File
from warpkin._temporary import temporary, unique_name

if TYPE_CHECKING:
    from typing_extensions import Unpack


@_options.keywords(ReadOptions)
def read_series(*files: File, **options: "Unpack[ReadOptions]") -> results.SeriesSet:
    """The series of files, read as by `Collection.import_files`.

    They come in id order, in which a file's rows without ids keep their own order.
    """
    _options.refuse_unknown(options, ReadOptions)
    with temporary(shared_server().collection(unique_name("file"), lengths="native")) as stored:
        stored.import_files(*files, **options)
        return stored.get()


@_options.keywords(ReadOptions)
def read_recordings(*files: File, **options: "Unpack[ReadOptions]") -> dict[str, results.Recording]:
    """The recordings of files by id, with their times and gaps."""
    _options.refuse_unknown(options, ReadOptions)
    with temporary(shared_server().recordings(unique_name("file"))) as stored:
        stored.import_files(*files, **options)
        return {id: stored.read(id) for id in stored.list().ids}
