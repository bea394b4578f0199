"""`mrpw fetch-acs`, against a server on loopback that answers as the Census API does."""

import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from mrp_warehouse import census_api
from mrp_warehouse.cli import main
from mrp_warehouse.config.files import Acs
from mrp_warehouse.planning.census import CensusFiles
from mrp_warehouse.planning.input_registry import InputRegistry, Project

KEY = "s3cret"


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        query = dict(parse_qsl(urlsplit(self.path).query))
        table, state = query["get"][6:-1], query.get("in", "state:01")[6:]
        status = (
            self.server.statuses.pop() if self.server.statuses else 204 if state == "31" else 200
        )
        rows = [
            ["GEO_ID", f"{table}_001E", "NAME", "state"],
            [f"620L600US{state}001", "5", "A", state],
        ]
        self.send_response(status)
        self.send_header("Location", "/invalid_key.html")
        self.end_headers()
        if status != 204:
            self.wfile.write(
                (json.dumps(rows) if status == 200 else f"error: {self.path}").encode()
            )

    def log_message(self, *arguments):
        pass


@pytest.fixture
def api(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Api)
    server.seen, server.statuses = [], []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("MRP_CENSUS_API", f"http://127.0.0.1:{server.server_port}/data")
    monkeypatch.setenv("CENSUS_API_KEY", KEY)
    monkeypatch.setattr(census_api, "RETRY", census_api.RETRY.new(backoff_factor=0))
    yield server
    server.shutdown()
    server.server_close()


def fetch(folder, *options):
    return main(["fetch-acs", "--year", "2020", "--out", str(folder), "--geography", *options])


def test_it_asks_state_by_state_retries_and_caches(api, tmp_path):
    api.statuses = [503, 429]
    assert fetch(tmp_path, "sldl", "--states", "va", "6", "NE") == 0
    expected = (
        "get=group(B15002)&for=state%20legislative%20district%20(lower%20chamber):*&in=state:51"
    )
    assert f"/data/2020/acs/acs5?{expected}&key={KEY}" in api.seen
    assert [row[-1] for row in json.loads((tmp_path / "B15002.json").read_text())] == [
        "state",
        "06",
        "51",
    ]

    api.seen.clear()
    assert fetch(tmp_path, "sldl", "--states", "CA", "NE", "VA") == 0
    assert api.seen == []


def test_a_study_can_read_what_it_writes(api, tmp_path):
    assert fetch(tmp_path, "cd") == 0
    census = CensusFiles(InputRegistry(None, tmp_path, Project({})), "cd", Acs(path="."))
    assert {"median_income", "share_veteran"} < set(census.list_covariates())


def test_one_folder_holds_one_download(api, tmp_path, capsys):
    assert (fetch(tmp_path, "cd"), fetch(tmp_path, "state")) == (0, 1)
    assert "holds another download" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("status", "message"), [(400, "answered 400"), (302, "valid key"), (503, "No answer")]
)
def test_failures_are_explained_without_the_key(api, tmp_path, capsys, caplog, status, message):
    caplog.set_level(logging.DEBUG)
    api.statuses = [status] * 1000
    assert fetch(tmp_path, "state") == 1
    console = capsys.readouterr().err
    assert message in console
    assert KEY not in console + caplog.text + "".join(
        path.read_text() for path in tmp_path.rglob("*.txt")
    )
