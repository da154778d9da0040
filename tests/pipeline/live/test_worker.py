"""`crosscam worker`, against a real Kafka."""

import json
import time
from itertools import combinations, pairwise

import pytest

from pipeline.store import log
from pipeline.store.folder import reading
from tests.ports import Cable
from tests.services import until, write_site
from topology.sighting import Heartbeat, Sighting

pytestmark = pytest.mark.xdist_group("kafka")


def stored(run, kind, camera):
    with reading(run) as store:
        return [each for _, each in log.in_log_order(store, 0) if isinstance(each, kind) and each.camera == camera]


def coverage(run, camera):
    return sorted((each.watched_from, each.watched_until) for each in stored(run, Heartbeat, camera))


def test_cameras_of_a_cut_off_or_killed_worker_are_taken_over_and_no_vehicle_counts_twice(
    kafka, webcams, start, tmp_path
):
    section, run, cable = kafka.section(), tmp_path / "run", Cable(kafka.ports["cable"], kafka.ports["far"])
    cameras = {name: {"source": webcams.url(name)} for name in ("library", "market")}
    site = write_site(tmp_path / "site.yaml", kafka=section, cameras=cameras)
    far_section = section | {"servers": f"127.0.0.1:{kafka.ports['cable']}"}
    far_site = write_site(tmp_path / "far.yaml", kafka=far_section, cameras=cameras)
    matcher = start("matcher", site, "--out", run)
    near, far = (start("worker", each, "--cores", 1, "--spool", tmp_path / each.stem) for each in (site, far_site))
    until(lambda: len(near.watched()) == len(far.watched()) == 1)
    (camera,) = far.watched()

    cable.cut()
    cut_s = time.time()
    until(lambda: len(near.watched()) == 2)
    both_from_s, seen = time.time(), far.total("sightings_total")
    until(lambda: far.total("sightings_total") >= seen + 2 and far.total("spool_bytes"))
    cable.mend()
    until(lambda: len(near.watched()) == len(far.watched()) == 1 and far.is_ready())
    until(lambda: matcher.total("records_refused_total", reason="superseded"))
    # The spool fills the time in which nobody else was watching.
    until(lambda: any(from_s < cut_s + 8 and cut_s + 1 < until_s for from_s, until_s in coverage(run, camera)), 30)

    (camera,) = far.watched()
    far.kill()
    killed_s = time.time()
    cable.cut()
    until(lambda: coverage(run, camera)[-1][0] > killed_s)
    near.stop()
    before, after = ([span for span in coverage(run, camera) if (span[0] > killed_s) == late] for late in (False, True))
    assert before[-1][1] < killed_s < after[0][0] < killed_s + 30

    messages = [each for each in kafka.messages(section["topics"]["sightings"]) if "kind" not in dict(each.headers)]
    makers = {json.loads(each.value)["id"]: dict(each.headers)["worker"] for each in messages}
    for name in cameras:
        assert all(first[1] <= second[0] for first, second in pairwise(coverage(run, name)))
        for one, other in combinations(stored(run, Sighting, name), 2):
            assert makers[one.id] == makers[other.id] or one.end < other.start or other.end < one.start
    assert any(each.end > both_from_s for name in cameras for each in stored(run, Sighting, name))
