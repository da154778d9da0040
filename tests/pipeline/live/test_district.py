import csv
import time

import msgspec
import pytest
from prometheus_client import REGISTRY
from sqlalchemy import func, select

from pipeline.live.district import District
from pipeline.live.housekeeping import store_site, tidy
from pipeline.site.file import Site
from pipeline.store import log, schema
from pipeline.store.cameras import camera_picture, stored_cameras
from pipeline.store.districts import SupersededError
from pipeline.store.graphs import load_graph
from pipeline.store.states import load_state
from tests.traffic import EPOCH_S, corridor, shifted
from topology.sighting import Heartbeat
from workers.camera.status import State, Status
from workers.matcher import Matcher

SITE, HOUR_S = Site(cameras={"a": {"source": "rtsp://127.0.0.1/unused"}}), 3600


def opened(store, events):
    store_site(store, SITE)
    return District(store, 0, SITE, events.extend, {})


def entries(records):
    return [(record, None) for record in records]


def count(store, table):
    with store.reading() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def test_district_that_is_reopened_behind_its_snapshot_makes_the_same_links(any_store):
    records, events = [Heartbeat("a", EPOCH_S - 10, EPOCH_S), *corridor(vehicles=300, duration_s=1500)], []
    district = opened(any_store, events)
    district.take(SITE, entries(records[:400]), 400)
    district.save()
    district.take(SITE, entries(records[400:700]), 700)
    district = opened(any_store, events)
    assert district.next_offset == 700
    district.take(SITE, entries(records), len(records))
    expected = Matcher().consume(records)
    assert pairs(events) == {(each.previous, each.sighting) for each in expected}
    assert [count(any_store, each) for each in (schema.sightings, schema.heartbeats, schema.links)] == [
        900,
        1,
        len(expected),
    ]


def test_sightings_in_an_ignored_area_are_stored_and_not_linked(any_store):
    site = Site(cameras={"c": {"source": "rtsp://127.0.0.1/unused", "ignore": [[(0, 0), (1, 0), (1, 1), (0, 1)]]}})
    store_site(any_store, site)
    District(any_store, 0, site, (events := []).extend, {}).take(site, entries(corridor()))
    assert {each.target.camera for each in events} == {"b"}
    assert count(any_store, schema.sightings) == 360


def test_offset_in_another_topic_is_not_read_on_from(any_store):
    District(any_store, 0, SITE, print, {}, "first").take(SITE, [], 23)
    assert [District(any_store, 0, SITE, print, {}, topic).next_offset for topic in ("first", "second")] == [23, None]


def test_matcher_that_has_been_replaced_writes_nothing(any_store):
    old, _ = opened(any_store, []), opened(any_store, [])
    with pytest.raises(SupersededError):
        old.take(SITE, entries(corridor(vehicles=1)), 3)
    assert count(any_store, schema.sightings) == 0


def pairs(events):
    return {(each.source.sighting, each.target.sighting) for each in events}


def test_messages_that_come_two_seconds_late_and_a_camera_that_is_silent_change_no_journey(any_store):
    site, sightings = Site(cameras={name: {"source": "rtsp://127.0.0.1/unused"} for name in "abcz"}), corridor()
    ending = [Heartbeat(name, EPOCH_S + 2000, EPOCH_S + 2000) for name in "abc"]
    delayed = sorted(sightings, key=lambda each: each.end + 2 * (each.camera == "b"))
    assert delayed != sightings
    store_site(any_store, site)
    District(any_store, 0, site, (events := []).extend, {}).take(site, entries(delayed + ending))
    assert pairs(events) == {(each.previous, each.sighting) for each in Matcher().consume(sightings + ending)}
    assert len(events) > 220
    with any_store.reading() as connection:
        assert stored_cameras(connection, time.time())[-1].state is State.DOWN


def test_camera_whose_clock_is_years_off_is_flagged_and_costs_the_others_no_links(any_store):
    sound, years_s = corridor(), 3 * 365 * 86_400
    both = sorted(sound + corridor(1, cameras="x", prefix="x", duration_s=680), key=lambda each: each.end)
    district = opened(any_store, events := [])
    district.take(SITE, entries(shifted(each, years_s) if each.camera == "x" else each for each in both))
    district.save()
    flags = {
        name: REGISTRY.get_sample_value("crosscam_wrong_clock_seconds", {"district": "0", "camera": name})
        for name in "ax"
    }
    assert flags == {"a": None, "x": pytest.approx(years_s, abs=300)}
    assert len(events) >= 0.95 * len(Matcher().consume(sound)) > 100


def test_backlog_that_comes_an_hour_late_is_stored_and_counted(any_store, crosscam):
    backlog = corridor(1, cameras="x", prefix="x", vehicles=50)
    district = opened(any_store, [])
    district.take(SITE, entries(corridor(from_s=3600)))
    district.take(SITE, entries([*backlog, Heartbeat("x", EPOCH_S - 5, EPOCH_S + 600)]))
    tidy(any_store, time.time())
    assert (count(any_store, schema.sightings), district.matcher.late) == (410, 50)
    if any_store.folder:
        rows = csv.DictReader(crosscam("export", any_store.folder, "counts").stdout.splitlines())
        assert sum(int(row["vehicles"] or 0) for row in rows if row["camera"] == "x") == 50


def test_picture_from_a_clock_that_is_ahead_is_erased_in_time(any_store):
    now_s, ahead_s = time.time(), time.time() + 1000 * HOUR_S
    status = Status(camera="a", state=State.WATCHING, since=ahead_s, at=ahead_s, picture=b"a picture")
    opened(any_store, []).take(SITE, entries([status]))
    tidy(any_store, now_s + 72.1 * HOUR_S)
    with any_store.reading() as connection:
        assert camera_picture(connection, "a") is None


def test_looks_go_after_72_hours_and_single_journeys_after_30_days(any_store, monkeypatch):
    sightings = [msgspec.structs.replace(each, thumbnail=b"a thumbnail") for each in corridor()]
    district, now_s = opened(any_store, []), time.time()
    status = Status(camera="a", state=State.WATCHING, since=now_s, at=now_s, picture=b"a picture")
    district.take(SITE, entries([*sightings, status]))
    district.save()

    def after(hours):
        monkeypatch.setattr(time, "time", lambda: now_s + hours * HOUR_S)
        while tidy(any_store, time.time()):
            pass
        with any_store.reading() as connection:
            (known,) = load_graph(connection, "graph").values()
            kept = [each for page in log.in_time_order(connection) for each in page]
            return kept, camera_picture(connection, "a"), known, load_state(connection, "snapshot")

    kept, picture, known, snapshot = after(71)
    assert (kept, picture) == (sightings, b"a picture")
    assert known.appearance.cohort.any()
    assert sightings[-1].embedding in snapshot

    kept, picture, known, snapshot = after(72.01)
    assert kept == [msgspec.structs.replace(each, embedding=None, thumbnail=None) for each in sightings]
    assert not picture
    assert not known.appearance.cohort.any()
    assert known.routes
    assert len(snapshot) < 100_000
    assert not any(each.embedding in snapshot for each in sightings)
    if any_store.folder:
        on_disk = b"".join(each.read_bytes() for each in any_store.folder.iterdir())
        assert b"a thumbnail" not in on_disk
    assert count(any_store, schema.links) > 100

    assert after(30 * 24 + 0.01)[0] == []
    assert count(any_store, schema.links) == 0
