import socket
from contextlib import contextmanager

import httpx2
import pytest

from pipeline.web.guard import guarded_app
from pipeline.web.listen import Listen
from pipeline.web.server import serving
from workers.errors import InputError

TOKEN, METRICS_TOKEN = "t" * 20, "m" * 20


@contextmanager
def client_of(listen):
    """Always served on loopback, whatever the guard is told."""
    app = guarded_app(listen)
    for path in ("/", "/api/site", "/metrics", "/healthz"):
        app.add_api_route(path, lambda: "open", methods=["GET", "POST"])
    with serving(app, Listen(port=0)) as url, httpx2.Client(base_url=url, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def local():
    with client_of(Listen()) as client:
        yield client


def test_loopback_needs_no_token_and_trusts_nothing_from_elsewhere(local):
    answer = local.get("/api/site")
    assert answer.json() == "open"
    assert "default-src 'none'" in answer.headers["content-security-policy"]
    assert not any(name.startswith("access-control") for name in answer.headers)
    assert local.get("/docs").status_code == local.get("/redoc").status_code == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example"},
        {"Host": "["},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Referer": "http://elsewhere.example/page"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_page_can_neither_read_nor_write(local, headers):
    assert local.get("/api/site", headers=headers).status_code == 403
    assert local.post("/api/site", headers=headers).status_code == 403


def test_a_link_from_another_page_opens_the_dashboard(local):
    assert local.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


def test_each_token_opens_only_its_own():
    with client_of(Listen("0.0.0.0", token=TOKEN, metrics_token=METRICS_TOKEN)) as client:

        def statuses(**request):
            return [client.get(path, **request).status_code for path in ("/", "/api/site", "/metrics", "/healthz")]

        assert statuses() == statuses(auth=("ann", "wrong")) == [401, 401, 401, 200]
        assert statuses(headers={"Authorization": "Basic !"}) == [401, 401, 401, 200]
        assert statuses(headers={"Authorization": f"Bearer {METRICS_TOKEN}"}) == [401, 401, 200, 200]
        assert statuses(headers={"Authorization": f"Bearer {TOKEN}", "Host": "traffic.example"}) == [200] * 4
        assert statuses(auth=("ann", TOKEN)) == [200] * 4


def test_another_address_without_a_token_opens_nothing():
    with client_of(Listen("0.0.0.0", metrics_token=METRICS_TOKEN)) as client:
        assert client.get("/api/site").status_code == client.get("/api/site", auth=("", "")).status_code == 401


def test_another_address_needs_a_long_token(monkeypatch):
    monkeypatch.delenv("CROSSCAM_TOKEN", raising=False)
    monkeypatch.setenv("CROSSCAM_METRICS_TOKEN", METRICS_TOKEN)
    assert Listen.from_environment("0.0.0.0", 1, metrics_only=True).token is None
    with pytest.raises(InputError, match="needs a token"):
        Listen.from_environment("0.0.0.0", 1)
    monkeypatch.setenv("CROSSCAM_TOKEN", "short")
    with pytest.raises(InputError, match="16 or more"):
        Listen.from_environment("0.0.0.0", 1)
    monkeypatch.setenv("CROSSCAM_TOKEN", TOKEN)
    assert TOKEN not in repr(Listen.from_environment("0.0.0.0", 1))


def test_a_busy_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = Listen(port=taken.getsockname()[1])
        with pytest.raises(InputError, match=f"Port {listen.port} is in use"), serving(guarded_app(listen), listen):
            pass
