"""Reads any file that the command line reads, without a collection of one's own."""

from typing import Any

from warpkin import results
from warpkin._local import shared_server
from warpkin._programs import File
from warpkin._temporary import temporary, unique_name


def read_series(*files: File, **options: Any) -> results.SeriesSet:
    """The series of files, with the options of `Collection.import_files`.

    They come in id order, in which a file's rows without ids keep their own order.
    """
    with temporary(shared_server().collection(unique_name("file"))) as stored:
        stored.import_files(*files, **{"lengths": "native", **options})
        return stored.get()


def read_recordings(*files: File, **options: Any) -> dict[str, results.Recording]:
    """The recordings of files by id, with their times and gaps. Options are as in `read_series`."""
    with temporary(shared_server().recordings(unique_name("file"))) as stored:
        stored.import_files(*files, **options)
        return {id: stored.read(id) for id in stored.list().ids}
