"""Anomalies, motifs, clusters and tuning."""

import re
from urllib.request import urlopen

import pytest
from programs import ids, wait_until
from samples import ODD_BEAT


def test_anomalies_among_series_lead_to_the_series(browser, server):
    browser.open(server, "shapes/anomalies")
    browser.click("Find anomalies")
    expected = ids(server.cli.one("anomalies", "shapes", "-k", 5)["anomalies"])
    assert browser.texts(".ranking td:nth-child(2) a") == expected
    browser.click(expected[0])
    assert f"Query {expected[0]}" in browser.texts(".legend li")

    browser.run("performance.clearResourceTimings()")
    browser.back()
    assert browser.texts(".ranking td:nth-child(2) a") == expected
    calls = browser.run("return performance.getEntriesByType('resource').map((e) => e.name)")
    assert not any("FindAnomalies" in call for call in calls)


def test_an_anomaly_in_a_recording_leads_to_its_place(browser, server):
    browser.open(server, "pulse/anomalies?length=50&k=2")
    browser.click("Find anomalies")
    start = int(re.sub(r"\D", "", browser.column(1)[0]))
    assert ODD_BEAT - 50 < start < ODD_BEAT + 20
    assert browser.texts(".mark.chosen") == ["1"]
    browser.follow(".ranking a")
    assert f"start={start}&length=50" in browser.address
    assert "Pattern" in browser.texts(".mark.main")


@pytest.mark.parametrize("collection", ["shapes", "pulse"])
def test_motifs(browser, server, collection):
    browser.open(server, f"{collection}/motifs?run=1&k=3")
    expected = server.cli.one("motifs", collection, "-k", 3)["motifs"]
    distances = [each["distance"] for each in expected]
    assert list(map(float, browser.column(3))) == pytest.approx(distances, rel=1e-3)
    browser.click("Show number 2")
    assert browser.texts(".legend li")[0].startswith(expected[1]["a"]["id"])


def test_clusters_can_be_stored_and_browsed(browser, server, tmp_path):
    server.cli.text("generate", "cbf", "-n", 60, "-o", tmp_path / "cbf.tsv")
    server.cli.text("import", "kinds", tmp_path / "cbf.tsv")
    browser.open(server, "kinds/clusters")
    browser.click("Find clusters")
    assert "Why this many" in browser.text
    browser.enter("clusters", 4)
    expected = server.cli.one("cluster", "kinds", "--clusters", 4)["clusters"]
    assert browser.column(2) == [str(len(each["ids"])) for each in expected]
    browser.click("Show number 1")
    assert sorted(browser.texts("td a[href*=search]")) == sorted(expected[1]["ids"])

    browser.click("Store as a tag")
    browser.click("Browse cluster 1")
    assert browser.texts(".tile h3") == expected[1]["ids"]


def test_tuning_changes_the_collection_only_on_request(browser, server, tmp_path):
    def settings():
        return server.cli.one("info", "tuned")["settings"]

    server.cli.text("generate", "cbf", "-n", 30, "-o", tmp_path / "cbf.tsv")
    server.cli.text("import", "tuned", tmp_path / "cbf.tsv", "--window", "77%")
    before = settings()
    browser.open(server, "tuned/tuning?run=1&apply=1")
    best = server.cli.one("tune", "tuned")["best_window_percent"]
    assert f"window {best}%" in browser.texts(".verdict")[0]
    browser.choose("all", 1)
    assert "Finalists" in browser.text
    assert settings() == before

    browser.click("Make it the default")
    assert "The collection has these settings" in browser.text
    assert settings() == server.cli.one("tune", "tuned", "--all")["settings"] != before


def test_a_long_job_shows_progress_and_stops_on_the_server(browser, server, tmp_path):
    server.cli.text("generate", "cbf", "-n", 3000, "--length", 512, "-o", tmp_path / "long.tsv")
    server.cli.text("import", "long", tmp_path / "long.tsv")
    browser.open(server, "long/tuning?run=1&sample=3000", wait=False)
    wait_until(lambda: browser.texts("progress[value]"))
    assert re.search(r"Tuning: .*\d%", browser.text)
    assert server.metric("working_calls") == 1
    browser.click("Stop")
    assert "Stopped." in browser.text
    wait_until(lambda: server.metric("working_calls") == 0)
    with urlopen(f"http://{server.metrics_address}/metrics") as metrics:
        assert re.search(r'calls_total{(?=.*"Tune").*"CANCELLED"', metrics.read().decode())
    server.cli.text("drop", "long")
