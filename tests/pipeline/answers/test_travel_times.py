import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.answers.question import Question
from pipeline.answers.routes import Basis, route_states, usual_times
from pipeline.answers.travel_times import travel_times
from pipeline.runs.matching import apply_markings, match_in_two_passes
from pipeline.site.markings import Markings
from pipeline.store import log
from pipeline.store.database import open_store
from pipeline.store.journeys import count_journeys
from pipeline.totals.histograms import quantiles_s, steps_of
from pipeline.totals.markings import set_markings
from tests.stock import journey, seen, stock
from tests.traffic import EPOCH_S, corridor, two_way, with_clock

WHOLE, WEEK_S = Question(interval_s=None), 7 * 86_400


def hops(times_s, from_s=0, every_s=10):
    departures_s = from_s + every_s * np.arange(len(times_s))
    return [
        journey(("a", at_s), ("b", at_s + took_s)) for at_s, took_s in zip(departures_s.tolist(), times_s, strict=True)
    ]


def medians_s(store, *places, **options):
    rows = travel_times(store, WHOLE, *places, **options)
    return {f"{row.source}{row.source_line}>{row.target}{row.target_line}": row.median_s for row in rows}


@given(st.lists(st.floats(-60, 20_000), min_size=1, max_size=200))
def test_percentiles_are_within_two_per_cent_or_half_a_second(times_s):
    steps, counts = np.unique(steps_of(np.array(times_s)), return_counts=True)
    shares = np.array([0.5, 0.85, 0.95])
    found_s = quantiles_s(steps, counts, np.array([0]), shares)[0]
    assert (abs(found_s - np.quantile(times_s, shares)) <= 0.02 * np.quantile(np.abs(times_s), 1) + 0.5).all()


def test_times_between_cameras_however_many_lie_between(store):
    stock(store, journeys=[journey(("a", 0), ("b", 30), ("c", 100), ("d", 300))])
    expected = {"a>b": 30, "b>c": 70, "c>d": 200, "a>c": 100, "b>d": 270, "a>d": 300}
    assert medians_s(store) == pytest.approx(expected, rel=0.015)
    assert list(medians_s(store, direct=True)) == ["a>b", "b>c", "c>d"]


def test_vehicle_in_view_when_the_footage_ends_is_timed_to_its_line_and_not_to_that_end(store):
    set_markings(store, {"b": Markings(lines={"1": [(0, 0.5), (1, 0.5)]})})
    stock(store, journeys=[journey(("a", 0), ("b", 30)), [seen("a", 50), seen("b", 60, cut_short=True)]])
    (whole,), (to_line,) = (travel_times(store, WHOLE, "a", target) for target in ("b", "b/1"))
    assert (whole.vehicles, whole.median_s, to_line.vehicles) == (1, pytest.approx(30, abs=0.5), 2)


def test_vehicle_that_goes_round_twice_is_timed_from_its_last_visit(store):
    stock(store, journeys=[journey(("a", 0), ("b", 50), ("a", 200), ("b", 250), ("c", 300))])
    (row,) = travel_times(store, WHOLE, "a", "b")
    assert (row.vehicles, row.p95_s) == (2, pytest.approx(50, abs=1))
    assert medians_s(store, "a", "c") == pytest.approx({"a>c": 100}, abs=1.5)


def test_times_between_lines_in_one_picture_and_across_cameras(store):
    lines = {"1": [(0, 0.3), (1, 0.3)], "2": [(0, 0.7), (1, 0.7)]}
    set_markings(store, {"a": Markings(lines=lines), "c": Markings(lines={"1": lines["1"]})})
    stock(store, journeys=[journey(("a", 10), ("b", 20), ("c", 30))])
    assert medians_s(store, lines_only=True) == pytest.approx({"a1>a2": 2, "a1>c1": 20, "a2>c1": 18}, abs=0.4)
    assert medians_s(store, "a/2", "b") == pytest.approx({"a2>b": 11}, abs=0.4)


def test_vehicle_that_stopped_on_the_way_is_left_out_of_the_longer_times_too(store):
    stopper = journey(("a", 55), ("b", 355), ("c", 400))
    stock(
        store,
        journeys=[*(journey(("a", at_s), ("b", at_s + 40), ("c", at_s + 80)) for at_s in range(0, 600, 10)), stopper],
    )
    rows = {row.source + row.target: (row.vehicles, row.stopped) for row in travel_times(store, WHOLE)}
    assert rows == {"ab": (60, 1), "ac": (60, 1), "bc": (61, 0)}


@pytest.mark.parametrize(
    "times_s",
    [
        pytest.param([40] * 57 + [600] * 3, id="a jam that has only begun"),
        pytest.param([40] * 20 + list(range(60, 400, 20)) + list(range(400, 40, -9)), id="one that builds and clears"),
    ],
)
def test_jam_is_not_hidden(store, times_s):
    stock(store, journeys=hops(times_s))
    (row,) = travel_times(store, WHOLE)
    assert (row.stopped, row.p95_s) == (0, pytest.approx(np.quantile(times_s, 0.95), rel=0.02))


def test_jam_in_one_lane_is_not_hidden(store):
    stock(store, journeys=hops([40, 40, 40, 300] * 30))
    (row,) = travel_times(store, WHOLE)
    assert (row.stopped <= 2, row.p85_s) == (True, pytest.approx(300, rel=0.02))


def test_wrong_clock_is_corrected_on_a_two_way_road_and_a_one_way_road_is_unverified(store):
    one_way = corridor(3, cameras="xy", prefix="o", vehicles=200, duration_s=900)
    log.append(store, with_clock(two_way("ab", vehicles=200, duration_s=900), "b", 10) + one_way)
    match_in_two_passes(store, [], quiet=True)
    rows = {row.source + row.target: row for row in travel_times(store, WHOLE)}
    assert {pair: row.verified for pair, row in rows.items()} == {"ab": True, "ba": True, "xy": False}
    assert [rows[pair].median_s for pair in rows] == pytest.approx([38.8] * 3, abs=1.5)


def test_ignoring_an_area_matches_a_finished_run_again(tmp_path):
    run = open_store(tmp_path, create=True)
    with run.writing() as store:
        log.append(store, corridor())
        match_in_two_passes(store, [], quiet=True)
        set_markings(store, {"b": Markings(ignore=[[(0, 0), (1, 0), (1, 1), (0, 1)]])})
        store.commit()
    apply_markings(run)
    with run.reading() as store:
        assert list(medians_s(store, direct=True)) == ["a>c"]
        assert count_journeys(store) > 100


def test_route_is_slow_against_its_own_weekday_and_hour(store):
    rush_hour = [each for week in (1, 2) for each in hops([200] * 20, -week * WEEK_S)]
    stock(store, journeys=rush_hour + hops([40] * 20, 7200 - WEEK_S) + hops([200] * 20) + hops([200] * 20, 7200))
    (at_rush_hour,), (later,) = (route_states(store, EPOCH_S + at_s) for at_s in (600, 7800))
    assert (at_rush_hour.slow, at_rush_hour.usual.basis, at_rush_hour.usual.vehicles) == (False, Basis.WEEKDAY, 40)
    assert (later.slow, later.delay_s) == (True, pytest.approx(160, abs=3))
    hourly = list(usual_times(store, "a", "b", EPOCH_S, EPOCH_S + 3 * 3600))
    assert [each.basis for each in hourly] == [Basis.WEEKDAY, Basis.AROUND, Basis.WEEKDAY]


def test_long_jam_in_a_short_run_is_slow(store):
    stock(store, journeys=hops([41] * 100 + [115] * 60))
    assert [state.slow for at_s in (900, 1700) for state in route_states(store, EPOCH_S + at_s)] == [False, True]
