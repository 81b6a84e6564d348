"""Fixtures that drive the `warpkin` and `warpkin-server` on PATH."""

import itertools
import os
import signal

import pytest
from programs import Server, postgres

COLLECTION_NUMBERS = itertools.count()


@pytest.fixture(scope="session", autouse=True)
def without_the_callers_settings():
    for variable in [name for name in os.environ if name.startswith("WARPKIN_")]:
        del os.environ[variable]


@pytest.fixture(scope="session", autouse=True)
def with_ctrl_c():
    """A background job ignores SIGINT, and the programs that it starts would too."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def cli(tmp_path_factory, without_the_callers_settings):
    """A command line whose server all tests share."""
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server.cli


@pytest.fixture
def database():
    """The URL of a new PostgreSQL server."""
    with postgres() as url:
        yield url


@pytest.fixture
def load(cli):
    """Imports series, given as id=values or id=dict of fields, into a new raw collection."""

    def load(*settings, **series):
        name = f"c{next(COLLECTION_NUMBERS)}"
        cli.write(name, "--normalize", "none", *settings, **series)
        return name

    return load


@pytest.fixture(scope="session")
def shapes(cli, tmp_path_factory):
    """The collection of 90 labelled series that tests read and do not change."""
    path = tmp_path_factory.mktemp("data") / "shapes.tsv"
    cli.text("generate", "cbf", "-n", 90, "-o", path)
    cli.text("import", "shapes", path)
    return "shapes"
