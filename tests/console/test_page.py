"""What holds on every screen: keys, hostile text, late answers, the keyboard, themes and code."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from browser import TABLET
from programs import wait_until
from selenium.webdriver import Keys
from web import WebServer

ROOT = Path(__file__).parents[2]
SCREENS = [
    "",
    "shapes/browse",
    "shapes/search?by=paste&values=-1,0,2,0&measure=erp&gap=0.5&snn=9&where=label+!%3D+bell",
    "shapes/anomalies?run=1&neighbor=2",
    "shapes/clusters?run=1&clusters=3&method=kmeans",
    "shapes/tuning?run=1&sample=20",
    "sensors/explore?from=5&to=50",
    "sensors/explore?start=2000&length=200&spacing=25%25",
    "pulse/motifs?run=1&length=50",
]

# Keeps the whole of the next search's answer back until `release()`, whatever is aborted.
HOLD_THE_NEXT_SEARCH = """
const plain = window.fetch;
window.fetch = async (url, options) => {
  if (!url.endsWith("/Search")) return plain(url, options);
  window.fetch = plain;
  const body = await (await plain(url, { ...options, signal: null })).text();
  await new Promise((resolve) => { window.release = resolve; });
  return new Response(body);
};
"""


def shell(server, command):
    variables = os.environ | server.cli.variables
    return subprocess.check_output(["bash", "-ec", command], env=variables, text=True)


def test_the_files_are_small_and_all_from_the_server(browser, server):
    browser.open(server, "shapes/search")
    loaded = browser.run("return performance.getEntriesByType('resource').map((e) => e.name)")
    origin = f"http://{server.http_address}"
    assert all(url.startswith(f"{origin}/") for url in loaded)
    paths = {"/", *(url.removeprefix(origin) for url in loaded if "/v1/" not in url)}
    assert "/main.js" in paths
    assert sum(len(gzip.compress(server.fetch("GET", path).body)) for path in paths) < 300_000
    assert "default-src 'self'" in server.fetch("GET", "/").headers["Content-Security-Policy"]
    assert b"Leon Sorokin" in server.fetch("GET", "/uplot-license.txt").body


def test_empty_missing_and_unreachable(browser, tmp_path):
    with WebServer(tmp_path) as server:
        browser.open(server)
        assert re.search(r"Memory\s+[\d.]+ \w*B of [\d.]+ \w+B", browser.text)
        assert "No collections yet" in browser.text
        shell(server, f"cd {tmp_path}\n{browser.texts('pre')[0]}")
        server.cli.text("create", "bare")
        browser.reload()
        assert browser.texts(".tile h3") == ["bare", "sensors", "shapes"]
        browser.follow(".tile")
        assert "warpkin import bare FILE" in browser.text
        browser.open(server, "nothing/search")
        assert 'no collection "nothing"' in browser.text
        browser.open(server, "shapes/search?k=many")
        assert "k must be a number" in browser.text
    browser.enter("k", 2)
    assert "The server does not answer" in browser.text
    assert browser.control("Try again")


def test_shards_are_listed_even_when_one_is_down(browser, tmp_path):
    postgres = ROOT / "scripts" / "postgres"
    folder = subprocess.check_output([postgres, "create"], text=True).strip()
    try:
        store = subprocess.check_output([postgres, "start", folder], text=True).strip()
        (tmp_path / "other").mkdir()
        with WebServer(tmp_path, "--shard", "0/2", store=store) as server:
            with WebServer(tmp_path / "other", "--shard", "1/2", store=store):
                server.cli.text("status", "--wait", 30)
                browser.open(server)
                assert "2 of 2 nodes live" in browser.text
            browser.reload()
            assert browser.texts("td .good, td .bad") == ["Live", "Down"]
            assert "until a node serves shard 1/2" in browser.text
    finally:
        subprocess.run([postgres, "remove", folder], check=True)


def test_a_read_only_key_gets_no_actions_and_no_key_leaks(browser, tmp_path):
    def give(key):
        browser.find("[type=password]").send_keys(key, Keys.ENTER)
        browser.settle()

    (tmp_path / "full").write_text("full-secret")
    (tmp_path / "read").write_text("read-secret")
    keys = "--api-key-file", tmp_path / "full", "--read-key-file", tmp_path / "read"
    with WebServer(tmp_path, *keys, "--log-level", "debug") as server:
        cli = server.cli.using(WARPKIN_API_KEY="full-secret")
        cli.text("generate", "cbf", "-n", 30, "-o", tmp_path / "cbf.tsv")
        cli.text("import", "c", tmp_path / "cbf.tsv", "--window", "77%")
        browser.open(server, "c/tuning?run=1")
        give("wrong-secret")
        assert "The server refused that key" in browser.text
        for key, may_write in ("read-secret", False), ("full-secret", True):
            give(key)
            browser.click("Tuning")
            browser.click("Tune")
            assert "Best settings" in browser.text
            assert ("Make it the default" in browser.text) == may_write
            browser.click("Clusters")
            browser.click("Find clusters")
            browser.reload()
            assert "Its members" in browser.text
            assert ("Store as a tag" in browser.text) == may_write
            assert ("Read-only" in browser.text) != may_write
            assert "Bearer $WARPKIN_API_KEY" in browser.code("curl")
            stored = browser.run("return JSON.stringify(localStorage) + document.cookie")
            assert "secret" not in browser.address + browser.text + server.log() + stored
            browser.click("Forget the key")
        assert "This server needs a key" in browser.text


def test_hostile_ids_labels_and_tags_stay_text(browser, server, tmp_path):
    markup = "<img src=x onerror=alert(1)><script>alert(1)</script>"
    command = f"-'\"; $(touch {tmp_path}/ran) `id` \\ #?&k=1%2F/.."
    steering = "a\u202eb\x1b[2J\nc'"
    series = {
        id: {"values": [1, i, 9], "label": markup, "tags": {markup: markup, "__proto__": 1}}
        for i, id in enumerate([markup, command, steering, "w" * 256])
    }
    server.cli.write("hostile", **series)
    shown = {id: id for id in series} | {steering: "a\\u202eb\\u001b[2J\\u000ac'"}
    browser.open(server, "hostile/browse")
    assert sorted(browser.texts(".tile h3")) == sorted(shown.values())
    assert set(browser.texts(".tile p")) == {f"{markup}: {markup}", "__proto__: 1"}

    for id in command, steering, markup:
        browser.open(server, "hostile/browse")
        browser.follow(f".tile:nth-child({browser.texts('.tile h3').index(shown[id]) + 1})")
        assert sorted(browser.column(1)) == sorted(shown[other] for other in series if other != id)
        assert browser.column(2) == [markup] * 3
        assert browser.run("return document.querySelectorAll('main img, main script').length") == 0
        assert browser.run("return document.documentElement.scrollWidth <= innerWidth")
        answer = server.cli.one("search", "hostile", f"--id={id}", "-k", 5)["neighbors"]
        for copied in f"{browser.code('cli')} --json", browser.code("curl") + " -s":
            assert str(answer[-1]["distance"]) in shell(server, copied)
    assert not (tmp_path / "ran").exists()

    browser.open(server, f"hostile/search?id={quote(markup)}x")
    assert markup in browser.texts("[data-state=failed]")[0]


def test_a_slow_answer_never_overwrites_a_newer_one(browser, server):
    browser.open(server, "shapes/search")
    browser.run(HOLD_THE_NEXT_SEARCH)
    browser.enter("k", 9, wait=False)
    wait_until(lambda: browser.run("return Boolean(window.release)"))
    assert "Searching…" in browser.text
    browser.enter("k", 2)
    browser.driver.execute_async_script("release(); setTimeout(arguments[0], 300)")
    assert len(browser.column(1)) == 2
    assert "2 neighbours among 89 series" in browser.text


def test_the_keyboard_reaches_everything(browser, server):
    def tab_to(selector):
        for _ in range(60):
            if browser.run("return document.activeElement.matches(arguments[0])", selector):
                return
            browser.press(Keys.TAB)
        pytest.fail(f"Tab does not reach {selector}")

    def activate(selector):
        tab_to(selector)
        browser.press(Keys.ENTER)

    browser.open(server, "shapes/browse")
    activate(".tile")
    activate("button[value=draw]")
    tab_to(".sketch")
    browser.press(Keys.UP, Keys.UP, Keys.RIGHT, Keys.UP)
    activate("[aria-label='Show number 2']")
    assert browser.texts(".ranking [aria-pressed=true]") == ["2"]

    browser.open(server, "pulse/explore")
    tab_to("[role=application]")
    browser.press("+")
    browser.press(Keys.LEFT)
    assert "positions 375 to 1,874" in browser.text
    browser.press(Keys.ENTER)
    assert "start=975&length=300" in browser.address
    assert len(browser.column(1)) == 5


def test_the_theme_follows_the_system_and_the_button(browser, server):
    def is_dark():
        color = browser.run("return getComputedStyle(document.documentElement).backgroundColor")
        return int(re.search(r"\d+", color)[0]) < 128

    browser.prefer("dark")
    browser.open(server, "shapes/search")
    assert is_dark()
    picture = "return document.querySelector('canvas').toDataURL()"
    dark_chart = browser.run(picture)
    browser.prefer("light")
    wait_until(lambda: not is_dark() and browser.run(picture) != dark_chart)
    browser.click("Dark")
    browser.reload()
    assert is_dark()


@pytest.fixture(scope="module")
def python_client():
    """The folder from which the package can be imported, once setup.py has compiled its schema."""
    package = ROOT / "client" / "python"
    command = [sys.executable, "-W", "ignore", "setup.py", "--version"]
    subprocess.run(command, cwd=package, check=True, stdout=subprocess.DEVNULL)
    return str(package)


@pytest.mark.parametrize("screen", SCREENS)
def test_each_screen_fits_a_tablet_and_its_code_runs(browser, server, python_client, screen):
    browser.resize(*TABLET)
    browser.open(server, screen)
    assert browser.texts("[data-state=failed]") == []
    assert browser.run("return document.documentElement.scrollWidth <= innerWidth")
    assert shell(server, browser.code("cli"))
    assert shell(server, browser.code("curl") + " -s --fail")
    program = [sys.executable, "-c", browser.code("python")]
    variables = os.environ | server.cli.variables | {"PYTHONPATH": python_client}
    assert subprocess.check_output(program, env=variables)


def test_copying(browser, server):
    browser.open(server, "shapes/search?id=cbf-1:4&window=10%25")
    browser.devtools(
        "Browser.grantPermissions", permissions=["clipboardReadWrite", "clipboardSanitizedWrite"]
    )
    browser.click("Copy")
    browser.wait_for("Copied")
    copied = browser.driver.execute_async_script(
        "navigator.clipboard.readText().then(arguments[0])"
    )
    assert copied == "warpkin search shapes --id cbf-1:4 -k 5 --window 10%"
