from contextlib import suppress

import msgspec
import pytest

from pipeline.live import limits
from pipeline.live.limits import MAX_CAMERAS, MAX_PER_CAMERA_MINUTE, MAX_SPACES_IN_USE, Limits, OverLimitError
from tests.traffic import EPOCH_S, corridor, shifted
from topology.sighting import Heartbeat
from workers import matcher as matchers
from workers.matcher import MAX_SPACES, Matcher

(ONE,) = corridor(vehicles=1, cameras="a")


def like_one(**changes):
    return msgspec.structs.replace(ONE, **changes)


def test_past_the_limit_of_cameras_only_those_of_the_site_file_come_in_even_after_a_restart():
    matcher = Matcher()
    matcher.consume(Heartbeat(str(number), EPOCH_S, EPOCH_S) for number in range(MAX_CAMERAS))
    district = Limits(matcher)
    with pytest.raises(OverLimitError, match="Name this one in the site file"):
        district.admit(ONE, named=[])
    district.admit(ONE, named=["a"])
    district.admit(like_one(camera="7"), named=[])


def test_sender_with_a_new_model_or_length_each_time_does_not_lock_out_the_sites_own(monkeypatch):
    (matcher := Matcher()).consume(corridor())
    district = Limits(matcher)
    for number in range(1, MAX_SPACES_IN_USE):
        district.admit(like_one(id=str(number), embedding=bytes(2 * number)), [])
    with pytest.raises(OverLimitError, match="models or embedding lengths"):
        district.admit(like_one(id="another", model="another"), [])
    district.admit(ONE, [])
    monkeypatch.setattr(limits, "NEW_FOR_S", 0)
    district.admit(like_one(id="another", model="another"), [])


def test_rate_goes_by_the_records_own_minute_and_one_cameras_flood_costs_no_other(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PER_DISTRICT_MINUTE", MAX_PER_CAMERA_MINUTE + 1)
    district = Limits(Matcher())
    for number in range(MAX_PER_CAMERA_MINUTE):
        district.admit(like_one(id=str(number)), [])
    with pytest.raises(OverLimitError, match="its camera has"):
        district.admit(ONE, [])
    district.admit(shifted(ONE, 60), [])
    district.admit(like_one(camera="b"), [])
    with pytest.raises(OverLimitError, match="its district has"):
        district.admit(like_one(camera="c"), [])


def test_records_that_are_sent_again_and_again_use_up_nothing():
    district = Limits(Matcher())
    for record in MAX_PER_CAMERA_MINUTE * [ONE, Heartbeat("a", ONE.end, ONE.end)]:
        district.admit(record, [])
    for number in range(MAX_PER_CAMERA_MINUTE - 2):
        district.admit(like_one(id=f"new {number}"), [])
    district.admit(ONE, [])
    with pytest.raises(OverLimitError):
        district.admit(like_one(id="one too many"), [])


def test_flood_is_still_refused_once_old_minutes_have_been_forgotten(monkeypatch):
    monkeypatch.setattr(limits, "RECORDS_REMEMBERED", 3 * MAX_PER_CAMERA_MINUTE // 2)
    district, admitted = Limits(Matcher()), 0
    for minute in range(2 * MAX_PER_CAMERA_MINUTE):
        district.admit(shifted(ONE, -60 * (minute + 1)), [])
    for number in range(3 * MAX_PER_CAMERA_MINUTE):
        with suppress(OverLimitError):
            district.admit(like_one(id=str(number)), [])
            admitted += 1
    assert admitted == MAX_PER_CAMERA_MINUTE


def test_matcher_forgets_the_models_that_have_been_idle_longest():
    matcher, days = Matcher(), range(MAX_SPACES + 5)
    for day in days:
        sighting = shifted(like_one(id=str(day), model=f"model {day}"), 86_400 * day)
        matcher.consume([sighting, Heartbeat("a", sighting.end, sighting.end + 60)])
    assert {name.partition(" (")[0] for name in matcher.spaces} == {f"model {day}" for day in days[5:]}


def test_only_so_many_sightings_wait_for_a_clock_that_is_hours_ahead(monkeypatch):
    monkeypatch.setattr(matchers, "MAX_AHEAD", 20)
    sound, ahead = corridor(), corridor(cameras="x", prefix="x", from_s=5 * 3600)
    ending = [Heartbeat(camera, EPOCH_S + 1500, EPOCH_S + 1500) for camera in "abc"]
    links = (matcher := Matcher()).consume(sound[:100] + ahead + sound[100:] + ending)
    assert (sum(each.camera == "x" for each in matcher.waiting.values()), matcher.late) == (20, 100)
    assert len(links + matcher.finish()) > 220
