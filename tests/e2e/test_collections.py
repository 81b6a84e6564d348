import math
import struct

from programs import ALREADY_EXISTS, INVALID_ARGUMENT, NOT_FOUND, USAGE, ids


def test_a_collection_from_creation_to_its_drop(cli):
    cli.text("create", "life", "--measure", "erp", "--window", 3, "--gap", 0.5, "--length", 4)
    assert "life" in cli.refusal(ALREADY_EXISTS, "create", "life")
    cli.write("life", a=[1, 2, 3], b=[3, 2, 1, 0])
    info = cli.one("info", "life")
    assert (info["series_count"], info["point_count"]) == (2, 7)
    assert (
        info["settings"].items()
        >= {"measure": "erp", "window": "3", "gap": 0.5, "length": 4}.items()
    )

    assert cli.one("update", "life", "--window", "10%")["settings"]["window"] == "10%"
    assert "erp, window 10%, gap 0.5" in cli.text("info", "life")
    assert "life" in [collection["name"] for collection in cli.json("list")]

    cli.text("drop", "life")
    assert "life" in cli.refusal(NOT_FOUND, "info", "life")


def test_values_read_back_bit_for_bit(cli, load):
    values = [0.1 + 0.2, -0.0, 5e-324, 1e100, -math.pi]
    name = load(a={"values": values, "label": "7", "tags": {"n": 0, "site": "x"}})
    series = cli.one("get", name, "a")
    assert struct.pack("5d", *series["values"]) == struct.pack("5d", *values)
    assert (series["label"], series["tags"]) == ("7", {"n": 0, "site": "x"})

    spelled = cli.text("get", name, "a").split()[-1]
    assert ids(cli.one("search", name, "--values", spelled, "--max-distance", 0)["neighbors"]) == [
        "a"
    ]


def test_where_selects_what_is_listed_and_deleted(cli, load):
    name = load(
        a={"values": [1], "label": "x", "tags": {"age": 30, "site": "St Ives"}},
        b={"values": [1], "label": "y", "tags": {"age": 40}},
        c={"values": [1], "tags": {"age": "30"}},
    )
    for condition, expected in {
        "label = x": "a",
        "label = ''": "c",
        "age = 30": "ac",
        "age = '30'": "c",
        "age > 30": "b",
        "age between 30 and 40 and not site = 'St Ives'": "b",
        "site != 'St Ives' or label in (x)": "abc",
    }.items():
        assert ids(cli.json("list", name, "--where", condition)) == list(expected), condition
    assert ids(cli.json("list", "--where", "age = 30", "--where", "label = x", name)) == ["a"]
    assert ids(cli.json("list", name, "--limit", 2)) == ["a", "b"]

    assert cli.one("delete", name, "--where", "age >= 40") == {"deleted": 1}
    assert ids(cli.json("list", name)) == ["a", "c"]


def test_a_doubtful_delete_removes_nothing(cli, load):
    name = load(a=[1], b=[2])
    cli.refusal(INVALID_ARGUMENT, "delete", name)
    cli.refusal(INVALID_ARGUMENT, "delete", name, "a", "--where", "label = x")
    cli.refusal(USAGE, "delete", name, "--where", "")
    assert "at character 7" in cli.refusal(INVALID_ARGUMENT, "delete", name, "--where", "age > old")
    assert "zebra" in cli.refusal(NOT_FOUND, "delete", name, "a", "zebra")
    assert cli.one("delete", name, "a", "zebra", "--ignore-missing") == {"deleted": 1}
    assert ids(cli.json("list", name)) == ["b"]


def test_users_text_stays_text(cli, load):
    text = '\x1b[2J"\\\u202e東'
    name = load(**{text: {"values": [1, 2], "label": text, "tags": {text: text}}, "b": [2, 1]})
    assert cli.one("get", name, text) == {
        "id": text,
        "label": text,
        "tags": {text: text},
        "values": [1, 2],
    }
    for output in (
        cli.text("list", name),
        cli.text("get", name, text),
        cli.text("search", name, "--id", "b", "--path"),
        cli.text("classify", name, "--id", "b"),
        cli.refusal(NOT_FOUND, "get", name, text + "x"),
    ):
        assert "東" in output
        assert not set(output) & set("\x1b\u202e")


def test_names_that_look_like_syntax(cli):
    odd = ["[a,b]", "status", "-1", "a b"]
    cli.write("list", **{key: [1] for key in ["a", "b", "--json", *odd]})
    assert ids(cli.json("get", "list", *odd)) == odd
    assert ids(cli.json("get", "list", "--", "--json")) == ["--json"]
    assert cli.one("delete", "list", "[a,b]") == {"deleted": 1}
    assert ids(cli.json("list", "list", "--limit", 2)) == ["a", "b"]
