import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topology.linking.assignment import assign, link_probabilities


def test_two_rivals_for_one_sighting_share_its_probability_by_their_odds():
    probabilities = link_probabilities(np.array([0, 1]), np.array([2, 2]), np.log([6.0, 3.0]))
    assert probabilities == pytest.approx([0.6, 0.3])


def test_sighting_gives_way_to_one_that_has_no_other_choice():
    earlier, later = np.array([0, 1, 0]), np.array([2, 2, 3])
    chosen = assign(earlier, later, link_probabilities(earlier, later, np.array([6.0, 5.0, 5.0])))
    assert chosen.tolist() == [1, 2]


@given(st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 5)), st.floats(-50, 500), min_size=1))
def test_no_sighting_is_ever_used_twice_on_one_side(log_odds):
    earlier, later = np.array(list(log_odds)).T
    probabilities = link_probabilities(earlier, later, np.array(list(log_odds.values())))
    chosen = assign(earlier, later, probabilities)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert len(set(earlier[chosen])) == len(set(later[chosen])) == len(chosen)
