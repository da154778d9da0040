from hypothesis import given
from hypothesis import strategies as st

from pipeline.kafka.group import deal


def test_standby_takes_nothing_from_the_active_matcher():
    assert deal({0: 1}, {"a-standby": [], "z-active": [0]}) == {"a-standby": [], "z-active": [0]}


def test_cameras_are_shared_evenly_however_few_partitions_have_any():
    weights = dict.fromkeys(range(64), 0) | dict.fromkeys(range(0, 12, 2), 1)
    hands = deal(weights, {"a": range(64), "b": [], "c": []})
    assert [sum(weights[each] for each in hand) for hand in hands.values()] == [2, 2, 2]
    assert sorted(map(len, hands.values())) == [21, 21, 22]


@given(
    st.lists(st.integers(0, 5), min_size=1, max_size=30), st.lists(st.sets(st.integers(0, 35)), min_size=1, max_size=5)
)
def test_every_partition_is_dealt_once_and_dealing_again_moves_none(weights, held):
    weights = dict(enumerate(weights))
    hands = deal(weights, {f"member {number}": hand for number, hand in enumerate(held)})
    assert sorted(each for hand in hands.values() for each in hand) == list(weights)
    loads = [sum(weights[each] for each in hand) for hand in hands.values()]
    assert max(loads) - min(loads) <= max(weights.values())
    assert {member: set(hand) for member, hand in deal(weights, hands).items()} == {
        member: set(hand) for member, hand in hands.items()
    }
