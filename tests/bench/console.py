"""How long the console takes from a click, a brush or a zoom to the drawn answer.

    PATH=build/bin:$PATH /usr/bin/python3 tests/bench/console.py [--series N] [--find N] [--zoom N]

The data are random walks. Each time is taken in headless Chromium, from the release of the mouse
button to the end of the first frame in which nothing is loading any more.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("console", "e2e")]

from browser import Browser
from web import WebServer

DETAIL = ".detail .marks"
PATTERN_LENGTH = 256
STOPWATCH = """
window.drawn = new Promise((resolve) => addEventListener("pointerup", (event) => {
  let began = false;
  new MutationObserver((_, observer) => {
    const busy = document.querySelector("[data-state=busy]");
    began ||= busy;
    if (busy || !began) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - event.timeStamp)));
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["data-state"] });
}, { once: true, capture: true }));
"""


def timed(browser, selector, *points):
    """The milliseconds for a drag through the points, or for a click on a single one."""
    browser.run(STOPWATCH)
    browser.drag(selector, *points, wait=False)
    milliseconds = browser.driver.execute_async_script("drawn.then(arguments[0])")
    assert browser.texts("[data-state=failed]") == []
    return milliseconds


def show(what, times):
    print(f"{what:<52}{statistics.median(times):>8.0f}{max(times):>8.0f}", flush=True)


def load(server, folder, name, shape, *flags):
    path = Path(folder) / f"{name}.npy"
    steps = np.random.default_rng(1).standard_normal(shape, dtype=np.float32)
    np.save(path, steps.cumsum(axis=1, dtype=np.float64))
    command = ["warpkin", "--server", server.address, "import", name, path, *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    path.unlink()


def clicks(browser, server, runs):
    browser.open(server, "walks/browse")
    for tile in range(runs):
        yield timed(browser, f".tile:nth-child({tile % 30 + 1})", (0.5, 0.5))
        browser.back()


def brushes(browser, server, runs, length):
    for _ in range(runs):
        start = random.randrange(length - 4 * PATTERN_LENGTH)
        browser.open(server, f"find/explore?from={start}&to={start + 4 * PATTERN_LENGTH}")
        yield timed(browser, DETAIL, (0.25, 0.5), (0.5, 0.5))


def zooms(browser, server, runs):
    """From the whole in by halves, and then to wide ranges, which cost most."""
    browser.open(server, "zoom/explore")
    for _ in range(min(runs, 12)):
        yield timed(browser, "[aria-label='Zoom in']", (0.5, 0.5))
    for _ in range(runs):
        ends = random.uniform(0.01, 0.3), random.uniform(0.7, 0.99)
        yield timed(browser, ".strip .marks", *[(end, 0.5) for end in ends])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=1_000_000, help="of 256 points")
    parser.add_argument("--find", type=int, default=10_000_000, help="points to search")
    parser.add_argument("--zoom", type=int, default=100_000_000, help="points to zoom in")
    parser.add_argument("--runs", type=int, default=20)
    given = parser.parse_args()
    random.seed(1)
    with tempfile.TemporaryDirectory() as folder, WebServer(folder) as server, Browser() as browser:
        load(server, folder, "walks", (given.series, 256))
        load(server, folder, "find", (1, given.find), "--recording")
        load(server, folder, "zoom", (1, given.zoom), "--recording")
        print(f"{'Milliseconds':<52}{'median':>8}{'worst':>8}")
        times = clicks(browser, server, given.runs)
        show(f"Click to 5 neighbours among {given.series:,} series", list(times))
        times = brushes(browser, server, given.runs, given.find)
        show(f"Brush to 5 matches in {given.find:,} points", list(times))
        show(f"Zoom in {given.zoom:,} points", list(zooms(browser, server, given.runs)))


if __name__ == "__main__":
    main()
