"""crosscam's long-running commands, as real processes."""

import json
import os
import subprocess
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.ports import free_port


def until(condition, within_s=120):
    """Its first true answer. The limit only ends a test that has failed."""
    deadline = time.monotonic() + within_s
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"line {condition.__code__.co_firstlineno} never came true"
        time.sleep(0.2)
    return answer


def write_site(path, **site):
    """JSON is YAML."""
    path.write_text(json.dumps(site))
    return path


def fetch(url, token=None):
    """The status and the text, or 0 and nothing if nobody listens."""
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError:
        return 0, ""


class Service:
    def __init__(self, folder, *arguments, listens=True, environment=None):
        self.port, self._environment = free_port(), os.environ | (environment or {})
        self.url, self._log = f"http://127.0.0.1:{self.port}", folder / f"{arguments[0]}-{self.port}.log"
        command = [Path(sys.executable).with_name("crosscam"), *arguments, *["--port", self.port] * listens]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), stderr=log, env=self._environment)

    @property
    def log(self):
        return self._log.read_text()

    def is_ready(self):
        assert self.process.poll() is None, self.log
        return fetch(f"{self.url}/readyz")[0] == 200

    def ready(self):
        until(self.is_ready)
        return self

    def scrape(self):
        assert self.process.poll() is None, self.log
        return fetch(f"{self.url}/metrics", self._environment.get("CROSSCAM_METRICS_TOKEN"))[1]

    def samples(self, name, **labels):
        families = text_string_to_metric_families(self.scrape())
        found = (each for family in families for each in family.samples if each.name == f"crosscam_{name}")
        return [each for each in found if labels.items() <= each.labels.items()]

    def total(self, name, **labels):
        return sum(each.value for each in self.samples(name, **labels))

    def states(self):
        return {each.labels["camera"]: each.labels["state"] for each in self.samples("camera_state") if each.value}

    def watched(self):
        """On a busy test machine a camera may be overloaded."""
        return {camera for camera, state in self.states().items() if state in ("watching", "overloaded")}

    def stop(self):
        self.process.terminate()
        assert self.process.wait(120) == 0, self.log
        assert "Traceback" not in self.log

    def kill(self):
        self.process.kill()
        self.process.wait()
