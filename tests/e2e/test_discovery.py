"""Motifs and anomalies from the command line."""

from xml.etree import ElementTree

import pytest
from programs import FAILED_PRECONDITION, INVALID_ARGUMENT, USAGE

DAYS = [f"2024-03-{day:02}T00:00:00Z" for day in range(1, 21)]
VALUES = [1, 5, 2, 30, 60, 1, 5, 2.5, None, 10, 12, 1, 5, 3.5, 14, 11, 10, 12, 15, 11]


def words(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


@pytest.fixture
def march(load):
    return load("--recording", "--window", 0, **{"<r>": {"values": VALUES, "times": DAYS}})


def test_a_motif_with_its_times_and_occurrences(cli, march):
    ask = ("motifs", march, "--length", 3, "--occurrences", 5, "--occurrence-distance", 2)
    found = cli.one(*ask, "--plot", "m.svg")
    (motif,) = found["motifs"]
    assert (motif["a"]["start"], motif["b"]["start"], motif["distance"]) == (0, 5, 0.5)
    assert (motif["b"]["start_time"], motif["b"]["end_time"]) == (DAYS[5], DAYS[7])
    assert [(other["start"], other["distance"]) for other in motif["occurrences"]] == [(11, 1.5)]
    assert (found["length"], found["spacing"], found["length_suggested"]) == (3, 3, False)
    assert found["item_count"] == 15 and found["stats"]["candidates"] > 0
    assert "1 motif in <r>" in words("m.svg")
    text = cli.text(*ask)
    assert "also" in text and "1 motif among 15 stretches of 3 points" in text


def test_anomalies_of_a_range_against_an_earlier_one(cli, march):
    ask = ("anomalies", march, "--length", 2, "--from", "2024-03-10")
    (found,) = cli.one(*ask, "--reference-to", "2024-03-03", "--plot", "a.svg")["anomalies"]
    assert (found["start"], found["neighbor"]["start"]) == (17, 1)
    assert found["distance"] == pytest.approx((7**2 + 13**2) ** 0.5)
    assert "neighbour from 2024-03-02" in words("a.svg")
    assert cli.one(*ask, "--reference-to-position", 2)["anomalies"] == [found]


def test_series_against_another_collection(cli, load):
    today = load(a=[[0, 0], [0, 1]], b=[[0, 0], [9, 9]], c=[[0, 0], [9, 9]])
    normal = load(x={"values": [[0, 0], [0, 0]], "label": "ok"}, y=[[0, 0], [9, 9]])
    assert cli.one("anomalies", today)["anomalies"][0]["id"] == "a"
    ask = ("anomalies", today, "--reference", normal, "--reference-where", "label = ok")
    (found,) = cli.one(*ask, "--plot", "a.svg")["anomalies"]
    assert (found["id"], found["start"], found["neighbor"]["id"]) == ("b", 0, "x")
    assert "Channel 2 of 2" in words("a.svg")
    assert "1 anomaly among 3 series" in cli.text(*ask)
    (twins,) = cli.one("motifs", today)["motifs"]
    assert (twins["a"]["id"], twins["b"]["id"], twins["distance"]) == ("b", "c", 0)


def test_a_chosen_length_is_said_and_gives_the_same_answer_when_given(cli, load):
    name = load("--recording", r=[at % 12 + (at == 100) for at in range(600)])
    assert "chose a length of 12 points" in cli.run("anomalies", name)[1]
    chosen, given = cli.one("anomalies", name), cli.one("anomalies", name, "--length", 12)
    assert chosen["length_suggested"] and chosen["anomalies"] == given["anomalies"]


def test_bad_input(cli, load, march, shapes):
    assert "11" in cli.refusal(FAILED_PRECONDITION, "motifs", march, "--length", 12)
    assert "recordings" in cli.refusal(INVALID_ARGUMENT, "anomalies", shapes, "--length", 12)
    cli.refusal(USAGE, "motifs", march, "--occurrence-distance", 1)
    flat = load("--recording", r=[7] * 40)
    out, err = cli.run("motifs", flat, "--length", 4, "--plot", "none.svg")
    assert "0 motifs" in out and "not flat" in err
    assert "0 motifs" in words("none.svg")
