import json
import re
import signal
import socket
from contextlib import ExitStack
from itertools import islice, repeat

import httpx2
import pytest

from pipeline.runs.matching import apply_markings
from pipeline.site.markings import Markings
from pipeline.store import log
from pipeline.store.journeys import add_links
from pipeline.totals.markings import set_markings
from pipeline.web.api import downloads
from pipeline.web.served import MOST_DOWNLOADS
from tests.dashboard import CAMERAS, FORMULA, SCRIPT, SLASHED, fill, report_state, served
from tests.services import until
from tests.traffic import EPOCH_S, corridor
from topology.journey import Link
from workers.camera.status import State

AS_CURL = {"Content-Type": "application/x-www-form-urlencoded"}


def every_item(client, path, **parameters):
    items, page = [], {"next": ""}
    while page["next"] is not None:
        page = client.get(f"/api/{path}", params={**parameters, "cursor": page["next"]}).raise_for_status().json()
        items += page["items"]
    return items


def events_of(response):
    event = {}
    for line in response.iter_lines():
        name, _, value = line.partition(": ")
        if name:
            event[name] = value
        elif event:
            yield event | {"data": json.loads(event["data"])}
            event = {}


def test_pages_give_every_item_once_in_either_store(any_store):
    fill(any_store)
    with served(any_store) as client:
        sightings = every_item(client, "sightings", limit=97)
        assert len({each["id"] for each in sightings}) == len(sightings) == 768
        assert sightings == sorted(sightings, key=lambda each: -each["end_s"])
        assert len(every_item(client, "sightings", camera=SLASHED, limit=50)) == 256

        journeys = [[stop["sighting"]["id"] for stop in each["stops"]] for each in every_item(client, "journeys")]
        assert len({journey[0] for journey in journeys}) == len(journeys) > 250
        assert [f"7@{camera}" for camera in CAMERAS] in journeys
        assert len(every_item(client, "journeys", camera=FORMULA, least_stops=3)) == sum(
            len(each) == 3 for each in journeys
        )

        counts = every_item(client, "counts", interval_s=300, limit=7)
        assert counts == every_item(client, "counts", interval_s=300)
        assert sum(each["vehicles"] for each in counts) == 768
        matrix = client.get("/api/od/matrix", params={"size": 1, "corrected": False}).json()
        assert (matrix["vehicles"], matrix["origins"][0]["name"], matrix["destinations"]) == (
            len(journeys),
            SCRIPT,
            [SLASHED],
        )

        for name in ("1", "2", "3"):
            assert client.post("/api/search/sighting", params={"id": f"{name}@{SCRIPT}"}).json()["matches"][0]["linked"]
        assert [each["query"][9] for each in every_item(client, "searches", limit=2)] == ["3", "2", "1"]


def test_events_follow_the_store_and_resume(any_store):
    first, second = corridor(vehicles=1, cameras="ab")
    with served(any_store) as client:
        with client.stream("GET", "/api/events") as stream:
            events = events_of(stream)
            assert next(events)["data"]["cameras"] == []
            news = (event for event in events if event["event"] != "site")
            with any_store.editing() as store:
                log.append(store, [first, second])
                add_links(store, [Link(second.id, first.id, first.id, 1, 0.9, 1, 1, 1, 1)])
            stored = list(islice(news, 3))
            assert [(each["event"], each["data"].get("id")) for each in stored] == [
                ("sighting", "0@a"),
                ("sighting", "0@b"),
                ("link", None),
            ]
            for state, kind in ((State.DOWN, "alert"), (State.WATCHING, "cleared")):
                report_state(any_store, "a", state)
                event = next(news)
                assert (event["event"], event["data"]["kind"], event["data"]["camera"]["name"]) == (kind, "down", "a")
        resumed = {"params": {"only": ["sighting", "link"]}, "headers": {"Last-Event-ID": stored[0]["id"]}}
        with client.stream("GET", "/api/events", **resumed) as stream:
            assert list(islice(events_of(stream), 2)) == stored[1:]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "counts?camera=nowhere", None, 400, "no camera 'nowhere'"),
        ("GET", "export/counts?interval_s=7", None, 400, "whole minutes"),
        ("GET", "export/journeys?format=sumo", None, 400, "can't be exported"),
        ("GET", "counts?from_s=0&until_s=1e10", None, 400, "intervals"),
        ("GET", "counts?cursor=999999", None, 400, "/api/export"),
        ("GET", "counts?vehicle_class=bus", None, 400, "no parameter 'vehicle_class'"),
        ("GET", "routes?at_s=nan", None, 422, "`at_s`"),
        ("GET", "sightings?cursor=x", None, 400, "not a cursor"),
        ("GET", "sightings?limit=1000000", None, 422, "`limit`"),
        ("GET", "journey?sighting=%00", None, 422, "`sighting`"),
        ("GET", "journey?sighting=none", None, 404, "no sighting"),
        ("GET", f"audit/footage?camera=a&from_s={EPOCH_S}", None, 400, "no recording"),
        ("PUT", "zones", b'{"north": ["nowhere"]}', 400, "no camera"),
        ("PUT", "camera/markings?name=a", b'{"lines": {"a": [[0, 0]]}}', 422, "`lines.a.points`"),
        ("PUT", "camera/markings?name=a", b"[" * 100_000, 400, "body"),
        ("POST", "search/picture", b"no picture", 400, "JPEG"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_cause(blank, method, path, body, status, cause):
    kind = {"Content-Type": "application/json" if method == "PUT" else "image/jpeg"}
    with served(blank) as client:
        refusal = client.request(method, f"/api/{path}", content=body, headers=kind)
    assert (refusal.status_code, cause in refusal.json()["detail"]) == (status, True), refusal.text


@pytest.mark.parametrize(("line", "size"), [("POST /api/search/picture", 4_000_001), ("PUT /api/zones", 256_001)])
def test_an_oversized_upload_is_refused_before_any_of_it_is_sent(blank, line, size):
    with served(blank) as client, socket.create_connection(("127.0.0.1", client.base_url.port), 30) as connection:
        connection.sendall(f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_an_upload_of_unstated_size_is_cut_off(blank):
    with served(blank) as client:
        assert client.put("/api/zones", content=iter([b" " * 100_000] * 3)).status_code == 413


def test_counts_are_refused_until_changed_markings_have_been_applied(filled):
    with served(filled) as client:
        with filled.editing() as store:
            set_markings(store, {SCRIPT: Markings(lines={"gate": [(0, 0.5), (1, 0.5)]})})
        assert {client.get(f"/api/{path}").status_code for path in ("counts", "export/counts", "report")} == {409}
        apply_markings(filled)
        assert (
            sum(
                each["vehicles"] or 0
                for each in every_item(client, "counts", camera=SCRIPT, from_s=EPOCH_S - 900, until_s=EPOCH_S + 3600)
            )
            == 256
        )


def test_origins_and_destinations_are_of_the_whole_time_by_default(filled):
    with served(filled) as client:
        rows = every_item(client, "od")
        assert rows == every_item(client, "od", interval_s=0) != every_item(client, "od", interval_s=900)
        exported = client.get("/api/export/od", params={"format": "json"}).json()
    assert [row["vehicles"] for row in exported] == [row["vehicles"] for row in rows]


def test_a_sumo_export_takes_the_users_ids(filled):
    with served(filled) as client:
        assert 'from="centre"' in client.post("/api/export/od", content=b"'%3Cscript%3E': centre", headers=AS_CURL).text
        assert client.post("/api/export/od", content=b"[1, 2]").status_code == 400


def test_downloads_that_stall_or_are_given_up_dont_block_other_requests(filled, monkeypatch):
    unfinished = []

    def endless_export(store, *_):
        unfinished.append(log.in_time_order(store))
        next(unfinished[-1])
        return repeat("x" * 100_000)

    monkeypatch.setattr(log, "PAGE", 10)
    monkeypatch.setattr(downloads, "export", endless_export)
    with served(filled) as client:
        with ExitStack() as streams:
            stalled = [streams.enter_context(client.stream("GET", "/api/export/od")) for _ in range(MOST_DOWNLOADS + 1)]
            assert [each.status_code for each in stalled] == [200] * MOST_DOWNLOADS + [429]
            assert client.get("/api/cameras").status_code == 200
        assert client.get("/api/report").status_code == 200
        for number in range(2 * MOST_DOWNLOADS):
            assert client.put("/api/zones", json={str(number): [SCRIPT]}).status_code == 204
            assert client.get("/api/zones").json() == {str(number): [SCRIPT]}


def test_download_that_is_never_read_gives_up_its_turn(filled, monkeypatch):
    monkeypatch.setattr(downloads, "export", lambda *_: repeat("x" * 100_000))
    monkeypatch.setattr(downloads, "STALLED_S", 0.2)
    with served(filled) as client, ExitStack() as streams:
        stalled = [streams.enter_context(client.stream("GET", "/api/export/od")) for _ in range(MOST_DOWNLOADS)]
        until(lambda: client.get("/api/report").status_code == 200)
        assert {each.status_code for each in stalled} == {200}


def test_every_route_is_documented(blank):
    with served(blank) as client:
        paths = client.get("/api/openapi.json").json()["paths"]
    assert {"/api/events", "/api/search/picture", "/api/export/{what}"} < paths.keys()
    assert all(route["description"] and route["tags"] for routes in paths.values() for route in routes.values())


def test_serve_listens_on_loopback_until_it_is_stopped(crosscam, filled, monkeypatch):
    monkeypatch.delenv("CROSSCAM_TOKEN", raising=False)
    assert "CROSSCAM_TOKEN" in crosscam.refuses("serve", filled.folder, "--host", "0.0.0.0")
    with crosscam.start("serve", filled.folder, "--port", 0) as server:
        try:
            url, port = re.search(r"(http://127.0.0.1:(\d+))", server.stderr.readline()).groups()
            assert f"Port {port} is in use" in crosscam.refuses("serve", filled.folder, "--port", port)
            with httpx2.stream("GET", f"{url}/api/events", trust_env=False, timeout=60) as stream:
                events = events_of(stream)
                assert next(events)["data"]["state"] == "final"
                server.send_signal(signal.SIGTERM)
                assert server.wait(60) == 0
                assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()


def test_the_command_prints_a_search_and_logs_it(crosscam, filled):
    lines = crosscam("search", filled.folder, f"7@{SCRIPT}", "--json", "--limit", 2).stdout.splitlines()
    assert max((json.loads(line)["proposed"] for line in lines), key=len) == [f"7@{camera}" for camera in CAMERAS]
    assert "--picture" in crosscam.refuses("search", filled.folder)
    with served(filled) as client:
        assert "command line" in every_item(client, "searches")[0]["who"]
