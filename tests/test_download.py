"""Finding and fetching benchmark files, against a server on the loopback address."""

import hashlib
import http.server
import pickle
import threading
from pathlib import Path

import pytest

import graphdis
from graphdis import InputError
from graphdis.data import download

FILES = {"a.bin": b"first" * 100, "b.bin": b"second" * 100}
PAGE = b"<!DOCTYPE html><html>Please sign in</html>"


@pytest.fixture
def server(monkeypatch):
    """Serves `server.files`. For a name in `server.cut` it hangs up half way."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = Path(self.path).name
            running.asked.append(name)
            if name not in running.files:
                return self.send_error(404)
            content = running.files[name]
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return self.wfile.write(
                content[: len(content) // 2] if name in running.cut else content
            )

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.cut, running.asked = dict(FILES), set(), []
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GRAPHDIS_MIRROR", running.url)
        yield running
        running.shutdown()


@pytest.fixture
def source(server, monkeypatch):
    monkeypatch.setenv("GRAPHDIS_DATA", "data")
    monkeypatch.delenv("GRAPHDIS_MIRROR")
    source = download.Source("toy", server.url)
    vars(source)["checksums"] = {
        name: [hashlib.sha256(data).hexdigest()] for name, data in FILES.items()
    }
    return source


def put(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content)


def test_files_come_from_graphdis_data_then_the_cache_then_the_publisher(source, server):
    put("data/toy/a.bin", FILES["a.bin"])
    assert not source.is_local()
    assert source.read() == source.read() == FILES
    assert source.is_local()
    assert server.asked == ["b.bin"]
    assert [path.name for path in Path("data/toy").iterdir()] == ["a.bin"]


@pytest.mark.parametrize("fault", ["page", "short", "cut"])
def test_a_corrupt_download_is_named_and_never_cached(source, server, fault):
    if fault == "cut":
        server.cut.add("b.bin")
    else:
        server.files["b.bin"] = PAGE if fault == "page" else FILES["b.bin"][:50]
    with pytest.raises(InputError, match=r"b\.bin: it arrived corrupt"):
        source.read()
    assert [path.name for path in Path("cache/toy").iterdir()] == ["a.bin"]


def test_a_missing_file_reports_the_servers_answer(source, server):
    del server.files["a.bin"]
    with pytest.raises(InputError, match="answered 404"):
        source.read()


def test_a_corrupt_cached_file_is_fetched_again(source, caplog):
    put("cache/toy/a.bin", PAGE)
    assert source.read() == FILES
    assert "a.bin is corrupt" in caplog.text


def test_a_pickle_with_the_wrong_checksum_is_never_loaded(monkeypatch):
    class Leaves:
        def __reduce__(self):
            return Path.touch, (Path("unpickled"),)

    monkeypatch.setenv("GRAPHDIS_DATA", "data")
    for name in download.Source("cora", "").checksums:
        put(f"data/cora/{name}", pickle.dumps(Leaves()))
    with pytest.raises(InputError, match=r"ind\.cora\.allx is corrupt"):
        graphdis.dataset("cora")
    assert not Path("unpickled").exists()


def test_offline_the_error_says_which_files_go_where(cli, monkeypatch, tmp_path):
    monkeypatch.delenv("GRAPHDIS_DATA", raising=False)
    message = cli("train", "adgcn", "cora", status=2).stderr
    for part in (
        "cannot be reached",
        "ind.cora.allx",
        "ind.cora.y",
        str(tmp_path / "cache" / "cora"),
        "GRAPHDIS_DATA",
    ):
        assert part in message
    assert not Path("runs").exists()


def test_cora_downloads(server, benchmark_files, monkeypatch):
    server.files = {path.name: path.read_bytes() for path in benchmark_files("cora").iterdir()}
    local = graphdis.dataset("cora")
    monkeypatch.delenv("GRAPHDIS_DATA")
    assert graphdis.dataset("cora").fingerprint == local.fingerprint
    assert len(server.asked) == 8
