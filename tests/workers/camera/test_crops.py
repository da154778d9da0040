import numpy as np

from workers.boxes import Detections
from workers.camera.crops import Crop, place_for, qualities


def test_whole_and_unhidden_vehicle_is_the_best_crop():
    clear, cut, hidden, in_front = (
        [0.1, 0.1, 0.2, 0.2],
        [0, 0.5, 0.1, 0.6],
        [0.5, 0.5, 0.6, 0.6],
        [0.5, 0.55, 0.6, 0.65],
    )
    quality = qualities(Detections(np.array([clear, cut, hidden, in_front]), np.full(4, 0.8), np.ones((4, 1))))
    assert max(quality[1:3]) < 0.5 * min(quality[[0, 3]])


def test_new_crop_replaces_its_neighbour_in_time_or_else_the_weakest():
    kept = [Crop(None, time_s, quality, 1) for time_s, quality in ((0, 0.5), (1, 0.2), (2, 0.4))]
    assert [place_for(kept, 2.2, 0.9), place_for(kept, 2.2, 0.3), place_for(kept, 4, 0.3)] == [2, None, 1]
    assert place_for(kept[:2], 4, 0.01) == 2
