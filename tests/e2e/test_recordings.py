from programs import (
    ALREADY_EXISTS,
    FAILED_PRECONDITION,
    INVALID_ARGUMENT,
    UNAVAILABLE,
    USAGE,
    Server,
)

DAYS = [f"2024-03-0{day}T00:00:00Z" for day in range(1, 7)]


def places(answer):
    return [(match["id"], match["start"]) for match in answer["matches"]]


def test_matches_are_taken_best_first_without_overlap(cli, load):
    name = load("--recording", "--window", 0, r=[2, 4, 3, 2, 0, 1])
    assert places(cli.one("find", name, "--values", "0,0", "-k", 2)) == [("r", 4), ("r", 2)]


def test_a_gap_takes_a_position_and_is_never_spanned(cli, load):
    values = [1, 2, None, 0, 1, 2, 1, 0]
    name = load("--recording", "--window", 1, r=values)
    assert places(cli.one("find", name, "--values", "1,2,1", "-k", 9)) == [("r", 4)]
    assert cli.one("get", name, "r")["values"] == values
    assert cli.text("get", name, "r", "--start", 2, "--length", 1).split()[-2:] == ["2", "gap"]
    over_the_gap = "find", name, "--id", "r", "--start", 1, "--length", 3
    assert "a gap, at position 2 of recording" in cli.refusal(INVALID_ARGUMENT, *over_the_gap)

    too_long = ("find", name, "--values", "1,2,3,4,5,6")
    answer = cli.one(*too_long)
    assert answer["matches"] == []
    assert answer["note"] in cli.text(*too_long)


def test_appended_points_join_their_own_recording(cli, load):
    name = load("--recording", s1=[9, 9, 1, 2], s2=[1, 9, 1, 2, 1])
    assert places(cli.one("find", name, "--values", "1,2,1")) == [("s2", 2)]
    cli.write(name, "--append", s1=[1])
    assert places(cli.one("find", name, "--values", "1,2,1")) == [("s1", 2)]


def test_a_token_makes_an_append_without_times_safe_to_repeat(cli, load):
    name = load("--recording", r=[1])
    append = ("import", name, "-", "--append", "--id", "r", "--token", "monday")
    assert [cli.one(*append, stdin="1\n1\n")["repeated"] for _ in range(2)] == [False, True]
    assert "token" in cli.refusal(ALREADY_EXISTS, *append, stdin="2\n2\n")
    assert cli.one("get", name, "r")["values"] == [1, 1, 1]


def test_an_append_with_an_unknown_outcome_names_its_token(tmp_path):
    with Server(tmp_path) as server:
        gone = server.cli
    append = ("import", "c", "-", "--append", "--id", "r")
    assert "again with --token " in gone.refusal(UNAVAILABLE, *append, stdin="1\n2\n")


def test_channel_names_come_back(cli):
    name = "pumps"
    cli.text("create", name, "--recording", "--channel-names", "flow,rpm")
    cli.write(name, "--append", r=[[1, 2], [3, 4]])
    assert cli.one("info", name)["settings"]["channel_names"] == ["flow", "rpm"]
    assert cli.one("get", name, "r")["channel_names"] == ["flow", "rpm"]
    assert "flow, rpm" in cli.text("info", name)
    assert "flow, rpm" in cli.text("get", name, "r")


def test_a_stored_range_leaves_itself_out(cli, load):
    name = load("--recording", r=[1, 5, 0, 0, 1, 4])
    find = ("find", name, "--id", "r", "--start", 0, "--length", 2)
    assert places(cli.one(*find)) == [("r", 4)]
    assert cli.text(*find).splitlines()[2].split() == ["1", "r", "4", "1", "▁█"]
    assert "--length" in cli.refusal(USAGE, *find[:-2])


def test_times_narrow_and_come_back(cli, load):
    name = load("--recording", r={"values": [1, 5, 0, 0, 1, 4], "times": DAYS})
    (match,) = cli.one("find", name, "--values", "1,5", "--from", "2024-03-02")["matches"]
    assert (match["start"], match["end"], match["start_time"], match["end_time"]) == (
        4,
        6,
        *DAYS[4:],
    )
    assert cli.one("get", name, "r", "--to", "2024-03-02")["times"] == DAYS[:2]
    assert cli.one("list", name)["last_time"] == DAYS[-1]
    cli.refusal(USAGE, "find", name, "--values", "1,5", "--from", "01/02/2024")


def test_a_call_for_the_other_kind_is_refused(cli, load, shapes):
    name = load("--recording", r=[1, 2, 3])
    assert "recordings" in cli.refusal(FAILED_PRECONDITION, "search", name, "--values", "1")
    assert "series" in cli.refusal(FAILED_PRECONDITION, "find", shapes, "--values", "1")
    assert "series" in cli.refusal(INVALID_ARGUMENT, "get", shapes, "cbf-1:0", "--start", 1)
