"""The exceptions of this package. Each message names the cause."""


class WarpkinError(Exception):
    """The base of all of them.

    `token` is set if an append may or may not have been stored. Repeating the append with it
    stores the points once.
    """

    token: str | None = None


class InvalidArgumentError(WarpkinError, ValueError):
    """A value, name or setting is wrong or past its limit, such as a NaN in a series."""


class ShapeError(InvalidArgumentError):
    """An array has the wrong axes, or other channels than the collection."""


class DataTypeError(InvalidArgumentError, TypeError):
    """An array holds something other than real numbers."""


class NotFoundError(WarpkinError, LookupError):
    """There is no such collection or id."""


class AlreadyExistsError(WarpkinError):
    """The name is taken, or the id holds other content."""


class ConflictError(WarpkinError):
    """The collection is of another kind, has other settings, lacks labels, or changed meanwhile.

    Or a score is withheld, since it would rest on tied distances.
    """


class ResourceExhaustedError(WarpkinError):
    """The server lacks the memory, disk or free calls, or the work needs a sample."""


class AccessError(WarpkinError, PermissionError):
    """The key is missing, wrong or read-only, or would travel in clear text."""


class UnavailableError(WarpkinError, ConnectionError):
    """The server is stopped, loading or out of reach. A write happened wholly or not at all."""


class DeadlineExceededError(WarpkinError, TimeoutError):
    """The timeout passed and the work was stopped. A write happened wholly or not at all."""
