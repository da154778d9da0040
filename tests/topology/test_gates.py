from topology.gates import Gates
from topology.sighting import Sighting


def passing(camera="a", **fields):
    return Sighting(v=1, id="x", camera=camera, start=0, end=1, **fields)


def test_one_diagonal_flow_is_one_gate_and_the_opposite_flow_another():
    gates = Gates()
    flatter, steeper, back = ([(0, 0), (0.9, 0.8)], [(0, 0), (0.8, 0.9)], [(0.9, 0.9), (0, 0)])
    assert gates.used_by(passing(path=flatter)) == gates.used_by(passing(path=steeper))
    assert set(gates.used_by(passing(path=back))).isdisjoint(gates.used_by(passing(path=flatter)))


def test_turning_vehicle_shares_its_entry_but_not_its_exit():
    gates = Gates()
    straight = gates.used_by(passing(path=[(0.5, 0), (0.5, 1)]))
    turning = gates.used_by(passing(path=[(0.5, 0), (0.5, 0.5), (1, 0.5)]))
    assert turning[0] == straight[0]
    assert turning[1] != straight[1]


def test_front_view_with_no_path_uses_the_gate_of_traffic_that_comes_down_the_picture():
    gates = Gates()
    assert gates.used_by(passing(path=[(0.5, 0), (0.5, 1)])) == gates.used_by(passing(pose=(0.9, 0.02, 0.04, 0.04)))
