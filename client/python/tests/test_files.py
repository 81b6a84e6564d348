"""What Python does by running the command line."""

import gzip
import re
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import warpkin
from warpkin import _flags, _options
from warpkin._local import shared_server

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def log(tmp_path, monkeypatch):
    """A file whose name looks like a flag, with a gap and a repeated time."""
    monkeypatch.chdir(tmp_path)
    rows = ["01,1", "02,", "03,2", "03,4", "04,5"]
    lines = ["pump,site,time,flow", *(f"p1,oslo,2024-01-{row}" for row in rows)]
    (tmp_path / "-log.csv").write_text("\n".join(lines) + "\n")
    return "-log.csv"


COLUMNS = {"id_column": "pump", "tag_columns": ["site"], "repeated_times": "mean"}


def test_an_import_takes_the_flags_and_the_handles_settings(client, name, log):
    pumps = client.collection(name, measure="erp", gap=-1.5, window=0, normalize="none")
    assert pumps.import_files(log, missing="skip", dry_run=True, **COLUMNS).files[0]["skipped"] == 1
    with pytest.warns(UserWarning, match="interpolated 1"):
        done = pumps.import_files(log, missing="interpolate", header=True, **COLUMNS)
    assert (done.created, done.added) == (True, 1)
    found, settings = pumps.get(), pumps.info().settings
    assert (found.values[0].tolist(), found.tags) == ([[1, 2, 3, 5]], [{"site": "oslo"}])
    assert (settings.gap, settings.window, settings.normalize) == (-1.5, "0", "none")


@pytest.mark.parametrize(
    ("command", "keywords", "others"),
    [
        ("import", [_flags.ImportOptions, _options.RecordingOptions], "--recording"),
        ("report", [_flags.ReportOptions], "--output"),
    ],
)
def test_the_keywords_are_the_command_lines_flags(command, keywords, others):
    said = subprocess.check_output(["warpkin", command, "--help"], text=True)
    flags = set(re.findall(r"^  (?:-\w,)?(--[a-z-]+)", said, re.MULTILINE)) - {"--help", others}
    assert flags == {_flags.name_of(name) for kind in keywords for name in kind.__annotations__}


def test_a_file_is_split_into_days(tmp_path):
    rows = [f"2024-01-0{1 + hour // 24}T{hour % 24:02}:00;{hour}" for hour in range(48)]
    (tmp_path / "m1.txt").write_text("\n".join(rows))
    days = warpkin.read_series(tmp_path / "m1.txt", split="1d", separator=";", header=False, id="m")
    assert days.ids == ["m/2024-01-01", "m/2024-01-02"]


def test_recordings_keep_times_and_gaps(client, name, log, tmp_path):
    read = warpkin.read_recordings(log, **COLUMNS)["p1"]
    assert_array_equal(read.values, [[1, np.nan, 3, 5]])
    assert read.times[-1] == np.datetime64("2024-01-04")
    pumps = client.recordings(name, keep_time="30d")
    pumps.import_files(log, **COLUMNS)
    (tmp_path / "more.csv").write_text("time,flow\n2024-01-05,6\n2024-01-06,7\n")
    assert pumps.import_files("more.csv", append=True, id="p1").extended == 1
    assert pumps.append("p1", [8], times=["2024-01-07"]).points == 1  # The settings agree.
    assert pumps.read("p1").values[0, -3:].tolist() == [6, 7, 8]


def test_rows_keep_their_order_and_nothing_stays_behind(tmp_path, waves):
    X, y = waves
    file = tmp_path / "Waves_TRAIN.tsv.gz"
    with gzip.open(file, "wt") as packed:
        np.savetxt(packed, np.column_stack([y, X]), "%.17g", "\t")
    found = warpkin.read_series(file)
    assert_array_equal(found.to_numpy()[:, 0], X)
    assert found.labels == list(map(str, y))
    assert not any(each.name.startswith("file-") for each in shared_server().list_collections())


def test_failures_become_the_packages_exceptions(client, raw, log):
    with pytest.raises(warpkin.NotFoundError, match=r"^cannot open none\.csv"):
        warpkin.read_series("none.csv")
    with pytest.raises(warpkin.InvalidArgumentError, match="missing"):
        raw.import_files(log, **COLUMNS)
    with pytest.raises(warpkin.InvalidArgumentError, match="--missing"):
        raw.import_files(log, missing="guess")
    with pytest.raises(TypeError, match="server"):
        raw.import_files(log, server=client.address)
    stranger = warpkin.Client(client.address, api_key="0" * 32).collection("a")
    with pytest.raises(warpkin.AccessError):
        stranger.import_files(log, missing="skip", **COLUMNS)


def test_a_report_is_written_with_no_key_on_the_command_line(client, stored, tmp_path, monkeypatch):
    commands, run = [], subprocess.run

    def noting(words, **options):
        commands.append(words)
        return run(words, **options)

    monkeypatch.setattr(subprocess, "run", noting)
    monkeypatch.setenv("WARPKIN_API_KEY_FILE", str(tmp_path / "absent"))
    stored.write_report(tmp_path / "report.html", sample=20)
    assert stored.name in (tmp_path / "report.html").read_text()
    assert client.api_key not in " ".join(commands[0])


def test_the_program_is_found_beside_the_server_or_the_error_says_how(log, monkeypatch):
    program = shutil.which("warpkin-server")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("sys.executable", "/nowhere/python")
    with pytest.raises(warpkin.UnavailableError, match="scripts/build"):
        warpkin.local()
    monkeypatch.undo()
    with warpkin.local(program=program) as server:
        monkeypatch.setenv("PATH", "")
        with pytest.raises(warpkin.NotFoundError, match="cannot open"):
            server.collection("a").import_files("none.csv")
