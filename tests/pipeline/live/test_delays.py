"""Cameras whose records come late, or never."""

from pipeline.answers.question import Question
from pipeline.answers.volumes import volumes
from pipeline.live.district import District
from pipeline.live.housekeeping import store_site
from pipeline.site.file import Site
from pipeline.store import log
from pipeline.totals.updating import finish_totals
from tests.traffic import EPOCH_S, corridor
from topology.sighting import Heartbeat
from workers.matcher import Matcher

SITE = Site(cameras={name: {"source": "rtsp://127.0.0.1/unused"} for name in ("a", "b", "c", "silent")})


def links_from(store, *batches):
    store_site(store, SITE)
    district = District(store, 0, SITE, (events := []).extend, {})
    for records in batches:
        district.take(SITE, [(record, None) for record in records])
    return {(each.source.sighting, each.target.sighting) for each in events}


def test_camera_that_is_two_seconds_late_and_one_that_is_silent_change_no_link(any_store):
    sightings = corridor()
    ending = [Heartbeat(camera, EPOCH_S, sightings[-1].end + 300) for camera in "abc"]
    late = sorted(sightings, key=lambda each: each.end + 2 * (each.camera == "b"))
    expected = {(each.previous, each.sighting) for each in Matcher().consume(sightings + ending)}
    assert late != sightings
    assert len(expected) > 200
    assert links_from(any_store, late + ending) == expected


def test_backlog_that_is_an_hour_late_is_stored_and_counted(any_store):
    sightings = corridor()
    backlog, on_time = ([each for each in sightings if (each.camera == "b") == is_late] for is_late in (True, False))
    an_hour_on = [Heartbeat(camera, EPOCH_S, sightings[-1].end + 3600) for camera in "ac"]
    links_from(any_store, on_time + an_hour_on, [*backlog, Heartbeat("b", EPOCH_S, sightings[-1].end + 3600)])
    with any_store.editing() as store:
        finish_totals(store)
        assert log.count_sightings(store) == len(sightings)
        counted = {row.camera: row.vehicles for row in volumes(store, Question(interval_s=None))}
    assert counted["b"] == len(backlog)
