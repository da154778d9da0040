from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from pipeline.kafka.messages import Owner
from pipeline.live.ownership import LEASE_S, MAX_TURNS, Ownership
from topology.sighting import Heartbeat, Sighting

OLD, NEW = Owner("a", 3), Owner("b", 4)


def sighting(start, end):
    return Sighting(v=1, id=f"{start}-{end}", camera="gate", start=start, end=end)


def span_of(record):
    return (record.start, record.end) if isinstance(record, Sighting) else (record.watched_from, record.watched_until)


def test_spool_of_a_cut_off_worker_counts_only_until_its_successor_began():
    ownership = Ownership()
    ownership.admit(Heartbeat("gate", 0, 10), OLD)
    ownership.admit(Heartbeat("gate", 25, 35), NEW)
    assert ownership.admit(sighting(12, 16), OLD)
    assert not ownership.admit(sighting(22, 26), OLD)
    assert ownership.admit(Heartbeat("gate", 20, 30), OLD) == [Heartbeat("gate", 20, 25)]
    assert not ownership.admit(sighting(40, 44), OLD)
    assert ownership.admit(sighting(40, 44), NEW)


def test_successor_does_not_count_a_vehicle_that_the_old_owner_got_in_first():
    ownership = Ownership()
    ownership.admit(sighting(10, 14), OLD)
    assert not ownership.admit(sighting(12, 14.2), NEW)
    assert ownership.admit(sighting(15, 19), NEW)


def test_short_turn_of_a_worker_that_was_cut_off_at_once_is_not_swallowed():
    ownership = Ownership()
    ownership.admit(Heartbeat("gate", 0, 10), Owner("b", 2))
    ownership.admit(Heartbeat("gate", 25, 35), NEW)
    assert ownership.admit(sighting(12, 16), OLD)


def test_group_that_counts_from_one_again_is_not_locked_out():
    ownership = Ownership()
    ownership.admit(Heartbeat("gate", 0, 10), Owner("a", 90))
    assert ownership.admit(sighting(11 + LEASE_S, 15 + LEASE_S), Owner("b", 1))


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.integers(1, 5), st.integers(0, 3000), st.integers(1, 60), st.booleans()),
        max_size=80,
    )
)
def test_no_moment_is_ever_given_to_two_workers(offers):
    ownership, taken = Ownership(), []
    for worker, generation, from_s, length_s, is_heartbeat in offers:
        record = Heartbeat("gate", from_s, from_s + length_s) if is_heartbeat else sighting(from_s, from_s + length_s)
        taken += [(worker, *span_of(each)) for each in ownership.admit(record, Owner(worker, generation))]
        assert len(ownership.cameras["gate"]) <= MAX_TURNS
    for one, other in combinations(taken, 2):
        assert one[0] == other[0] or one[2] <= other[1] or other[2] <= one[1]
