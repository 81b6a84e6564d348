"""Zooming, brushing and watching."""

import re

from programs import wait_until
from samples import BEAT, PLANTED

DETAIL = ".detail .marks"


def positions(browser):
    ends = re.search(r"positions ([\d,]+) to ([\d,]+)", browser.text).groups()
    return [int(end.replace(",", "")) for end in ends]


def places(browser):
    return [re.match(r"(\w) at ([\d]+)", x.replace(",", "")).groups() for x in browser.column(1)]


def test_zooming(browser, server):
    browser.open(server, "sensors/browse")
    assert len(browser.texts(".tile .sparkline path[d^=M]")) == 2
    browser.follow(".tile")
    assert positions(browser) == [0, 19_999]
    browser.click("Zoom in")
    assert positions(browser) == [5000, 14_999]
    browser.click("Move right")
    browser.reload()
    assert positions(browser) == [7500, 17_499]

    browser.drag(DETAIL, (0.1, 0.5), (0.9, 0.5))
    assert positions(browser) == [8500, 16_499]
    browser.drag(".strip .marks", (0.1, 0.5), (0.05, 0.5))
    assert positions(browser) == [1000, 1999]
    browser.back()
    assert positions(browser) == [8500, 16_499]

    wheel = {"type": "mouseWheel", "deltaX": 0, "deltaY": -100, "modifiers": 2}
    box = browser.find(DETAIL).rect
    browser.devtools("Input.dispatchMouseEvent", x=box["x"], y=box["y"] + 50, **wheel)
    wait_until(lambda: "4,000 of 20,000 points" in browser.text)
    browser.click("Show all")
    assert positions(browser) == [0, 19_999]


def test_a_brushed_stretch_is_found_elsewhere(browser, server):
    browser.open(server, "sensors/explore?from=1600&to=2600&k=3")
    browser.drag(DETAIL, (0.4, 0.5), (0.6, 0.5))
    assert "start=2000&length=200" in browser.address
    found = places(browser)
    expected = server.cli.one("find", "sensors", "--id=a", "--start=2000", "--length=200", "-k", 3)
    assert found == [(each["id"], str(each["start"])) for each in expected["matches"]]
    rounded = {(id, round(int(start), -2)) for id, start in found}
    assert rounded == {("a", PLANTED[1]), ("a", PLANTED[2]), ("b", 700)}
    assert browser.texts(f"{DETAIL} .mark") == ["Pattern"]
    assert len(browser.texts(".funnel li > .number")) > 2

    rank = [id for id, _ in found].index("b") + 1
    browser.click(f"Show number {rank}")
    assert browser.texts(f"{DETAIL} .mark.chosen") == [str(rank)]
    browser.reload()
    assert places(browser) == found
    assert "of 999 points" in browser.text


def test_gaps_times_and_expired_points(browser, server):
    values = [*BEAT, *["NaN"] * 50, *BEAT]
    piece = {"id": "r", "values": values, "times": list(range(450)), "clock": "CLOCK_UTC"}
    options = {"create": True, "settings": {"retention": {"points": 400}}}
    request = {"collection": "timed", "options": options, "pieces": [piece]}
    assert server.call("AppendRecordingsUnary", request)[0]["created"]
    browser.open(server, "timed/explore?from=0&to=9000")
    assert "positions 50 to 449, from 1970-01-01 00:00:50 UTC" in browser.text
    browser.drag(DETAIL, (0.3, 0.5), (0.45, 0.5))
    assert "gap" in browser.texts("[data-state=failed]")[0]
    assert "gap" in browser.texts(".readout")[0]


def test_watching_reports_new_matches_until_it_is_stopped(browser, server):
    def append(values):
        request = {"collection": "live", "pieces": [{"id": "r", "values": values}], "at_end": True}
        assert server.call("AppendRecordingsUnary", request)[0]["extended"] == "1"

    rest = [i % 7 / 50 for i in range(300)]
    server.cli.write("live", "--recording", r=[*BEAT, *rest])
    browser.open(server, "live/explore?start=0&length=200&limit=1")
    browser.click("Watch", wait=False)
    browser.wait_for("Watching: 0 matches")
    append([*BEAT, *rest])
    browser.wait_for("Watching: 1 match")
    assert browser.control("r at 500")
    browser.wait_for("1,000 points")
    assert "warpkin watch live --id r --start 0 --length 200 --max-distance 1" in browser.text

    assert server.metric("watches") == 1
    browser.follow(".toolbar + [data-state=busy] button")
    wait_until(lambda: server.metric("watches") == 0)
