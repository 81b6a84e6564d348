"""Browsing and searching series."""

import pytest
from programs import ids


def nearest(server, *flags):
    return ids(server.cli.one("search", "shapes", "-k", 5, *flags)["neighbors"])


def test_browsing_pages_and_filters(browser, server):
    everything = ids(server.cli.json("list", "shapes"))
    browser.open(server)
    browser.follow(".tile[href*=shapes]")
    assert browser.texts(".tile h3") == everything[:30]
    assert len(browser.texts(".tile .sparkline path[d^=M]")) == 30
    browser.click("Next page")
    assert browser.texts(".tile h3") == everything[30:60]

    browser.enter("where", "label = bell")
    assert browser.texts(".tile .chip") == ["bell"] * 30
    browser.enter("where", "label = none")
    assert "Nothing passes this filter" in browser.text
    browser.enter("where", "label = = x")
    assert "character" in browser.texts("[data-state=failed]")[0]
    assert browser.texts(".tile") == []


def test_a_picked_series_shows_neighbours_envelope_alignment_and_funnel(browser, server):
    browser.open(server, "shapes/browse")
    browser.follow(".tile:nth-child(3)")
    expected = server.cli.one("search", "shapes", "--id", "cbf-1:2", "-k", 5)["neighbors"]
    assert browser.column(1) == ids(expected)
    distances = [each["distance"] for each in expected]
    assert list(map(float, browser.column(3))) == pytest.approx(distances, rel=1e-3)
    assert "Envelope, ±7 points" in browser.texts(".legend li")
    assert browser.find(".plot canvas").size["width"] > 500
    assert browser.find(".alignment .links").get_attribute("d").count("M") >= 100
    funnel = list(map(int, browser.texts(".funnel .number")))
    assert funnel[0] == 89
    assert funnel == sorted(funnel, reverse=True)

    browser.click("Show number 3")
    assert f"of {expected[2]['id']} that the measure pairs" in " ".join(browser.texts(".status"))
    browser.click(expected[1]["id"])
    assert browser.column(1) == nearest(server, "--id", expected[1]["id"])
    browser.back()
    assert browser.column(1) == ids(expected)


def test_settings_change_the_answer_and_survive_a_reload(browser, server):
    browser.open(server, "shapes/search")
    measures = [each["name"] for each in server.cli.json("measures")]
    assert sorted(browser.texts("[name=measure]")[0]) == sorted("".join(measures))
    browser.enter("window", "full")
    assert browser.column(1) == nearest(server, "--id", "cbf-1:0", "--window", "full")
    browser.choose("measure", "euclidean")
    assert browser.column(1) == nearest(server, "--id", "cbf-1:0", "--measure", "euclidean")
    assert browser.texts("[name=window], [name=epsilon]") == []

    browser.choose("measure", "lcss")
    browser.enter("epsilon", 0.6)
    browser.enter("k", 12)
    browser.enter("snn", 20)
    flags = "--id cbf-1:0 --measure lcss --window full --epsilon 0.6 -k 12 --snn 20"
    expected = ids(server.cli.one("search", "shapes", *flags.split())["neighbors"])
    assert browser.column(1) == expected
    browser.click("Show number 12")
    browser.reload()
    assert browser.column(1) == expected
    assert browser.texts(".ranking [aria-pressed=true]") == ["12"]
    assert browser.find("[name=epsilon]").get_attribute("value") == "0.6"


def test_pasted_values(browser, server):
    browser.open(server, "shapes/search")
    browser.click("Paste")
    assert "Paste some values" in browser.text
    browser.enter("values", "[0, 0 1;2\n3, 0]")
    assert browser.column(1) == nearest(server, "--values", "0,0,1,2,3,0")
    browser.enter("values", "1, two")
    assert "Value 2 is no finite number: “two”" in browser.text
    assert browser.column(1) == []


def test_a_drawn_shape_finds_its_like(browser, server):
    browser.open(server, "shapes/search?by=draw")
    funnel = (0.002, 0.9), (0.2, 0.9), (0.21, 0.1), (0.7, 0.9), (0.998, 0.9)
    browser.drag(".sketch", *funnel)
    assert browser.column(2)[:3] == ["funnel"] * 3
    browser.drag(".sketch", *[(1 - x, y) for x, y in funnel])
    assert browser.column(2)[:3] == ["bell"] * 3
    found = browser.column(1)
    browser.reload()
    assert browser.column(1) == found


def test_channels_and_native_lengths(browser, server):
    series = {"a": [[1, 2, 3], [9, 9, 0]], "b": [[1, 2, 2, 4], [9, 0, 0, 0]]}
    server.cli.write("pairs", "--lengths", "native", "--normalize", "none", **series)
    browser.open(server, "pairs/search")
    assert browser.column(1) == ["b"]
    first = browser.find(".alignment .main").get_attribute("d")
    browser.choose("channel", 1)
    assert browser.find(".alignment .main").get_attribute("d") != first
    browser.click("Paste")
    assert not browser.control("Draw")
    browser.enter("values", "1 2 3 : 9 9 0")
    assert browser.column(3)[0] == "0"
