from itertools import combinations

import numpy as np
import pytest

from pipeline.veri.ours import weigh_links


def test_probabilities_on_a_tree_agree_with_enumeration():
    earlier, later, odds = np.array([0, 3, 4, 5, 7]), np.array([4, 5, 6, 9, 11]), np.array([4.0, 9, 2, 0.5, 3])
    unlinked = np.random.default_rng(0).uniform(0.2, 1, (6, 2))
    total, by_link, by_state = 0, np.zeros(5), np.zeros(12)
    for states in 2 * np.arange(6) + np.array(list(np.ndindex((2,) * 6))):
        possible = np.flatnonzero(np.isin(earlier, states) & np.isin(later, states))
        for chosen in (list(some) for size in range(6) for some in combinations(possible, size)):
            if len(set(earlier[chosen])) == len(set(later[chosen])) == len(chosen):
                weight = unlinked.ravel()[states].prod() * odds[chosen].prod()
                total += weight
                by_link[chosen] += weight
                by_state[states] += weight
    links = weigh_links(earlier, later, odds, unlinked)
    assert links.probabilities == pytest.approx(by_link / total)
    assert links.directions.ravel() == pytest.approx(by_state / total)


def test_journey_joins_passes_through_a_camera_between_but_never_turns_round_there():
    links = weigh_links(np.array([0, 2, 3]), np.array([2, 4, 7]), np.array([1e4, 1e4, 1e3]), np.ones((4, 2)))
    first, _, third, turned = links.same_journey(np.arange(4))
    assert first[2] == pytest.approx(third[0])
    assert first[2] > 0.99
    assert first[3] == turned[0] == 0
