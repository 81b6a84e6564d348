"""`cluster`, which groups series. test_cluster.py is about servers that work together."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from programs import INVALID_ARGUMENT, PERMISSION_DENIED, Server, ids

LEVELS = {f"{name}{i}": [level + i] * 2 for name, level in (("<a", 0), ("b", 90)) for i in range(9)}


@pytest.mark.parametrize("method", ["snn", "kmeans"])
def test_clusters_have_members_averages_and_evidence(cli, load, method):
    cluster = ("cluster", load(**LEVELS), "--method", method)
    result = cli.one(*cluster)
    first, second = result["clusters"]
    assert (first["ids"], second["ids"]) == (list(LEVELS)[9:], list(LEVELS)[:9])
    assert (first["size"], first["representative"], first["average"]) == (
        9,
        "b4",
        {"values": [94, 94]},
    )
    assert max(result["curve"], key=lambda point: point["score"])["cluster_count"] == 2
    assert result["method"] == method
    assert "The best numbers of clusters" in cli.text(*cluster, "--plot", "clusters.svg")
    assert "<a4" in ElementTree.parse("clusters.svg").getroot().itertext()
    assert "18 series" in cli.refusal(INVALID_ARGUMENT, *cluster, "--clusters", 19)


def test_a_tag_serves_filters_and_needs_the_full_key(tmp_path):
    Path("full").write_text("full-secret\n")
    Path("read").write_text("read-secret\n")
    with Server(tmp_path, "--api-key-file", "full", "--read-key-file", "read") as server:
        full, reader = (server.cli.using(WARPKIN_API_KEY=f"{k}-secret") for k in ("full", "read"))
        full.write("c", "--normalize", "none", **LEVELS)
        clusters = reader.one("cluster", "c", "--clusters", 2)["clusters"]
        reader.refusal(PERMISSION_DENIED, "cluster", "c", "--tag", "kind")
        full.refusal(INVALID_ARGUMENT, "cluster", "c", "--tag", "k" * 300)
        full.text("cluster", "c", "--clusters", 2, "--tag", "kind")
        assert ids(reader.json("list", "c", "--where", "kind = 1")) == clusters[1]["ids"]
