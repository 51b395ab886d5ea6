import gzip
import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from aerogen import AerogenError
from aerogen.datasets.downloads import DOWNLOADS, Download

IMAGES = "train-images-idx3-ubyte.gz"


@pytest.fixture
def server(idx_folder, monkeypatch, tmp_path):
    """Serves the test's folder on loopback, and stands in for the mirrors of `mnist`."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            server.asked.append(self.path)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
    files = {
        p.name: hashlib.sha256(gzip.decompress(p.read_bytes())).hexdigest() for p in idx_folder.iterdir()
    }
    monkeypatch.setitem(DOWNLOADS, "mnist", Download((f"{server.url}/idx",), files))
    monkeypatch.setenv("AEROGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("AEROGEN_MIRROR", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    with server:
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once(server, pictures, read):
    shapes, said = read("mnist")
    np.testing.assert_array_equal(shapes.arrays, pictures)
    assert "Downloading" in said
    assert read("mnist")[0].digest() == shapes.digest()
    assert len(server.asked) == 4


def test_a_damaged_file_in_the_cache_is_fetched_again(server, pictures, read, tmp_path):
    read("mnist")
    (tmp_path / "cache/mnist" / IMAGES).write_bytes(b"")
    np.testing.assert_array_equal(read("mnist")[0].arrays, pictures)
    assert server.asked[4:] == [f"/idx/{IMAGES}"]


@pytest.mark.parametrize(
    "damage", [lambda _: gzip.compress(b"other"), lambda c: c[:-50], lambda _: b"<html>"]
)
def test_a_file_that_fails_its_checksum_is_not_kept(damage, server, idx_folder, read, tmp_path):
    (idx_folder / IMAGES).write_bytes(damage((idx_folder / IMAGES).read_bytes()))
    with pytest.raises(AerogenError, match="checksum"):
        read("mnist")
    kept = {path.name for path in (tmp_path / "cache/mnist").iterdir()}
    assert kept <= set(DOWNLOADS["mnist"].files) - {IMAGES}


def test_the_next_mirror_is_tried(server, monkeypatch, read):
    mirrors = (f"{server.url}/gone", f"{server.url}/idx")
    monkeypatch.setitem(DOWNLOADS, "mnist", replace(DOWNLOADS["mnist"], mirrors=mirrors))
    assert len(read("mnist")[0].names) == 30


def test_offline_the_error_says_how_to_use_a_folder(server, idx_folder, monkeypatch, read, tmp_path):
    def offline(*_, **__):
        raise OSError("Network is unreachable")

    monkeypatch.setattr("aerogen.datasets.downloads.urlopen", offline)
    with pytest.raises(AerogenError, match=r"(?s)unreachable.*give their folder in place of 'mnist'"):
        read("mnist")
    shutil.copytree(idx_folder, tmp_path / "cache/mnist", dirs_exist_ok=True)
    assert len(read("mnist")[0].names) == 30


def test_the_real_digits_pass_their_checksums_from_the_users_mirror(
    real_data, request, monkeypatch, read, tmp_path
):
    real = replace(DOWNLOADS["mnist"], mirrors=())
    monkeypatch.setenv("AEROGEN_MIRROR", request.getfixturevalue("server").url + "/")
    monkeypatch.setitem(DOWNLOADS, "mnist", real)
    (tmp_path / "mnist").symlink_to(real_data / "mnist")
    assert len(read("mnist")[0].names) == 70_000
