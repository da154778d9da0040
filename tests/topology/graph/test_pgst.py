import numpy as np
import pytest
from scipy import stats

from topology.graph import pgst

SEEN_S, GAPS_S = np.array([10.0, 12, 15, 40, 44]), np.array([5.0, 14, 300])


def test_normal_and_log_normal_agree_with_scipy():
    assert pgst.normal(SEEN_S, GAPS_S) == pytest.approx(stats.norm(*stats.norm.fit(SEEN_S)).logpdf(GAPS_S))
    fitted = stats.lognorm(*stats.lognorm.fit(SEEN_S, floc=0))
    assert pgst.log_normal(SEEN_S, GAPS_S) == pytest.approx(fitted.logpdf(GAPS_S))


def test_histogram_is_a_density_that_keeps_two_peaks():
    density = np.exp(pgst.histogram(SEEN_S, np.arange(200.0)))
    assert density.sum() == pytest.approx(1)
    assert density[28] < min(density[12], density[42]) / 10


@pytest.mark.parametrize("model", [pgst.normal, pgst.log_normal, pgst.histogram])
def test_one_vehicle_seen_by_overlapping_cameras_gives_finite_densities(model):
    assert np.isfinite(model(np.zeros(1), np.array([0.0, 1e7]))).all()


def test_directions_must_agree_with_each_other_and_with_the_order_of_the_cameras():
    first, second, travel = np.array([(1, 1, 5), (-1, -1, -5), (1, 1, -5), (1, -1, 5)]).T
    assert pgst.direction_probability(first, second, travel, np.full(4, 0.9)) == pytest.approx([0.9, 0.9, 0.1, 0.1])
