"""No image is built here. The files are validated, and the same commands run as plain processes."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode

import msgspec
import pytest
import yaml

from tests.conftest import need
from tests.ports import await_port, free_port
from tests.services import fetch, until, write_site
from topology.sighting import Heartbeat

DOCKER = Path(__file__).parents[2] / "docker"
SECRETS = {
    name: f"{name.lower()}-of-this-test"
    for name in ("POSTGRES_PASSWORD", "GRAFANA_PASSWORD", "CROSSCAM_TOKEN", "CROSSCAM_METRICS_TOKEN")
}
CAMERAS = ("library", "market")


def load(path):
    return yaml.safe_load((DOCKER / path).read_bytes())


def compose_config(secrets, *more):
    need(shutil.which("docker-compose"), "docker-compose is not installed")
    command = ["docker-compose", "--env-file", os.devnull, "-f", "compose.yaml", *more, "config", "--format", "json"]
    return subprocess.run(command, cwd=DOCKER, env={"PATH": os.environ["PATH"]} | secrets, capture_output=True)


@pytest.fixture
def promtool():
    need(shutil.which("promtool") and shutil.which("prometheus"), "Prometheus is not installed")
    return lambda *arguments, **options: subprocess.run(["promtool", *arguments], check=True, text=True, **options)


@pytest.mark.parametrize("more", [(), ("-f", "compose.gpu.yaml")])
def test_compose_file_is_valid_and_binds_to_loopback(more):
    services = json.loads(compose_config(SECRETS, *more).stdout)["services"].values()
    assert {port["host_ip"] for service in services for port in service.get("ports", [])} == {"127.0.0.1"}
    stages = re.split(r"^FROM .* AS ", (DOCKER / "Dockerfile").read_text(), flags=re.MULTILINE)
    unprivileged = {stage.split()[0] for stage in stages if "\nUSER crosscam" in stage}
    assert {service["build"]["target"] for service in services if "build" in service} <= unprivileged


@pytest.mark.parametrize("missing", SECRETS)
def test_there_is_no_default_password(missing):
    assert missing.encode() in compose_config(SECRETS | {missing: ""}).stderr


def test_alert_rules_fire_on_faults_and_only_then(promtool):
    promtool("check", "config", "--syntax-only", DOCKER / "prometheus" / "prometheus.yml")
    promtool("test", "rules", Path(__file__).with_name("alerts_test.yml"))


@pytest.fixture
def prometheus(tmp_path, promtool):
    """Starts one with the compose file's settings, but for where its targets are. Gives a function that queries it."""
    port, started = free_port(), []

    def start_on(services):
        settings = load("prometheus/prometheus.yml") | {"rule_files": [str(DOCKER / "prometheus" / "alerts.yml")]}
        (job,) = settings["scrape_configs"]
        del job["dns_sd_configs"]
        job |= {"scrape_interval": "2s", "static_configs": [{"targets": [each.url[7:] for each in services]}]}
        job["authorization"] = {"credentials": SECRETS["CROSSCAM_METRICS_TOKEN"]}
        (tmp_path / "prometheus.yml").write_text(json.dumps(settings))
        command = ["prometheus", "--config.file=prometheus.yml", f"--web.listen-address=127.0.0.1:{port}"]
        started.append(subprocess.Popen([*command, "--storage.tsdb.path=series", "--log.level=error"], cwd=tmp_path))
        await_port(port, started[0])
        url = f"http://127.0.0.1:{port}/api/v1/query?"
        return lambda query: json.loads(fetch(url + urlencode({"query": query}))[1])["data"]["result"]

    yield start_on
    for process in started:
        process.kill()


def test_simulated_cameras_give_journeys_and_metrics_by_way_of_rtsp_kafka_and_postgres(
    rtsp, kafka, postgres, prometheus, promtool, ffmpeg, crosscam, start, tmp_path
):
    site = load("site/site.yaml") | {"store": postgres.new_database(), "kafka": kafka.section()}
    server = rtsp.url("").rstrip("/")
    site["cameras"] = {
        name: {"source": site["cameras"][name]["source"].replace("rtsp://rtsp:8554", server)} for name in CAMERAS
    }
    here = {
        "/site/site.yaml": write_site(tmp_path / "site.yaml", **site),
        "/spool": tmp_path / "spool",
        "0.0.0.0": "127.0.0.1",
        "rtsp://rtsp:8554": server,
    }

    def up(name, *more, listens=True):
        service = load("compose.yaml")["services"][name]
        environment = {variable: SECRETS[variable] for variable in service.get("environment", {})}
        command = [here.get(word, word) for word in service["command"]]
        return start(*command, *more, listens=listens, environment=environment)

    up("cameras", *(f"--camera={name}" for name in CAMERAS), listens=False)
    worker, matcher = up("worker"), up("matcher").ready()
    services = [worker.ready(), matcher, dashboard := up("dashboard").ready()]
    query = prometheus(services)
    until(lambda: matcher.total("sightings_stored_total") >= 60, within_s=400)

    # Links wait for event time to pass. Heartbeats of no length say that it has, which spares the test ten minutes.
    worker_metrics = worker.scrape()
    worker.process.send_signal(signal.SIGSTOP)
    later_s = time.time() + 720
    heartbeats = [msgspec.json.encode(Heartbeat(name, later_s, later_s)) for name in CAMERAS]
    kafka.send(site["kafka"]["topics"]["sightings"], heartbeats, [("kind", b"heartbeat")])
    until(lambda: matcher.total("links_total") >= 12, within_s=30)
    worker.process.send_signal(signal.SIGCONT)
    events = [json.loads(each.value) for each in kafka.messages(site["kafka"]["topics"]["journeys"])]
    assert {(each["from"]["camera"], each["to"]["camera"]) for each in events} <= {CAMERAS, CAMERAS[::-1]}
    journeys = csv.DictReader(crosscam("export", here["/site/site.yaml"], "journeys").stdout.splitlines())
    assert {each["to"]["sighting"] for each in events} <= {row["sighting"] for row in journeys if row["confidence"]}

    for text in (worker_metrics, matcher.scrape(), dashboard.scrape()):
        promtool("check", "metrics", input=text)
    panels = json.loads((DOCKER / "grafana" / "dashboards" / "crosscam.json").read_text())["panels"]
    for target in (target for panel in panels for target in panel["targets"]):
        until(lambda expression=target["expr"]: query(expression), within_s=90)
    for name in re.findall(r"crosscam_\w+", (DOCKER / "prometheus" / "alerts.yml").read_text()):
        # That one has no series while every clock is right.
        assert query(name) or (name == "crosscam_wrong_clock_seconds" and name in matcher.scrape()), name

    metrics_token, token = SECRETS["CROSSCAM_METRICS_TOKEN"], SECRETS["CROSSCAM_TOKEN"]
    assert [fetch(dashboard.url, each)[0] for each in (None, metrics_token, token)] == [401, 401, 200]
    assert fetch(f"{worker.url}/metrics")[0] == 401
