from topology.graph.gates import Gates
from topology.sighting import Sighting


def used(gates, **fields):
    entries, exits, _ = gates.used_by([Sighting(v=1, id="x", camera="a", start=0, end=1, **fields)])
    return entries[0], exits[0]


def test_one_diagonal_flow_is_one_gate_and_the_opposite_flow_another():
    gates = Gates()
    flatter, steeper, back = ([(0, 0), (0.9, 0.8)], [(0, 0), (0.8, 0.9)], [(0.9, 0.9), (0, 0)])
    assert used(gates, path=flatter) == used(gates, path=steeper)
    assert set(used(gates, path=back)).isdisjoint(used(gates, path=flatter))


def test_turning_vehicle_shares_its_entry_but_not_its_exit():
    gates = Gates()
    straight = used(gates, path=[(0.5, 0), (0.5, 1)])
    turning = used(gates, path=[(0.5, 0), (0.5, 0.5), (1, 0.5)])
    assert turning[0] == straight[0]
    assert turning[1] != straight[1]


def test_front_view_with_no_path_uses_the_gate_of_traffic_that_comes_down_the_picture():
    gates = Gates()
    assert used(gates, path=[(0.5, 0), (0.5, 1)]) == used(gates, pose=(0.9, 0.02, 0.04, 0.04))
