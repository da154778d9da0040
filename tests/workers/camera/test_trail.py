import numpy as np

from workers.camera.trail import simplified


def test_simplified_trail_keeps_when_the_vehicle_stopped_and_started():
    times_s = np.arange(21.0)
    left = np.interp(times_s, [0, 5, 15, 20], [0, 0.4, 0.4, 0.8])
    trail = np.c_[times_s, left, 0 * left, left + 0.1, 0 * left + 0.1]
    assert simplified(trail, 0.05, 32)[:, 0].tolist() == [0, 5, 15, 20]
