"""`crosscam matcher`, against a real Kafka."""

import json
import random
import resource
import signal
import time

import msgspec
import pytest
from kafka import TopicPartition
from sqlalchemy import select

from pipeline.live.limits import MAX_PER_CAMERA_MINUTE
from pipeline.store import log
from pipeline.store.folder import reading
from pipeline.store.schema import links
from tests.services import fetch, until, write_site
from tests.traffic import corridor, in_order
from workers.matcher import Matcher

pytestmark = pytest.mark.xdist_group("kafka")


def encoded(sightings):
    return list(map(msgspec.json.encode, sightings))


def stored_ids(run):
    with reading(run) as store:
        return [record.id for _, record in log.in_log_order(store, 0)]


def stored_links(run):
    with reading(run) as store:
        return set(map(tuple, store.execute(select(*links.c["sighting", "previous", "journey", "step"]))))


def links_of_a_fresh_matcher(sightings):
    """Without their reasons, whose last digit depends on how a process rounds."""
    return {(link.sighting, link.previous, link.journey, link.step) for link in Matcher().consume(sightings)}


def test_kills_a_rebalance_and_outages_lose_and_double_nothing_and_change_no_journey(kafka, postgres, start, tmp_path):
    section, url, rng = kafka.section(), postgres.new_database(), random.Random(0)
    site, topics = write_site(tmp_path / "site.yaml", kafka=section, store=url), section["topics"]
    sightings = corridor(vehicles=2400, duration_s=4800)
    lots, sent = iter(range(0, len(sightings), 800)), []

    def send_more():
        """With the last hundred again."""
        first = next(lots)
        kafka.send(topics["sightings"], encoded(sightings[max(0, first - 100) : first + 800]))
        sent.extend(sightings[first : first + 800])

    def catch_up():
        until(lambda: len(stored_ids(url)) == len(sent))

    active = start("matcher", site).ready()
    for _ in range(3):
        successor = start("matcher", site).ready()
        (active, successor) = (active, successor) if active.samples("consumer_lag_records") else (successor, active)
        send_more()
        time.sleep(rng.uniform(0, 0.6))
        active.kill()
        active = successor
        catch_up()

    send_more()
    kafka.kill()
    kafka.start()
    send_more()
    catch_up()

    postgres.crash()
    send_more()
    until(lambda: not active.is_ready())
    assert fetch(f"{active.url}/healthz")[0] == 200
    postgres.start()
    catch_up()

    # A matcher that hangs is replaced, and must write nothing when it wakes.
    standby = start("matcher", site).ready()
    active.process.send_signal(signal.SIGSTOP)
    send_more()
    catch_up()
    send_more()
    active.process.send_signal(signal.SIGCONT)
    send_more()
    catch_up()

    expected = links_of_a_fresh_matcher(sightings)
    until(lambda: len(stored_links(url)) >= len(expected))
    for each in (active, standby):
        each.stop()
    assert stored_ids(url) == [each.id for each in sightings]
    assert stored_links(url) == expected
    assert len(expected) > 4000
    events = [json.loads(message.value) for message in kafka.messages(topics["journeys"])]
    assert {
        (each["to"]["sighting"], each["from"]["sighting"], each["journey"], each["step"]) for each in events
    } == expected


def test_malformed_records_go_aside_and_a_full_disk_loses_nothing(kafka, start, tmp_path):
    section, run, sightings = kafka.section(), tmp_path / "run", corridor(vehicles=300)
    site, topics = write_site(tmp_path / "site.yaml", kafka=section), section["topics"]
    matcher = start("matcher", site, "--out", run).ready()
    with_nul = msgspec.json.encode(sightings[0]).replace(b'"camera":"', rb'"camera":"\u0000')
    malformed = [b"\xff", b"", b'{"v": 1}', b"[" * 100_000, with_nul]
    kafka.send(topics["sightings"], malformed + encoded(sightings[:300]))
    until(lambda: len(stored_ids(run)) == 300)
    assert matcher.total("records_refused_total", reason="malformed") == len(malformed)
    dead = kafka.messages(topics["dead_letters"])
    assert [each.value for each in dead] == malformed
    assert b"`id`" in dict(dead[2].headers)["error"]

    # No file of that process may now grow, which is all that it can tell of a full disk.
    _, most = resource.prlimit(matcher.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    kafka.send(topics["sightings"], encoded(sightings[300:]))
    until(lambda: matcher.total("failures_total", part="store") >= 2)
    assert not matcher.is_ready()
    resource.prlimit(matcher.process.pid, resource.RLIMIT_FSIZE, (most, most))
    expected = links_of_a_fresh_matcher(sightings)
    until(lambda: len(stored_links(run)) >= len(expected))
    matcher.stop()
    assert (stored_ids(run), stored_links(run)) == ([each.id for each in sightings], expected)


def test_every_compression_is_read_a_flood_goes_aside_and_what_kafka_erased_unread_is_counted(kafka, start, tmp_path):
    section, run, sightings = kafka.section(), tmp_path / "run", corridor(vehicles=20)
    site, topics = write_site(tmp_path / "site.yaml", kafka=section), section["topics"]
    matcher, first = start("matcher", site, "--out", run).ready(), sightings[0]
    for place, compression in enumerate(["gzip", "snappy", "lz4", "zstd"]):
        kafka.send(topics["sightings"], encoded(sightings[10 * place :][:10]), compression=compression)
    flood = [msgspec.structs.replace(first, id=str(n), camera="x") for n in range(MAX_PER_CAMERA_MINUTE + 3)]
    kafka.send(topics["sightings"], encoded(flood))
    until(lambda: matcher.total("records_refused_total", reason="over_limit") == 3)
    matcher.stop()
    assert [path.name for path in run.glob("*.sqlite*")] == ["crosscam.sqlite"]
    assert len(stored_ids(run)) == 40 + MAX_PER_CAMERA_MINUTE
    assert [b"in that minute" in dict(each.headers)["error"] for each in kafka.messages(topics["dead_letters"])] == [
        True
    ] * 3

    kafka.send(topics["sightings"], encoded(sightings[40:]))
    with kafka.admin() as admin:
        admin.delete_records({TopicPartition(topics["sightings"], 0): 40 + len(flood) + 7})
    matcher = start("matcher", site, "--out", run).ready()
    until(lambda: matcher.total("sightings_stored_total") == 13)
    assert matcher.total("records_lost_total", reason="kafka_expired") == 7


def test_two_matchers_share_the_districts_of_a_replay(kafka, start, crosscam, tmp_path):
    cameras = {name: {"source": "rtsp://127.0.0.1/unused", "district": int(name > "c")} for name in "abcxyz"}
    site, run = write_site(tmp_path / "site.yaml", kafka=kafka.section(), cameras=cameras), tmp_path / "run"
    sightings = in_order(corridor() + corridor(1, cameras="xyz", prefix="far"))
    (file := tmp_path / "sightings.jsonl").write_bytes(b"\n".join(encoded(sightings)))
    matchers = [start("matcher", site, "--out", run) for _ in range(2)]
    until(lambda: all(len(each.samples("consumer_lag_records")) == 1 for each in matchers))
    crosscam("replay", file, "--to-kafka", site)
    until(lambda: all(each.total("links_total") >= 235 for each in matchers))
    assert [each.total("sightings_stored_total") for each in matchers] == [360, 360]
    for each in matchers:
        each.stop()
    assert "6 cameras and 4 routes" in crosscam("graph", run).stdout
