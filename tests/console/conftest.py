"""Fixtures for the console of the `warpkin-server` on PATH."""

import math
import os
import random

import pytest
from browser import LAPTOP, Browser
from samples import BEAT, ODD_BEAT, PLANTED
from web import WebServer


@pytest.fixture(scope="session", autouse=True)
def without_the_callers_settings():
    for variable in [name for name in os.environ if name.startswith("WARPKIN_")]:
        del os.environ[variable]


@pytest.fixture(scope="session")
def server(tmp_path_factory, without_the_callers_settings):
    """It has the series "shapes", and the recordings "sensors" and "pulse", which no test changes."""
    folder = tmp_path_factory.mktemp("server")
    noise = random.Random(1)
    sensor = [noise.gauss(0, 0.05) for _ in range(20_000)]
    for start in PLANTED:
        for offset, value in enumerate(BEAT):
            sensor[start + offset] += value
    pulse = [math.sin(i * math.tau / 50) + noise.gauss(0, 0.02) for i in range(3000)]
    pulse[ODD_BEAT : ODD_BEAT + 20] = [2] * 20
    with WebServer(folder) as server:
        server.cli.text("generate", "cbf", "-n", 90, "-o", folder / "cbf.tsv")
        server.cli.text("import", "shapes", folder / "cbf.tsv")
        server.cli.write("sensors", "--recording", a=sensor, b=[*sensor[:700], *BEAT, *sensor[:99]])
        server.cli.write("pulse", "--recording", p=pulse)
        yield server


@pytest.fixture(scope="session")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """Fails the test if a script does, or if the page breaks its content security policy."""
    yield chromium
    chromium.run("localStorage.clear(); sessionStorage.clear()")
    chromium.resize(*LAPTOP)
    assert chromium.complaints() == []
