import msgspec
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.traffic import EPOCH_S, corridor, in_order, vehicle_of
from topology.graph import Hint
from topology.linker import DELAY_S
from topology.sighting import Heartbeat
from topology.travel_time import MAX_TRAVEL_S, quantile_s
from workers.matcher import TICK_S, Matcher
from workers.snapshots import restore, snapshot


def two_passes(sightings, hints=()):
    learner = Matcher(list(hints), links=False, ordered=True)
    assert learner.consume(sightings) + learner.finish() == []
    matcher = learner.second_pass()
    return matcher.consume(sightings) + matcher.finish()


def right(links):
    return sum(vehicle_of(link.previous) == vehicle_of(link.sighting) for link in links)


def test_corridor_is_linked_with_no_labels_and_no_camera_is_skipped():
    links = two_passes(corridor())
    assert right(links) >= 0.97 * max(240, len(links))
    assert {(link.previous[-1], link.sighting[-1]) for link in links} == {("a", "b"), ("b", "c")}


def test_learned_routes_have_the_true_travel_time():
    matcher = Matcher(links=False, ordered=True)
    matcher.consume(corridor(hop_s=100))
    matcher.finish()
    (space,) = matcher.spaces.values()
    assert [round(quantile_s(route.travel_counts, 0.5), -1) for route in space.learner.graph.routes] == [100, 100]


def test_two_cameras_and_five_minutes_of_light_traffic_are_enough():
    assert right(two_passes(corridor(vehicles=15, cameras="ab", duration_s=300))) >= 13


def test_unrelated_cameras_give_no_links():
    for seed in range(5):
        assert two_passes(in_order(corridor(seed, cameras="a") + corridor(seed + 9, cameras="b", prefix="other"))) == []


def test_hint_finds_a_route_that_too_few_vehicles_show():
    sightings = corridor(vehicles=8, cameras="ab", duration_s=200)
    assert two_passes(sightings) == []
    assert right(two_passes(sightings, [Hint("a", "b", 20, 60)])) >= 7


def test_embeddings_of_different_models_are_never_compared():
    assert two_passes([msgspec.structs.replace(each, model=each.camera) for each in corridor()]) == []


def test_sighting_without_an_embedding_is_not_linked():
    sightings = [msgspec.structs.replace(each, embedding=None) if each.id == "3@b" else each for each in corridor()]
    assert "3@b" not in {name for link in two_passes(sightings) for name in (link.previous, link.sighting)}


def test_heartbeats_release_links_on_an_empty_road():
    sightings, matcher = corridor(), Matcher()
    early = matcher.consume(sightings)
    late = matcher.consume(Heartbeat(camera, EPOCH_S, sightings[-1].end + DELAY_S + TICK_S) for camera in "abc")
    assert late
    assert matcher.finish() == []
    assert right(early + late) > 200


def test_first_sighting_from_a_clock_years_ahead_holds_nothing_up():
    sightings = corridor()
    stray = msgspec.structs.replace(sightings[0], id="stray", camera="z", end=EPOCH_S + 3e8)
    assert right(Matcher().consume([stray, *sightings])) > 150


def test_backlog_that_is_too_late_to_link_is_not_held():
    matcher = Matcher()
    matcher.consume([Heartbeat("z", EPOCH_S, EPOCH_S + 7200), *corridor()])
    assert not matcher.waiting


def test_window_forgets_what_is_too_old_to_link():
    matcher = Matcher()
    matcher.consume(corridor(vehicles=400, duration_s=8000))
    (space,) = matcher.spaces.values()
    assert np.ptp(space.linker.window.ends_s) <= MAX_TRAVEL_S + DELAY_S
    assert space.linker.followed | space.linker.journeys.keys() <= set(space.linker.window.ids)


@settings(max_examples=12)
@given(st.integers(0, 100), st.integers(0, 180), st.floats(0, 200))
def test_restart_from_a_snapshot_gives_the_same_chains_however_late_sightings_come(seed, cut, lateness_s):
    rng = np.random.default_rng(seed)
    sightings = sorted(corridor(seed, 60, noise=1.0), key=lambda each: each.end + rng.uniform(0, lateness_s))
    unbroken, first = Matcher(), Matcher()
    expected = unbroken.consume(sightings) + unbroken.finish()
    links = first.consume(sightings[:cut])
    second = restore(snapshot(first), Matcher)
    assert links + second.consume(sightings[cut:]) + second.finish() == expected

    ends_s, journeys = {each.id: each.end for each in sightings}, {link.sighting: link.journey for link in expected}
    assert len({link.previous for link in expected}) == len(journeys) == len(expected)
    assert all(ends_s[link.previous] < ends_s[link.sighting] for link in expected)
    assert all(link.journey == journeys.get(link.previous, link.previous) for link in expected)
