from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.boxes import Detections
from workers.camera import schedule
from workers.camera.passes import is_a_pass
from workers.camera.tracker import MAX_TRAIL_ROWS, PARKED_AFTER_S, Tracker
from workers.sources.video import FrameClock


def detections(boxes, score=0.8):
    boxes = np.array(boxes, float).reshape(-1, 4)
    return Detections(boxes, np.full(len(boxes), score), np.tile([1.0, 0, 0, 0], (len(boxes), 1)))


def car(x, y=0.5, size=0.1):
    return [x - size / 2, y - size / 2, x + size / 2, y + size / 2]


def passes(boxes_at, times_s):
    tracker = Tracker()
    tracks = [track for time_s in times_s for track in tracker.update(detections(boxes_at(time_s)), time_s).ended]
    return [track for track in tracks + tracker.finish() if is_a_pass(track)]


def every(step_s, until_s):
    return np.arange(0, until_s, step_s).tolist()


@pytest.mark.parametrize("step_s", [0.033, 0.2, 0.5, 1.0])
def test_car_is_one_pass_at_any_frame_rate(step_s):
    assert len(passes(lambda at: [car(0.1 + 0.12 * at)], every(step_s, 6))) == 1


@pytest.mark.parametrize(
    "stamp_of",
    [lambda at: at - 0.041 * (round(at / 0.04) % 4 == 3), lambda _: float("nan"), lambda at: at % 2.5],
    ids=["steps back", "missing", "restarts"],
)
def test_car_is_one_pass_whatever_is_wrong_with_the_time_stamps(stamp_of):
    clock = FrameClock(0.04)
    true_s = {clock.time_of(stamp_of(at)): at for at in every(0.04, 6)}
    assert len(passes(lambda time_s: [car(0.1 + 0.12 * true_s[time_s])], true_s)) == 1


def test_car_hidden_for_a_second_and_a_half_is_one_pass():
    assert len(passes(lambda at: [] if 2 < at < 3.5 else [car(0.1 + 0.13 * at)], every(0.2, 6))) == 1


@pytest.mark.parametrize("seed", range(10))
def test_car_hidden_while_it_drives_along_the_edge_is_one_pass(seed):
    rng = np.random.default_rng(seed)

    def boxes_at(at):
        return [] if 4 < at < 5.5 else [car(0.05 + 0.09 * at, 0.96) + rng.normal(0, 0.002, 4)]

    assert len(passes(boxes_at, every(0.26, 10))) == 1


def test_car_that_drives_straight_at_a_low_camera_is_a_pass():
    assert len(passes(lambda at: [car(0.5, 0.4 + 0.02 * at, 0.15 + 0.04 * at)], every(0.26, 8))) == 1


def test_queued_car_hidden_for_eight_seconds_is_one_pass():
    def boxes_at(at):
        return [] if 15 < at < 23 else [car(np.interp(at, [0, 3, 30, 34], [0.1, 0.4, 0.4, 0.9]))]

    assert len(passes(boxes_at, every(0.2, 34))) == 1


def test_car_behind_a_bus_that_comes_the_other_way_is_one_pass_and_so_is_the_bus():
    def boxes_at(at):
        x, bus = 0.1 + 0.1 * at, np.array([0.75, 0.4, 1.15, 0.68]) - np.array([0.15, 0, 0.15, 0]) * at
        return [bus] + [car(x)] * (not bus[0] < x < bus[2])

    tracks = passes(boxes_at, every(0.25, 6))
    assert sorted((track.trail[0][0], track.seen_s) for track in tracks) == [(0, 5.75)] * 2


def test_car_that_is_lost_does_not_take_up_one_that_appears_behind_it_or_in_the_next_lane():
    for x, y in ((0.3, 0.5), (0.55, 0.66)):
        tracker = Tracker()
        for at in every(0.25, 4):
            tracker.update(detections([car(0.1 + 0.12 * at)] * (at < 2.6)), at)
        step = tracker.update(detections([car(x, y)]), 4)
        assert [track.hits for track, _ in step.seen] == [1]


@pytest.mark.parametrize("lengths_per_s", [4, 8])
def test_fast_cars_a_second_apart_are_a_pass_each(lengths_per_s):
    def boxes_at(at):
        places = (0.06 * lengths_per_s * (at - 1.1 * number) for number in range(5))
        return [car(x, size=0.06) for x in places if 0.03 < x < 0.97]

    assert len(passes(boxes_at, every(0.26, 10))) == 5


def test_weak_box_between_two_queueing_cars_is_no_third_car():
    tracker = Tracker()
    for at in every(0.25, 5):
        found = detections([car(0.2 + 0.1 * at + ahead) for ahead in (0, 0.08, 0.04)])
        tracker.update(replace(found, scores=np.array([0.8, 0.8, 0.6])), at)
    assert len(tracker.tracks) == 2


def test_class_is_voted_over_the_whole_track_and_a_change_of_it_breaks_nothing():
    tracker = Tracker()
    for number, at in enumerate(every(0.25, 5)):
        shares = [1.0, 0, 0, 0] if number < 3 or number > 17 else [0, 1.0, 0, 0]
        tracker.update(replace(detections(car(0.1 + 0.1 * at)), class_shares=np.array([shares])), at)
    assert [(track.hits, track.class_votes.argmax()) for track in tracker.tracks] == [(20, 1)]


def test_car_that_stands_jittering_for_a_minute_on_its_way_is_one_pass():
    rng = np.random.default_rng(0)

    def boxes_at(at):
        return [car(np.interp(at, [0, 3, 63, 66], [0.1, 0.5, 0.5, 0.9])) + rng.normal(0, 0.008, 4)]

    assert len(passes(boxes_at, every(0.3, 66))) == 1


@pytest.mark.parametrize("widths_per_s2", [0.5, 2.5])
def test_car_that_brakes_and_pulls_away_is_one_pass(widths_per_s2):
    def boxes_at(at):
        braking_s, pulling_s = max(0, (6 / widths_per_s2) ** 0.5 - at), max(0, at - 8)
        x = 0.4 + 0.1 * widths_per_s2 * (pulling_s**2 - braking_s**2) / 2
        return [car(x)] * (x < 0.95)

    assert len(passes(boxes_at, every(0.34, 14))) == 1


def test_small_car_is_a_pass_only_where_there_are_close_ups():
    for zoom, counted in ((1, False), (3, True)):
        tracker = Tracker()
        for at in every(0.25, 5):
            tracker.update(detections(car(0.1 + 0.03 * at, size=0.02)), at, zoom)
        assert [is_a_pass(track) for track in tracker.tracks] == [counted]


def test_half_the_frames_dropped_and_a_gap_give_one_pass():
    times_s = [at for at in every(0.04, 6) if not 3 < at < 4]
    kept = np.random.default_rng(0).random(len(times_s)) < 0.5
    assert len(passes(lambda at: [car(0.1 + 0.13 * at)], np.array(times_s)[kept].tolist())) == 1


def test_car_that_passes_a_parked_one_is_not_swapped_with_it():
    def boxes_at(at):
        x = 0.1 + 0.13 * at
        return [car(x, 0.52)] + ([car(0.5)] if abs(x - 0.5) > 0.04 else [])

    (track,) = passes(boxes_at, every(0.2, 6))
    assert track.trail[0][1] < 0.1 < 0.75 < track.trail[-1][1]


def test_cars_that_cross_keep_their_directions():
    tracks = passes(lambda at: [car(0.1 + 0.2 * at), car(0.9 - 0.2 * at, 0.53)], every(0.2, 4))
    assert sorted(round(track.trail[-1][1] - track.trail[0][1], 2) for track in tracks) == [-0.76, 0.76]


def test_car_that_comes_close_under_perspective_is_one_pass():
    assert len(passes(lambda at: [car(0.5, 5 / (60 - 14 * at), 1.8 / (60 - 14 * at))], every(0.2, 3.9))) == 1


def test_jittering_parked_car_makes_no_pass_and_its_trail_stays_bounded():
    rng, tracker = np.random.default_rng(0), Tracker()
    for time_s in every(0.1, 250):
        assert not tracker.update(detections(car(0.5) + rng.normal(0, 0.004, 4)), time_s).ended
    (track,) = tracker.finish()
    assert not is_a_pass(track)
    assert len(track.trail) <= MAX_TRAIL_ROWS


def test_arriving_to_park_and_leaving_again_are_two_passes():
    left_s = 2 * PARKED_AFTER_S - 50
    found = passes(
        lambda at: [car(np.interp(at, [0, 4, left_s, left_s + 4], [0.1, 0.5, 0.5, 0.9]))], every(0.5, left_s + 4)
    )
    assert len(found) == 2


def test_flicker_makes_no_pass():
    assert passes(lambda at: [car(0.2 + at)] if at < 0.3 else [], every(0.2, 3)) == []


def test_empty_outside_and_nan_boxes_are_skipped_and_counted():
    tracker = Tracker()
    step = tracker.update(detections([[0.2, 0.2, 0.2, 0.4], car(1.5), [np.nan] * 4, car(0.5)]), 0)
    assert ([row for _, row in step.seen], tracker.boxes_refused) == ([3], 3)


def test_a_hundred_thousand_short_tracks_do_not_pile_up():
    rng, tracker, ended = np.random.default_rng(0), Tracker(), 0
    for time_s in every(0.3, 620):
        corners = rng.uniform(0.1, 0.9, (50, 2))
        ended += len(tracker.update(detections(np.c_[corners, corners + 0.001]), time_s).ended)
        assert len(tracker.tracks) < 160
    assert ended > 100_000


def test_detector_looks_seldom_at_standing_traffic_and_often_at_fast():
    def wait_s(speed):
        tracker = Tracker()
        for time_s in every(0.25, 0.6):
            tracker.update(detections(car(0.1 + speed * time_s, size=0.2)), time_s)
        return schedule.wait_s(tracker.tracks, 0.75)

    assert wait_s(0) > wait_s(0.2) > wait_s(1.2)


@given(
    st.lists(st.tuples(st.floats(0.001, 3), st.lists(st.tuples(*[st.floats(-0.5, 1.5)] * 4), max_size=5)), max_size=25)
)
def test_any_boxes_give_distinct_tracks_whose_times_rise_and_that_each_end_once(frames):
    tracker, time_s, seen, ended = Tracker(), 0.0, set(), []
    for step_s, boxes in frames:
        time_s += step_s
        step = tracker.update(detections(boxes), time_s)
        assert len({row for _, row in step.seen}) == len({track.born for track, _ in step.seen}) == len(step.seen)
        seen |= {track.born for track, _ in step.seen}
        ended += step.ended
    ended += tracker.finish()
    assert sorted(track.born for track in ended) == sorted(seen)
    assert all((np.diff(np.array(track.trail)[:, 0]) > 0).all() and np.isfinite(track.box).all() for track in ended)
