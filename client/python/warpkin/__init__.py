"""Exact similarity search over time series: the client of a Warpkin server.

    with warpkin.local() as client:
        shapes = client.collection("shapes", window="10%")
        shapes.write(X, labels=y)
        print(shapes.search(query, k=3))

`warpkin.neighbors` and `warpkin.cluster` have scikit-learn estimators, and `warpkin.plot` pictures.
"""

from warpkin import results
from warpkin._discovering import Reference
from warpkin._local import LocalServer, local
from warpkin._progress import Progress
from warpkin.client import Client
from warpkin.collection import Collection
from warpkin.convert import from_long, from_tslearn
from warpkin.distances import distance, pairwise_distances
from warpkin.errors import (
    AccessError,
    AlreadyExistsError,
    ConflictError,
    DataTypeError,
    DeadlineExceededError,
    InvalidArgumentError,
    NotFoundError,
    ResourceExhaustedError,
    ShapeError,
    UnavailableError,
    WarpkinError,
)
from warpkin.files import read_recordings, read_series
from warpkin.filters import Filter, label, tag
from warpkin.recordings import Piece, Recordings, Stretch
from warpkin.watch import Skipped, Watch, WatchMatch

__version__ = "0.2.0"

__all__ = [
    "AccessError",
    "AlreadyExistsError",
    "Client",
    "Collection",
    "ConflictError",
    "DataTypeError",
    "DeadlineExceededError",
    "Filter",
    "InvalidArgumentError",
    "LocalServer",
    "NotFoundError",
    "Piece",
    "Progress",
    "Recordings",
    "Reference",
    "ResourceExhaustedError",
    "ShapeError",
    "Skipped",
    "Stretch",
    "UnavailableError",
    "WarpkinError",
    "Watch",
    "WatchMatch",
    "distance",
    "from_long",
    "from_tslearn",
    "label",
    "local",
    "pairwise_distances",
    "read_recordings",
    "read_series",
    "results",
    "tag",
]
