import json
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from queue import Queue
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import pytest

import aerogen
from aerogen.views.explorer import routes


@pytest.fixture(scope="module")
def url(small_aerofoil_space):
    with aerogen.explore(small_aerofoil_space, browser=False, block=False) as server:
        yield server.url


def fetch(url, *, body=None, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=30)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("GET" if body is None else "POST", f"{parts.path}?{parts.query}", body, headers)
    response = connection.getresponse()
    answer = response.status, response.read().decode(), response.headers
    connection.close()
    return answer


def test_nothing_is_served_without_the_token(url):
    root = f"http://{urlsplit(url).netloc}/"
    assert url.startswith("http://127.0.0.1:")
    for address in (root, f"{root}api/about", f"{url[:-2]}/api/about", f"{root}%C3%A9/"):
        status, text, _ = fetch(address)
        assert status == 403
        assert "whole address" in text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.invalid"},
        {"Host": "localhost.other.invalid:80"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec_Fetch_Site": "same-site"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(url, headers):
    assert fetch(f"{url}api/about", **headers)[0] == 403
    assert fetch(f"{url}api/upload?name=a.dat", body=b"1 0", **headers)[0] == 403


def test_a_tunnel_to_another_port_works(url):
    status, _, headers = fetch(f"{url}api/about", Host="localhost:9", Origin="http://localhost:9")
    assert status == 200
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in headers


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ('api/queue?design={"start":"shape/0"}', 404),
        ('api/effects?design={"start":"shape/0","steps":["x"]}', 400),
        ('api/file?design={"start":"shape/0"}&format=../a', 400),
        ('api/steps?design={"start":"shape/0"}&wanted={"camber":"0,02"}', 400),
        ('api/plots?design={"start":"shape/0"}&against={"start":"shape/0"}&flow={"mach":"3"}', 400),
        ("api/view", 400),
        ("../routes.py", 404),
    ],
)
def test_a_bad_request_is_refused(url, address, status):
    assert fetch(url + address)[0] == status


@pytest.mark.parametrize("name", ["my <wing>.dat", "../../my <wing>.DAT", "my <wing>.exe"])
def test_a_bad_upload_is_explained_under_its_own_name(url, name):
    status, text, headers = fetch(f"{url}api/upload?name={quote(name)}", body=b"no numbers here")
    assert (status, headers.get_content_type()) == (400, "text/plain")
    assert f" {name.split('/')[-1]}" in f" {text}"
    assert "upload." not in text


def test_an_upload_is_limited_whether_or_not_it_says_its_size(url, monkeypatch):
    monkeypatch.setattr(routes, "MOST_UPLOAD_BYTES", 2**20)
    for body in (bytes(2**20 + 1), iter([bytes(2**19)] * 3)):
        assert fetch(f"{url}api/upload?name=big.dat", body=body)[:2] == (
            400,
            "big.dat is over 1 MiB. Export a coarser one.",
        )


def test_a_port_in_use_is_explained(small_aerofoil_space):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(aerogen.InputError, match=f"Port {port} is in use"):
            aerogen.explore(small_aerofoil_space, port=port, browser=False)


def test_a_study_file_is_not_taken_for_a_damaged_model():
    with pytest.raises(aerogen.InputError, match="Give the folder"):
        aerogen.explore("study.toml", browser=False)


def test_the_browser_is_not_given_the_token_as_an_argument(small_aerofoil_space, monkeypatch):
    opened = Queue()
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr("webbrowser.open", opened.put)
    with aerogen.explore(small_aerofoil_space, block=False) as server:
        page = Path(url2pathname(urlsplit(opened.get(timeout=30)).path))
        assert server.url in page.read_text()
        assert page.parent.stat().st_mode & 0o077 == 0
    assert not page.exists()


def test_the_command_prints_its_address_and_ends_on_ctrl_c(small_aerofoil_space, tmp_path):
    small_aerofoil_space.save(tmp_path / "model.h5")
    command = [sys.executable, "-m", "aerogen", "explore", "model.h5", "--no-browser"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            status, text, _ = fetch(process.stdout.readline().split()[-1])
        finally:
            process.send_signal(signal.SIGINT)
        assert (status, process.communicate(timeout=60)[1], process.returncode) == (200, "", 0)
    assert "<title>aerogen explorer" in text


def test_an_open_explorer_obeys_a_limit_that_is_edited(study):
    with aerogen.explore(study.folder, browser=False, block=False) as server:
        before = json.loads(fetch(f"{server.url}api/trials")[1])
        path = study.folder / "study.toml"
        path.write_text(path.read_text().replace("min = 0.3", "min = 30"))
        after = json.loads(fetch(f"{server.url}api/trials?known={before['stamp']}")[1])
    assert before["best"] and not after["best"]
    assert [axis["limits"] for axis in after["axes"] if axis["name"] == "cl"] == [[30]]
