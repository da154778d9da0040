from collections import Counter
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pipeline.answers.counts import counts
from pipeline.answers.question import Question
from pipeline.answers.reader import extent
from pipeline.answers.turns import turns
from pipeline.answers.volumes import peak_hours, volumes
from pipeline.site.markings import Markings
from pipeline.store.cameras import place_camera
from pipeline.store.settings import set_setting
from pipeline.totals.catalogue import Catalogue
from pipeline.totals.markings import set_markings
from pipeline.totals.passes import Trace, passes_of
from pipeline.totals.updating import finish_totals
from tests.stock import seen, stock, watched
from tests.traffic import DOWN, EPOCH_S, UP
from workers.errors import InputError

WHOLE = Question(interval_s=None)
LINE = Markings(lines={"gate": [(0.3, 0.5), (0.7, 0.5)]})
NORTH, EAST, SOUTH, WEST, MIDDLE = (0.5, 0.05), (0.95, 0.5), (0.5, 0.95), (0.05, 0.5), (0.5, 0.5)
ARMS = Markings(
    arms={
        "north": [(0.3, 0.3), (0.7, 0.3)],
        "east": [(0.7, 0.3), (0.7, 0.7)],
        "south": [(0.7, 0.7), (0.3, 0.7)],
        "west": [(0, 0.3), (0.3, 0.3), (0.3, 0.7), (0, 0.7)],
    }
)


def by_direction(store):
    return {row.direction: row.vehicles for row in counts(store, WHOLE, by_class=False)}


def jitter(steps):
    return [(0.5, 0.5 + 0.02 * (-1) ** step) for step in range(steps)]


@pytest.mark.parametrize(
    ("path", "down", "up"),
    [
        pytest.param(DOWN, 1, 0, id="straight across"),
        pytest.param([NORTH, *jitter(60), SOUTH], 1, 0, id="a box that jitters on the line is counted once"),
        pytest.param([NORTH, *jitter(60), NORTH], 0, 0, id="one that jitters and backs away is not counted"),
        pytest.param([(0.8, 0.1), (0.8, 0.9)], 0, 0, id="the line's extension is not the line"),
        pytest.param([NORTH, MIDDLE, SOUTH], 1, 0, id="a point exactly on the line"),
        pytest.param([SOUTH, MIDDLE, NORTH], 0, 1, id="the same, the other way"),
        pytest.param([NORTH, SOUTH, NORTH], 1, 1, id="a U-turn crosses both ways"),
        pytest.param([NORTH, (0.5, 0.51)], 1, 0, id="a track that ends just over the line"),
    ],
)
def test_counting_line(store, path, down, up):
    set_markings(store, {"a": LINE})
    stock(store, [seen("a", 10, path)])
    assert by_direction(store) == {"down": down, "up": up}


def test_vehicle_counts_when_it_crosses_and_not_when_it_leaves(store):
    set_markings(store, {"a": LINE})
    stock(store, [seen("a", 1000, [NORTH, (0.5, 0.6), SOUTH], start=EPOCH_S + 800, path_s=[0, 5, 200])])
    rows = [row for row in counts(store, Question()) if row.direction == "down"]
    assert [(row.from_s - EPOCH_S, row.vehicles) for row in rows] == [(0, 1), (900, 0)]


def test_sighting_without_a_path_does_not_vanish_at_a_line(store):
    set_markings(store, {"a": LINE})
    stock(store, [seen("a", 10, None)])
    assert by_direction(store) == {"down": 0, "up": 0, "unknown": 1}


def test_slanting_road_has_two_directions(store):
    angles = np.random.default_rng(0).normal(np.pi / 8, 0.15, 200) + np.pi * (np.arange(200) % 2)
    ends = (0.5 + 0.4 * np.c_[np.cos(angles), np.sin(angles)]).tolist()
    stock(store, [seen("a", 10, [MIDDLE, end]) for end in ends])
    assert list(by_direction(store).values()) == [100, 100]


@pytest.mark.parametrize(
    ("path", "turn"),
    [
        ([NORTH, MIDDLE, EAST], ("north", "east")),
        ([WEST, EAST], ("west", "east")),
        ([SOUTH, MIDDLE, (0.55, 0.95)], ("south", "south")),
        ([SOUTH, (0.5, 0.69), (0.5, 0.71), (0.5, 0.68), (0.5, 0.72)], ("south", "unassigned")),
        ([MIDDLE, WEST], ("unassigned", "west")),
        ([NORTH, MIDDLE], ("north", "unassigned")),
        ([MIDDLE, (0.6, 0.6)], ("unassigned", "unassigned")),
        (None, ("unassigned", "unassigned")),
    ],
)
def test_turn(store, path, turn):
    set_markings(store, {"a": ARMS})
    stock(store, [seen("a", 10, path), seen("b", 10)])
    rows = list(turns(store, WHOLE))
    assert [(row.camera, row.from_arm, row.to_arm) for row in rows if row.vehicles] == [("a", *turn)]
    assert len([row for row in rows if "unassigned" not in (row.from_arm, row.to_arm)]) == 16


def test_ignored_area_drops_what_stays_in_it_and_keeps_what_passes_through(store):
    stock(store, [seen("a", 10), seen("a", 20, [(0.1, 0.2), (0.9, 0.2)])])
    set_markings(store, {"a": Markings(ignore=[[(0, 0), (1, 0), (1, 0.3), (0, 0.3)]])})
    finish_totals(store)
    assert by_direction(store) == {"down": 1}


def test_camera_that_was_down_gives_empty_cells_and_an_empty_road_zeros(store):
    beats = [watched("a", 0, 900), watched("a", 1800, 2700), watched("a", 2700, 3150)]
    stock(store, [seen("a", 10), *beats, *beats, watched("a", 100, 500), seen("b", 10)])
    cells = [(row.camera, row.vehicles, row.coverage) for row in counts(store, Question())]
    assert cells[:4] == [("a", 1, 1), ("a", None, 0), ("a", 0, 1), ("a", 0, 0.5)]
    assert cells[4:] == [("b", 1, None), *[("b", 0, None)] * 3]


@pytest.mark.parametrize(("day", "hours"), [((2026, 3, 29), 23), ((2026, 10, 25), 25)])
@pytest.mark.parametrize("interval_s", [900, 3600, 7200, 420, 86_400])
def test_change_of_summer_time_doubles_and_loses_no_interval(store, day, hours, interval_s):
    set_setting(store, "timezone", "Europe/London")
    from_s = datetime(*day, tzinfo=UTC).timestamp() - 3600 * (hours == 25)
    stock(store, [seen("a", from_s - EPOCH_S + minute * 60 + 30) for minute in range(hours * 60)])
    rows = list(volumes(store, Question(interval_s=interval_s)))
    assert [row.from_s for row in rows] + [from_s + hours * 3600] == [from_s] + [row.until_s for row in rows]
    assert all(row.vehicles == (row.until_s - row.from_s) / 60 for row in rows)
    assert interval_s > 3600 or len(rows) == -(-hours * 3600 // interval_s)


def test_peak_hour_is_the_busiest_four_quarters_that_were_watched(store):
    quarters = [1, 2, 8, 6, 6, 4, 1, 30, 1]
    sightings = [seen("a", 900 * quarter + 10) for quarter, vehicles in enumerate(quarters) for _ in range(vehicles)]
    stock(store, [*sightings, watched("a", 0, 7 * 900 + 100)])
    (peak,) = peak_hours(store, Question())
    assert (peak.from_s - EPOCH_S, peak.vehicles, peak.peak_hour_factor) == (1800, 24, 0.75)
    assert [row.in_peak_hour for row in counts(store, Question())] == [0, 0, 1, 1, 1, 1, 0, 0, 0]


def test_filters_by_time_camera_and_class(store):
    stock(
        store,
        [
            seen(camera, at_s, UP, vehicle_class=name)
            for camera in "ab"
            for at_s in (30, 90, 150)
            for name in ("car", "bus", None)
        ],
    )
    asked = Question(EPOCH_S + 60, EPOCH_S + 180, 900, ("b",), ("bus", "unknown"))
    assert [(row.camera, row.vehicle_class, row.vehicles) for row in counts(store, asked)] == [
        ("b", "bus", 2),
        ("b", "unknown", 2),
    ]
    with pytest.raises(InputError, match=r"no camera 'c'.*a, b"):
        next(counts(store, Question(cameras=("c",))))


def test_clock_that_is_years_off_adds_no_years_of_rows(store):
    stock(store, [seen("a", 10), seen("a", 20), seen("stray", -5e8)])
    assert Counter(row.camera for row in volumes(store, Question())) == {"a": 2, "stray": 2}
    assert extent(store).from_s == EPOCH_S + 10


def test_feed_that_makes_up_classes_is_still_counted(store):
    stock(store, [seen("a", 10, vehicle_class=f"class {number}") for number in range(300)])
    rows = list(counts(store, WHOLE))
    assert (len(rows), sum(row.vehicles for row in rows)) == (101, 300)


def test_heartbeat_that_ends_a_replay_leaves_its_coverage_unknown(store):
    stock(store, [seen("a", 10), watched("a", 800, 800)])
    assert [(row.vehicles, row.coverage) for row in counts(store, Question())] == [(1, None)]


def test_camera_that_was_down_from_the_start_has_no_zeros(store):
    stock(store, [seen("a", 10), watched("dark", 20, 20)])
    assert [(row.vehicles, row.coverage) for row in counts(store, Question(cameras=("dark",)))] == [(None, 0)]


@given(
    st.lists(st.tuples(*[st.sampled_from([-1, 0, 0.3, 0.5, 0.7, 2]) | st.floats(-1, 2)] * 2), min_size=2, max_size=8)
)
@example([NORTH, NORTH, SOUTH, SOUTH])
@example([NORTH, NORTH])
def test_any_path_makes_one_turn_and_crosses_a_line_each_way_once_at_most(path):
    drawn = Markings(lines=LINE.lines, arms=ARMS.arms, ignore=[[(5e-324, 0), (0, 0), (0, 5e-324)]])
    passes = passes_of([Trace("a", 0, 4, path)], {"a": drawn}, Catalogue())
    assert passes.arms.shape == (1, 2)
    assert len(set(passes.crossings.directions.tolist())) == len(passes.crossings.rows)
    assert all(0 <= at_s <= 4.001 for at_s in passes.crossings.times_s)


def test_replay_has_no_zeros_and_no_peak_hour_outside_its_sightings(store):
    stock(store, [seen("a", at_s) for at_s in range(0, 1000, 10)])
    asked = Question(EPOCH_S - 1800, EPOCH_S + 2700)
    assert [row.vehicles for row in counts(store, asked)] == [None, None, 90, 10, None]
    assert not list(peak_hours(store, asked))


def test_line_that_is_drawn_afterwards_counts_a_crossing_before_the_first_sighting_ends(store):
    stock(store, [seen("a", 1)])
    set_markings(store, {"a": LINE})
    finish_totals(store)
    assert sum(by_direction(store).values()) == 1


def test_camera_that_never_gave_a_frame_has_empty_cells(store):
    place_camera(store, "dead", None, None)
    stock(store, [watched("a", 0, 1800), seen("a", 10)])
    assert [(row.vehicles, row.coverage) for row in counts(store, Question(cameras=("dead",)))] == [(None, 0)] * 2
