import numpy as np

from topology.linking.paths import NO_HOP, likeliest_paths


def test_path_goes_by_the_likeliest_whole_chain_and_stops_where_the_journey_begins():
    """Row 3's best single hop is from 2, but nothing sure leads to 2."""
    far, near = np.array([0, 1, 2, 4, 5]), np.array([1, 3, 3, 2, 2])
    trails = likeliest_paths(np.array([3, 0]), far, near, np.array([0.99, 0.45, 0.55, 0.5, 0.5]), 6)
    assert trails.hops.tolist() == [[1, 0, NO_HOP, NO_HOP], [NO_HOP] * 4]
    assert trails.rows[0, :2].tolist() == [1, 0]
