import numpy as np

from pipeline.simulator.film import Film, Town
from pipeline.simulator.streets import Streets
from pipeline.simulator.viewpoint import Light, Viewpoint
from pipeline.simulator.weather import HEAD_LAMP, TAIL_LAMP, WEATHERS


def test_night_is_dark_but_for_white_lamps_that_come_and_red_ones_that_go():
    film = Film(Town.build(Streets(2, 1), 4, 30, 600), Viewpoint((70, 0, 8), (40, 0, 0), 50), Light(), (640, 360))
    picture, shown = film.frame(25)
    lamps = film.vehicle_lamps(25, shown)
    night = WEATHERS["night"].over(picture, film.nearness, lamps, np.random.default_rng(0))
    assert night.mean() < 0.4 * picture.mean()
    heads, tails = ([lamp.x for lamp in lamps if lamp.colour == colour] for colour in (HEAD_LAMP, TAIL_LAMP))
    assert np.median(heads) < 320 < np.median(tails)
    nearest = max((lamp for lamp in lamps if 0 <= lamp.x < 640 and 0 <= lamp.y < 360), key=lambda lamp: lamp.radius)
    assert night[int(nearest.y), int(nearest.x), 2] > 180


def test_fog_leaves_a_twentieth_of_the_contrast_at_its_visibility():
    fog, stripes = WEATHERS["fog"], np.zeros((20, 40, 3), np.uint8)
    stripes[:, 20:] = 250

    def contrast(depth_m):
        return np.ptp(
            fog.over(stripes, np.full((20, 40), 1 / depth_m, np.float32), [], np.random.default_rng(0))[..., 0]
        )

    assert 0.04 < contrast(fog.visibility_m) / contrast(0.01) < 0.06
