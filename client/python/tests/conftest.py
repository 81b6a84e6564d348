"""The tests run against a real `warpkin-server` from PATH."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PACKAGE = Path(__file__).resolve().parent.parent
_names = itertools.count()


def pytest_addoption(parser):
    parser.addoption("--redraw", action="store_true", help="replace the pictures in docs/recipes")


def pytest_configure():
    # Running setup.py compiles the schema, without which the package cannot be imported.
    command = [sys.executable, "-W", "ignore", "setup.py", "--version"]
    subprocess.run(command, cwd=PACKAGE, check=True, stdout=subprocess.DEVNULL)
    sys.path.insert(0, str(PACKAGE))
    for name in list(os.environ):
        if name.startswith("WARPKIN_") and name != "WARPKIN_TEST_DATA":
            del os.environ[name]
    os.environ.update(MPLBACKEND="agg", PYTHONPATH=str(PACKAGE))


@pytest.fixture(scope="session")
def client():
    import warpkin

    with warpkin.local(timeout=120) as server:
        yield server


@pytest.fixture
def name():
    return f"test-{next(_names)}"


@pytest.fixture
def raw(client, name):
    """A collection that compares values as they are, without warping."""
    return client.collection(name, normalize="none", window=0)


@pytest.fixture
def waves():
    """Sixty noisy, shifted waves of 40 points, and their three classes."""
    random = np.random.default_rng(1)
    y = np.arange(60) % 3
    phase = np.linspace(0, 2 * np.pi, 40) * (y[:, None] + 1) + random.uniform(0, 1, (60, 1))
    return np.sin(phase) + random.normal(0, 0.1, (60, 40)), y


@pytest.fixture
def stored(client, name, waves):
    collection = client.collection(name, window="10%")
    collection.write(waves[0], labels=waves[1])
    return collection


@pytest.fixture
def data_folder():
    if "WARPKIN_TEST_DATA" not in os.environ:
        pytest.skip("WARPKIN_TEST_DATA does not name a folder of public data")
    return Path(os.environ["WARPKIN_TEST_DATA"])
