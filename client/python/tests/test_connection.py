"""Keys, TLS, deadlines, cancelling, and the life of a local server."""

import contextlib
import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import warpkin


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def serving(folder, *flags, listen="127.0.0.1:0"):
    port = folder / "port"
    port.unlink(missing_ok=True)
    places = ["--listen", listen, "--data-dir", folder / "data", "--port-file", port]
    with subprocess.Popen(["warpkin-server", *places, *flags]) as server:
        try:
            wait_until(port.exists)
            yield f"localhost:{port.read_text().strip()}"
        finally:
            server.kill()


def test_the_client_has_the_servers_version(client):
    assert client.status().version == warpkin.__version__
    assert client.status().vector_target


def test_tls_and_keys(tmp_path, monkeypatch):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*request.split(), *subject, "-keyout", key, "-out", cert], check=True)
    flags = ["--tls-cert", cert, "--tls-key", key]
    for kind in ("api", "read"):
        (tmp_path / kind).write_text(f"{kind}-secret\n")
        flags += [f"--{kind}-key-file", tmp_path / kind]
    with serving(tmp_path, *flags) as address:
        full = warpkin.Client(address, api_key="api-secret", tls_ca=cert)
        assert full.collection("a").write([[1, 2]]).added == 1
        with pytest.raises(warpkin.AccessError):
            warpkin.Client(address, api_key="wrong", tls_ca=cert).status()
        with pytest.raises(warpkin.UnavailableError):
            warpkin.Client(address, api_key="api-secret", tls=True).status()

        monkeypatch.setenv("WARPKIN_API_KEY_FILE", str(tmp_path / "read"))
        assert b"secret" not in pickle.dumps(full)
        reader = pickle.loads(pickle.dumps(full))
        assert reader.status().read_only
        with pytest.raises(warpkin.AccessError):
            reader.collection("a").write([[3, 4]])


def test_options_are_checked_before_any_connection():
    with pytest.raises(warpkin.AccessError, match="clear text"):
        warpkin.Client("server.invalid:7411", api_key="key")
    with pytest.raises(warpkin.InvalidArgumentError, match="HOST:PORT"):
        warpkin.Client("http://server.invalid")
    with pytest.raises(warpkin.InvalidArgumentError, match="printable"):
        warpkin.Client("server.invalid:7411", api_key="key\n", tls=True)


def test_a_local_server_needs_its_key_and_no_proxy(client, monkeypatch):
    with warpkin.local() as stopped:
        monkeypatch.setenv("http_proxy", f"http://{stopped.address}")
    assert warpkin.Client(client.address, api_key=client.api_key).status().threads > 0
    with pytest.raises(warpkin.AccessError):
        warpkin.Client(client.address).status()


def test_a_stopped_server_is_named(tmp_path):
    with serving(tmp_path) as address:
        collection = warpkin.Client(address).collection("a")
        collection.write([[1, 2]])
    for call in (collection.search, collection.search_batch, collection.write):
        with pytest.raises(warpkin.UnavailableError, match=address):
            call([[1, 2]])


def test_a_client_finds_its_server_again_after_a_restart(tmp_path):
    with serving(tmp_path) as address:
        address = address.replace("localhost", "127.0.0.1")
    client = warpkin.Client(address)
    with pytest.raises(warpkin.UnavailableError):
        client.status()
    with serving(tmp_path, listen=address):
        # Each try waits for 50 ms at most. Left to itself, gRPC would take seconds.
        for _ in range(40):
            with contextlib.suppress(warpkin.UnavailableError):
                client.status()
                break
        client.status()


def test_a_restart_between_calls_fails_none(tmp_path):
    with serving(tmp_path) as address:
        address = address.replace("localhost", "127.0.0.1")
        client = warpkin.Client(address)
        before = client.status().version
        time.sleep(0.6)
    with serving(tmp_path, listen=address):
        assert client.status().version == before


def test_the_environment_gives_a_timeout(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        monkeypatch.setenv("WARPKIN_TIMEOUT", "0.05")
        with pytest.raises(warpkin.DeadlineExceededError):
            warpkin.Client(address).status()
    monkeypatch.setenv("WARPKIN_TIMEOUT", "soon")
    with pytest.raises(warpkin.InvalidArgumentError, match="WARPKIN_TIMEOUT"):
        warpkin.Client(address)


def test_a_backup_can_be_served(client, raw, tmp_path):
    raw.write([[1, 2]])
    (tmp_path / "data").mkdir()
    copy = tmp_path / "data/warpkin.db"
    assert client.backup(copy) == copy.stat().st_size
    assert list(copy.parent.iterdir()) == [copy]
    with serving(tmp_path) as address:
        assert warpkin.Client(address).collection(raw.name).get().values[0].tolist() == [[1, 2]]


def test_a_backup_is_restored_and_overwrites_only_when_asked(client, raw, tmp_path):
    raw.write([[1, 2]])
    client.backup(tmp_path / "saved.db")
    raw.write([[3, 4]], replace=True)
    with pytest.raises(warpkin.AlreadyExistsError, match="replace"):
        client.restore(tmp_path / "saved.db", raw.name)
    restored = client.restore(tmp_path / "saved.db", raw.name, replace=True)
    assert [each.name for each in restored] == [raw.name]
    assert raw.get().values[0].tolist() == [[1, 2]]


@pytest.fixture(scope="module")
def slow():
    """A server with one place for a call, and a collection that takes minutes to search."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warpkin._local._INHERITED", ["WARPKIN_MAX_CALLS"])
        patch.setenv("WARPKIN_MAX_CALLS", "1")
        server = warpkin.local(threads=1)
    with server:
        values = np.random.default_rng(0).normal(size=(100, 60_000))
        server.collection("slow", window="full").write(values, labels=np.arange(100) % 2)
        yield server


def is_free(server):
    with contextlib.suppress(warpkin.ResourceExhaustedError):
        return server.status()
    return False


def test_a_deadline_stops_the_work(slow):
    wait_until(lambda: is_free(slow))
    with pytest.raises(warpkin.DeadlineExceededError):
        slow.with_timeout(0.05).collection("slow").search("0")
    wait_until(lambda: is_free(slow))


@pytest.mark.parametrize(
    "work",
    [
        lambda series: series.search("0", pruning="none"),
        lambda series: series.search_batch(["0", "1"], pruning="none"),
        lambda series: series.search_batch(["0", "1"] * 2_000, pruning="none"),
        lambda series: series.distance_matrix(),
    ],
)
def test_ctrl_c_stops_the_work(slow, work):
    wait_until(lambda: is_free(slow))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        with pytest.raises(KeyboardInterrupt) as kept:  # As a notebook does, keep the traceback.
            work(slow.collection("slow"))
    finally:
        signal.signal(signal.SIGINT, previous)
    wait_until(lambda: is_free(slow))
    del kept


def test_progress_is_shown_and_can_cancel(stored, waves, capsys):
    stored.classify(waves[0], progress=True)
    assert "queries: 60 of 60" in capsys.readouterr().err

    def give_up(progress):
        if progress.done > 5_000:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        stored.write(np.zeros((9_000, 40)), ids=range(100, 9_100), progress=give_up)
    assert stored.info().series_count == 60


def processes_in(folder):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            found += [path] * (os.fsencode(folder) in path.read_bytes())
    return found


def test_a_local_server_goes_with_its_block():
    with warpkin.local(threads=1) as server:
        assert server.status().threads == 1
        assert len(processes_in(server.folder)) == 2
    assert not server.folder.exists()
    assert not processes_in(server.folder)
    with pytest.raises(warpkin.UnavailableError, match="closed"):
        server.status()


def test_a_local_server_lasts_while_a_collection_refers_to_it():
    server = warpkin.local()
    folder, collection = server.folder, server.create_collection("a")
    del server
    gc.collect()
    assert collection.info().name == "a"
    del collection
    gc.collect()
    assert not folder.exists()


@pytest.mark.parametrize("end", ["pass", "os.kill(os.getpid(), 9)", "os.killpg(0, 1)"])
def test_a_local_server_goes_with_its_process(end):
    code = f"import os, warpkin; s = warpkin.local(); print(s.folder, flush=True); {end}"
    done = subprocess.run(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, start_new_session=True
    )
    folder = Path(done.stdout.decode().strip())
    assert folder.name.startswith("warpkin-")
    wait_until(lambda: not folder.exists() and not processes_in(folder))


def test_a_forked_child_is_refused_and_leaves_the_server_alone():
    code = """if True:
        import os, pytest, warpkin
        with warpkin.local() as server:
            server.status()
            if os.fork() == 0:
                for call in (server.status, warpkin.Client(server.address).status):
                    pytest.raises(warpkin.UnavailableError, call).match("fork")
                server.close()
                os._exit(0)
            assert os.wait()[1] == 0
            server.status()
    """
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_workers_use_a_client_that_their_module_makes(client, tmp_path, method):
    script = tmp_path / "script.py"
    script.write_text(f"""if True:
        import multiprocessing, warpkin
        client = warpkin.Client({client.address!r}, api_key={client.api_key!r})
        def version(given):
            return (given or client).status().version
        if __name__ == "__main__":
            multiprocessing.set_forkserver_preload(["script"])
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                assert set(pool.map(version, [None, client])) == {{version(None)}}
    """)
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True, timeout=60)


def test_a_local_server_that_cannot_start_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with pytest.raises(warpkin.UnavailableError, match="--threads"):
        warpkin.local(threads=0)
    with pytest.raises(warpkin.UnavailableError, match="not found"):
        warpkin.local(program=tmp_path / "absent")
    assert not list(tmp_path.iterdir())
