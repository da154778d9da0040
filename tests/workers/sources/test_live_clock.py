import numpy as np
import pytest

from workers.sources.live_clock import Arrival, LiveClock

DECODING_S = 0.002


def errors_s(taken_s, sent_s, held_s=0.0, clock=None):
    """Of a camera whose stamps claim 25 frames a second. The reader is held up for `held_s` after every frame."""
    clock, now_s, times_s = clock or LiveClock(0.04), 0.0, []
    for number, ready_s in enumerate(sent_s):
        waited_s = max(ready_s - now_s, 0)
        now_s += waited_s + DECODING_S
        times_s.append(clock.time_of(Arrival(number * 0.04, now_s), waited_s))
        now_s += held_s
    return np.array(times_s) - taken_s


@pytest.mark.parametrize("fps", [5, 21, 24.99, 25, 30])
def test_times_do_not_drift_whatever_rate_the_camera_really_has(fps):
    taken_s = np.arange(0, 600, 1 / fps)
    errors = errors_s(taken_s, taken_s + np.random.default_rng(0).exponential(0.02, len(taken_s)))
    assert np.abs(errors[taken_s > 10]).max() < 0.05


def test_frames_that_a_stall_holds_up_keep_their_times():
    taken_s = np.arange(0, 60, 0.04)
    assert np.abs(errors_s(taken_s, np.where((taken_s > 20) & (taken_s < 24), 24, taken_s))).max() < 0.01


def test_segments_that_come_unevenly_give_even_times():
    taken_s = np.arange(7500) * 0.04
    late_s = np.random.default_rng(0).uniform(0, 0.3, 75).repeat(100)
    errors = errors_s(taken_s, (np.arange(7500) // 100 + 1) * 4 + late_s)[taken_s > 20]
    assert np.ptp(errors) < 0.4


def test_backlog_of_a_slow_reader_is_not_taken_for_a_slow_camera():
    taken_s = np.arange(0, 60, 0.04)
    assert np.abs(errors_s(taken_s, taken_s, held_s=0.06)).max() < 0.01


@pytest.mark.parametrize(("download_s", "more_segments", "is_live"), [(0.1, 0, False), (2, 0, False), (0.1, 2, True)])
def test_segments_that_were_there_at_the_start_are_not_live(download_s, more_segments, is_live):
    sent_s = np.r_[download_s * np.arange(3), 3 * download_s + 4 * np.arange(1, more_segments + 1)].repeat(100)
    errors_s(sent_s, sent_s, clock=(clock := LiveClock(0.04)))
    assert clock.is_live == is_live
