import numpy as np
import pytest

from pipeline.simulator.film import Film, Town
from pipeline.simulator.streets import Lane, Streets
from pipeline.simulator.traffic import drive
from pipeline.simulator.viewpoint import Light, Viewpoint

STREETS = Streets(2, 1)


@pytest.fixture(scope="module")
def trips():
    return drive(STREETS, np.random.default_rng(0), 120, 600)


def test_vehicles_never_drive_through_each_other(trips):
    for time_s in range(120):
        places = np.array(
            [trip.place_at(time_s)[:2] for trip in trips if trip.times_s[0] <= time_s <= trip.times_s[-1]]
        )
        assert np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(len(places), 1)].min() > 2


def test_vehicles_queue_at_red_and_cross_only_on_or_just_after_green(trips):
    lane, waited = Lane(0, 0, 0, 0), 0
    for trip in (trip for trip in trips if trip.places[0, 0] < -50 and trip.places[-1, 0] > -5):
        noses = trip.places[:, 0] + trip.vehicle.body.length / 2
        crossed_s = trip.times_s[np.argmax(noses > 1 - STREETS.clearance_m)]
        assert STREETS.is_green(lane, crossed_s) or STREETS.is_green(lane, crossed_s - 4)
        waited += bool((np.diff(noses[noses < 0]) < 0.01).any())
    assert waited > 5


def test_box_of_a_lone_vehicle_is_exactly_what_it_covers():
    town = Town.build(STREETS, 1, 60, 100, parked_share=0)
    no_shadows = Light(to_sun=(0, 0, 1))
    film = Film(town, Viewpoint((50, 0, 14), (42, 0, 0), 60), no_shadows, (640, 360))
    frames = [film.frame(time_s / 2) for time_s in range(120)]
    empty = next(picture for picture, appearances in frames if not appearances)
    lone = [(picture, seen[0]) for picture, seen in frames if len(seen) == 1 and seen[0].visible_share > 0.85]
    assert lone
    for picture, appearance in lone:
        rows, columns = np.nonzero((picture != empty).any(2))
        assert appearance.box == pytest.approx((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1), abs=8)


def test_one_seed_gives_one_film():
    viewpoint = Viewpoint((50, 0, 9), (30, 0, 0), 60)
    first, second = (Film(Town.build(STREETS, 4, 10, 600), viewpoint, Light(), (320, 180)) for _ in range(2))
    first.frame(2)
    assert (first.frame(5)[0] == second.frame(5)[0]).all()
