"""Every route gets seeded, odd parameters and bodies. It may refuse them, and must never fail."""

import json
import os
import random

from pipeline.exports.formats import Export, Format
from tests.dashboard import CAMERAS, SCRIPT, fill, jpeg, served, wait_for_recount
from tests.traffic import EPOCH_S

ROUNDS = int(os.environ.get("CROSSCAM_FUZZ_ROUNDS", "12"))
TIMES = [0, 1, 59.9, EPOCH_S - 86_400, EPOCH_S, EPOCH_S + 0.5, EPOCH_S + 300, EPOCH_S + 2000, 2**31, 1e11 - 600, 1e11]
NAMES = [*CAMERAS, f"7@{SCRIPT}"]
USUAL = {
    **dict.fromkeys(["from_s", "until_s", "at_s", "near_s"], TIMES),
    **dict.fromkeys(["camera", "name", "source", "target", "origin", "id", "sighting", "title"], NAMES),
    "interval_s": [0, 60, 420, 900, 5400, 86_400, 366 * 86_400],
    "class": ["car", "unknown"],
    "format": list(Format),
    "cursor": ["1", "100000", f"{EPOCH_S + 99}:a"],
}
ODD = ["", "\0", "a\r\nb", "é" * 500, "'; --", "%", "²", "nan", "nan:", "inf", -1, 2**31, 2**63, 10**400, 1e-320]
LINES = [[[0, 0.5], [1, 0.5]], [[0, 0], [5e-324, 0]], [[-1, -1], [2, 2]], [[0, 0], [1e-200, 0]]]
AREAS = [*LINES, [[0, 0], [1, 1], [0.5, 0.5]]]


def odd_body(rng, path):
    text, value = rng.choice([*NAMES, *NAMES, "", "\0", "\ud800"]), rng.choice([None, True, 3, 2**70, float("nan"), []])
    bodies = {
        "/api/zones": {text: [rng.choice(NAMES)]},
        "/api/camera/markings": {"lines": {text: rng.choice(LINES)}, "arms": {text: rng.choice(AREAS)}},
        "/api/audit/link": {"sighting": text, "previous": text, "same": value},
        "/api/audit/unlinked": {"sighting": text, "found": value},
        "/api/audit/count": {"camera": text, "line": "", "from_s": rng.choice(TIMES), "vehicles": value},
    }
    if path in bodies:
        return json.dumps(bodies[path] if rng.random() < 0.8 else value).encode(), "application/json"
    files = [jpeg(1, 1), jpeg(40, 30)[:200], b"a: b", b"a: &a [*a]", b"? [a]\n: b", b"? {a: b}\n: c", b"\xff", b"{}"]
    return rng.choice(files), rng.choice(["image/jpeg", "application/json"])


def odd_query(rng, parameters):
    return {
        each["name"]: rng.choice(ODD if rng.random() < 0.1 else USUAL.get(each["name"], [1, 0, 2]))
        for each in parameters
        if each["in"] == "query" and (each["required"] or rng.random() < 0.4)
    }


def test_no_request_fails(any_store):
    fill(any_store)
    rng, failures = random.Random(0), []
    with served(any_store) as client:
        paths = client.get("/api/openapi.json").json()["paths"]
        routes = [(path, method) for path in paths for method in paths[path] if path != "/api/events"]
        for path, method in routes * ROUNDS:
            query = odd_query(rng, paths[path][method].get("parameters", []))
            body, kind = odd_body(rng, path) if method != "get" else (None, "")
            url = path.format(what=rng.choice(list(Export)))
            answer = client.request(method, url, params=query, content=body, headers={"Content-Type": kind})
            if answer.status_code >= 500:
                failures.append((method, url, query, body))
            if method == "put" and answer.is_success:
                wait_for_recount(client)
    assert failures == []
