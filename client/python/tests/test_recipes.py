"""Runs the code of the README and the recipes, which must print their `text` blocks.

With --redraw, the pictures that the code draws replace those beside the pages.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PACKAGE
from matplotlib import pyplot
from PIL import Image
from test_connection import wait_until

ROOT = PACKAGE.parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/recipes/*.md"))]
HTTP_ADDRESS = "127.0.0.1:7413"


def blocks(text, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```$", text, re.MULTILINE | re.DOTALL))


def run_javascript(code):
    """Gives the code a server of its own, on a free port."""
    log, port_file = Path("server.log"), Path("port")
    places = ["--data-dir", "data", "--port-file", port_file]
    command = ["warpkin-server", "--listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0", *places]
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as server:
        try:
            wait_until(port_file.exists)
            port = re.search(r"HTTP is at \S+:(\d+)", log.read_text())[1]
            assert HTTP_ADDRESS in code
            Path("page.mjs").write_text(code.replace(HTTP_ADDRESS, f"127.0.0.1:{port}"))
            subprocess.run(["node", "page.mjs"], check=True, timeout=60)
        finally:
            server.kill()


def keep(picture, folder):
    if picture.suffix == ".png":
        small = Image.open(picture).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE)
        small.save(folder / picture.name, optimize=True)
    else:
        shutil.copy(picture, folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_prints_and_draws_what_it_shows(page, tmp_path, monkeypatch, capfd, pytestconfig):
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    if script := blocks(text, "js"):
        run_javascript(script)
    else:
        exec(compile(blocks(text, "python"), page.name, "exec"), {})
        pyplot.close("all")
    printed = capfd.readouterr().out
    assert printed
    assert [line.rstrip() for line in printed.splitlines()] == blocks(text, "text").splitlines()

    for picture in map(Path, re.findall(r"!\[.*]\(([\w.]+)\)", text)):
        assert picture.exists()
        if pytestconfig.getoption("redraw"):
            keep(picture, page.parent)
        assert (page.parent / picture).exists()
