from contextlib import closing
from pathlib import Path

import pytest

from pipeline import metrics
from pipeline.kafka import outbox, sender
from pipeline.kafka.broker import Broker
from pipeline.kafka.messages import Message, Owner, entry_of
from pipeline.kafka.outbox import Outbox
from pipeline.kafka.spool import Spool
from pipeline.kafka.topics import prepare_topics
from pipeline.service import Service
from pipeline.site.file import Site
from tests.ports import Cable
from tests.services import until
from tests.traffic import corridor
from topology.sighting import Heartbeat

pytestmark = pytest.mark.xdist_group("kafka")
OWNER, DAY_S = Owner("worker", 1), 86_400
SIGHTINGS = corridor(vehicles=1000, cameras="a")


@pytest.fixture
def far(kafka, monkeypatch):
    """A broker, and the cable to it."""
    monkeypatch.setattr(sender, "WITHIN_S", 3)
    cable = Cable(kafka.ports["cable"], kafka.ports["far"])
    site = Site(kafka=kafka.section() | {"servers": f"127.0.0.1:{kafka.ports['cable']}"})
    prepare_topics(broker := Broker.of(site.kafka, Path()), site)
    broker.options["bootstrap_timeout_ms"] = 2000
    yield broker, cable
    cable.cut()


def delivered(kafka, broker):
    return [entry_of(each.value, each.headers)[0] for each in kafka.messages(broker.topics.sightings)]


def lost(reason):
    return next(each.value for each in metrics.records_lost.collect()[0].samples if each.labels["reason"] == reason)


def test_stop_just_after_a_thousand_sends_delivers_a_thousand(kafka, far, tmp_path):
    with closing(Outbox(far[0], Spool(tmp_path / "spool", 1e9), DAY_S, Service())) as box:
        for sighting in SIGHTINGS:
            box.put(sighting, 0, OWNER)
    assert delivered(kafka, far[0]) == SIGHTINGS


def test_what_a_worker_spooled_before_it_stopped_is_sent_first_by_the_next(kafka, far, tmp_path):
    broker, cable = far
    with closing(Outbox(broker, Spool(tmp_path / "spool", 1e9), DAY_S, Service())) as box:
        box.put(SIGHTINGS[0], 0, OWNER)
        until(lambda: delivered(kafka, broker))
        cable.cut()
        for sighting in SIGHTINGS[1:600]:
            box.put(sighting, 0, OWNER)
    cable.mend()
    with closing(Outbox(broker, Spool(tmp_path / "spool", 1e9), DAY_S, Service())) as box:
        for sighting in SIGHTINGS[600:]:
            box.put(sighting, 0, OWNER)
    assert delivered(kafka, broker) == SIGHTINGS
    assert not list(tmp_path.glob("*/*"))


def test_past_a_full_spool_losses_are_counted_and_their_time_is_not_covered(kafka, far, tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_HELD_BYTES", 100_000)
    (broker, cable), service, before = far, Service(), lost("spool_full")
    cable.cut()
    with closing(Outbox(broker, Spool(tmp_path / "spool", 1000), DAY_S, service)) as box:
        for sighting in SIGHTINGS:
            box.put(sighting, 0, OWNER)
        until(lambda: "spool" in service.problems)
        cable.mend()
        until(lambda: not service.problems and delivered(kafka, broker))
        box.put(Heartbeat("a", SIGHTINGS[0].start, SIGHTINGS[-1].end + 5), 0, OWNER)
    *sightings, heartbeat = delivered(kafka, broker)
    assert sightings == SIGHTINGS[: len(sightings)]
    assert 0 < lost("spool_full") - before == len(SIGHTINGS) - len(sightings)
    assert heartbeat.watched_from == SIGHTINGS[-1].end


def test_spool_that_cannot_be_read_and_a_partition_that_is_gone_stop_no_worker(kafka, far, tmp_path):
    spool, service = Spool(tmp_path / "spool", 1e9), Service()
    spool.add([Message("topic", b"value")], DAY_S)
    (path,) = spool.files()
    path.unlink()
    path.mkdir()
    with closing(Outbox(far[0], spool, DAY_S, service)) as box:
        box.put(SIGHTINGS[0], 0, OWNER)
        until(lambda: delivered(kafka, far[0]))
        box.put(SIGHTINGS[1], 99, OWNER)
        until(lambda: len(spool.files()) == 2)
        assert not service.stopping.is_set()
