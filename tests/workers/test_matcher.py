from collections import Counter

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.simulator.city import City, drive
from pipeline.simulator.sensing import Sensing, sense
from tests.traffic import EPOCH_S, UP, corridor, in_changing_light, in_order, shifted, two_way, vehicle_of, with_clock
from topology.hints import KnownRoute, Place
from topology.learning import neighbours
from topology.learning.network import network_of
from topology.linker import LESSON_PER_CAMERA
from topology.parts import Part
from topology.sighting import Heartbeat
from workers.matcher import FIRST_PASS, LIVE, Matcher
from workers.snapshots import restore, snapshot


def matched(matcher, records):
    return matcher.consume(records) + matcher.finish()


def learned(sightings, hints=(), without=()):
    matcher = Matcher(list(hints), FIRST_PASS, list(without))
    matched(matcher, sightings)
    return matcher


def two_passes(sightings, hints=(), without=()):
    return matched(learned(sightings, hints, without).second_pass(), sightings)


def right(links):
    return sum(vehicle_of(link.previous) == vehicle_of(link.sighting) for link in links)


def hops(links):
    """The right links, by their two cameras."""
    return Counter(link.previous.partition("@")[2] + link.sighting.partition("@")[2] for link in links if right([link]))


def routes(matcher):
    return {source + target: route for source, target, route in network_of(matcher.graph()).edges(data=True)}


def test_corridor_is_linked_with_no_labels_and_no_camera_is_skipped():
    links = two_passes(corridor())
    assert right(links) >= 0.97 * max(240, len(links))
    assert hops(links).keys() == {"ab", "bc"}


def test_learned_routes_have_the_true_travel_time_and_journeys_begin_and_end_at_the_ends():
    matcher = learned(corridor(hop_s=100, duration_s=1500))
    assert {name: round(route["median_s"], -1) for name, route in routes(matcher).items()} == {"ab": 100, "bc": 100}
    cameras = network_of(matcher.graph()).nodes
    assert [round(cameras[name][end]) for name in "abc" for end in ("begin_share", "end_share")] == [1, 0, 0, 0, 0, 1]


def test_fork_has_its_turning_shares_and_a_signal_its_two_peaks():
    green, red = (corridor(seed, 150, "ab", 1500, hop_s, prefix=f"{seed}-") for seed, hop_s in ((1, 20), (2, 90)))
    found = routes(learned(in_order(green + red + corridor(3, 100, "ac", 1500))))
    assert (found["ab"]["share"], found["ac"]["share"]) == pytest.approx((0.75, 0.25), abs=0.06)
    assert found["ab"]["peaks_s"] == pytest.approx([20, 88], rel=0.12)


@pytest.mark.parametrize("seed", range(4))
def test_two_cameras_and_five_minutes_of_light_traffic_are_enough(seed):
    sightings = corridor(seed, vehicles=15, cameras="ab", duration_s=300)
    assert right(two_passes(sightings)) >= 13
    assert right(matched(Matcher(), sightings)) >= 13


def test_one_vehicle_in_three_minutes_is_learned_from_in_the_end():
    assert right(two_passes(corridor(vehicles=40, cameras="ab", duration_s=7200))) >= 37


@pytest.mark.parametrize("vehicles", [20, 120, 1500])
def test_unrelated_cameras_give_no_links(vehicles):
    for seed in range(3):
        one, other = (
            corridor(seed + 9 * at, vehicles, name, 2 * vehicles, prefix=name) for at, name in enumerate("ab")
        )
        assert two_passes(in_order(one + other)) == []


@pytest.mark.parametrize("lasting_s", [60, 600])
@pytest.mark.parametrize(("duration_s", "watched_s"), [(1200, 300), (3 * 3600, 10)], ids=["whole", "short clips"])
def test_changing_light_makes_no_route(lasting_s, duration_s, watched_s):
    traffic = [each for seed in (0, 1) for each in corridor(seed, duration_s // 2, "ab"[seed], duration_s, prefix=seed)]
    watched = in_order(each for each in traffic if each.end % 300 < watched_s)
    assert two_passes(in_changing_light(watched, lasting_s, 1.0)) == []


def test_changing_light_hides_no_route():
    links = two_passes(in_changing_light(corridor(vehicles=200, cameras="ab"), 120, 1.0))
    assert right(links) == len(links) >= 195


def test_known_link_finds_a_route_that_too_few_vehicles_show():
    sightings = corridor(vehicles=7, cameras="ab", duration_s=200)
    assert two_passes(sightings) == []
    assert right(two_passes(sightings, [KnownRoute("a", "b", 20, 60)])) >= 6


def test_location_and_bearing_help_only_where_traffic_heads_for_the_other_camera():
    sightings, south = corridor(vehicles=8, cameras="ab", duration_s=200), Place("b", 51.497, 0)
    assert two_passes(sightings, [Place("a", 51.5, 0, bearing=180), south]) == []
    assert right(two_passes(sightings, [Place("a", 51.5, 0, bearing=0), south])) >= 7


def test_embeddings_of_different_models_are_never_compared():
    assert two_passes([msgspec.structs.replace(each, model=each.camera) for each in corridor()]) == []


@pytest.mark.parametrize("embedding", [b"\0\0", b"\0\x3c", b"\0\x3c" * 64, b"\xff\x7b" * 700])
def test_embeddings_that_are_all_the_same_give_no_links(embedding):
    assert two_passes([msgspec.structs.replace(each, embedding=embedding) for each in corridor()]) == []


def test_long_embeddings_work():
    sightings = [msgspec.structs.replace(each, embedding=each.embedding * 32) for each in corridor(vehicles=40)]
    assert right(two_passes(sightings)) >= 76


def test_camera_that_never_saw_the_vehicle_is_bridged_by_the_chain():
    missed = {"5@b", "5@c", *(f"{vehicle}@{'bc'[vehicle % 2]}" for vehicle in range(10, 30))}
    sightings = [each for each in corridor(cameras="abcd") if each.id not in missed]
    assert hops(two_passes(sightings)) == pytest.approx(
        {"ab": 109, "bc": 99, "cd": 109, "ac": 10, "bd": 10, "ad": 1}, 0.1
    )
    assert "ad" not in hops(two_passes(sightings, without=[Part.CHAIN]))


def test_lost_camera_is_bridged_and_shown_as_silent():
    sightings = [
        each for each in corridor(vehicles=500, duration_s=2500) if each.camera != "b" or each.end < EPOCH_S + 1500
    ]
    matcher = Matcher()
    assert hops(matched(matcher, sightings))["ac"] > 170
    assert dict(network_of(matcher.graph()).nodes(data="silent")) == {"a": False, "b": True, "c": False}


def test_camera_that_is_added_in_the_middle_of_a_route_is_taken_in():
    sightings = [
        each for each in corridor(vehicles=900, duration_s=4500) if each.camera != "b" or each.end > EPOCH_S + 2500
    ]
    links = matched(Matcher(), sightings)
    late = hops(links[-300:])
    assert min(late["ab"], late["bc"]) > 135


def test_camera_that_is_moved_is_learned_again():
    after = corridor(1, 400, "ab", 2000, hop_s=200, prefix="new", from_s=2500)
    turned = [msgspec.structs.replace(each, path=UP) if each.camera == "b" else each for each in after]
    links = matched(Matcher(), in_order(corridor(0, 500, "ab", 2500) + turned))
    assert right([link for link in links if link.sighting.startswith("new")]) > 300


def test_sudden_jam_is_followed():
    usual = corridor(0, 600, "ab", 2400, hop_s=16, noise=1.1)
    jam = corridor(1, 75, "ab", 300, hop_s=104, noise=1.1, prefix="jam", from_s=2400)
    matcher = Matcher()
    links = matched(matcher, in_order(usual + jam))
    assert right([link for link in links if link.sighting.startswith("jam")]) > 55
    assert routes(matcher)["ab"]["median_s"] < 20 < 90 < routes(matcher)["ab"]["recent_s"]


def test_vehicle_that_returns_to_a_camera_keeps_its_journey():
    assert hops(two_passes(corridor(cameras="aa", hop_s=120)))["aa'"] > 112


def test_cameras_that_see_a_vehicle_at_once_in_either_order_share_its_journey():
    rng = np.random.default_rng(0)
    jittered = [
        msgspec.structs.replace(each, end=each.end + rng.uniform(0, 2)) for each in corridor(cameras="ab", hop_s=0)
    ]
    links = two_passes(in_order(jittered))
    assert 112 < right(links) <= len(links) <= 120


@pytest.mark.parametrize("ahead_s", [10, -25])
def test_wrong_clock_on_a_two_way_road_is_shown_and_changes_no_journey_or_verified_time(ahead_s):
    sightings = two_way(vehicles=200, duration_s=900)
    wrong = with_clock(sightings, "b", ahead_s)
    journeys = [{(link.previous, link.sighting) for link in two_passes(each)} for each in (sightings, wrong)]
    assert len(journeys[0] ^ journeys[1]) < 10
    matcher = learned(wrong)
    clocks = dict(network_of(matcher.graph()).nodes(data="clock_ahead_s"))
    assert clocks == pytest.approx({"a": 0, "b": ahead_s, "c": 0}, abs=1)
    assert [(route["verified"], round(route["median_s"] / 39, 1)) for route in routes(matcher).values()] == [
        (True, 1)
    ] * 4


@pytest.mark.parametrize(("then_s", "now_s"), [(0, 10), (10, 0)])
def test_clock_that_moved_since_the_starting_graph_is_witnessed_by_this_run_alone(then_s, now_s):
    sightings = two_way(vehicles=200, duration_s=900)
    matcher = Matcher(pace=FIRST_PASS).start_from(learned(with_clock(sightings, "b", then_s)).graph())
    matched(matcher, with_clock(sightings, "b", now_s))
    matched(matcher := matcher.second_pass(), with_clock(sightings, "b", now_s))
    assert network_of(matcher.graph()).nodes["b"]["clock_ahead_s"] == pytest.approx(now_s, abs=1)
    assert [route["median_s"] for route in routes(matcher).values() if route["verified"]] == pytest.approx(
        [39] * 4, abs=1
    )


def test_cameras_without_headings_get_no_offsets_and_no_times_below_zero():
    sightings = [msgspec.structs.replace(each, path=None) for each in two_way(vehicles=200, duration_s=900, hop_s=15)]
    matcher = learned(sightings)
    assert set(dict(network_of(matcher.graph()).nodes(data="clock_ahead_s")).values()) == {0}
    assert routes(matcher).keys() == {"ab", "bc", "cb", "ba"}
    assert all(route["p10_s"] > 10 and route["exit"] == "unknown" for route in routes(matcher).values())


def test_wrong_clock_on_a_one_way_road_is_matched_and_left_unverified():
    matcher = learned(with_clock(corridor(), "b", 10))
    assert {name: route["verified"] for name, route in routes(matcher).items()} == {"ab": False, "bc": False}


def test_site_too_large_to_compare_all_cameras_finds_its_routes_by_sketches(monkeypatch):
    monkeypatch.setattr(neighbours, "NEIGHBOURS", 4)
    monkeypatch.setattr(neighbours, "BY_SKETCH", 2)
    roads = [corridor(seed, 60, (f"a{seed}", f"b{seed}"), 400, prefix=f"{seed}-") for seed in range(20)]
    assert routes(learned(in_order(each for road in roads for each in road))).keys() == {f"a{n}b{n}" for n in range(20)}


def test_simulated_city_keeps_its_accuracy_and_its_confidence_is_honest():
    sensed = sense(drive(City(seed=5, blocks=6, cameras=14, minutes=25)), Sensing(seed=5))
    vehicles = {each.id: vehicle for each, vehicle in zip(sensed.sightings, sensed.vehicles, strict=True)}
    links = two_passes(sensed.sightings)
    are_right = np.array([vehicles[link.previous] == vehicles[link.sighting] for link in links])
    confidence = np.array([link.confidence for link in links])
    assert are_right.mean() > 0.92
    assert are_right.sum() > 0.85 * (len(vehicles) - len(set(vehicles.values())))
    assert are_right[abs(confidence - 0.9) < 0.05].mean() == pytest.approx(0.9, abs=0.07)


def test_sighting_without_an_embedding_is_not_linked():
    sightings = [msgspec.structs.replace(each, embedding=None) if each.id == "3@b" else each for each in corridor()]
    assert "3@b" not in {name for link in two_passes(sightings) for name in (link.previous, link.sighting)}


def test_heartbeats_release_links_on_an_empty_road():
    sightings, matcher = corridor(), Matcher()
    early = matcher.consume(sightings)
    late = matcher.consume(
        Heartbeat(camera, EPOCH_S, sightings[-1].end + LIVE.delay_s + LIVE.tick_s) for camera in "abc"
    )
    assert late
    assert matcher.finish() == []
    assert right(early + late) > 200


def test_records_that_come_again_change_nothing():
    sightings = corridor()
    assert matched(Matcher(), [*sightings[:250], *sightings[150:]]) == matched(Matcher(), sightings)


def test_camera_with_a_clock_years_ahead_holds_nothing_up_and_fills_no_memory():
    sightings = corridor(vehicles=300, duration_s=3000)
    strays = [msgspec.structs.replace(shifted(each, 3e8), id=f"z{each.id}", camera="z") for each in sightings]
    matcher = Matcher()
    assert right(matcher.consume(each for pair in zip(strays, sightings, strict=True) for each in pair)) > 520
    assert len(matcher.waiting) < 400


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("ahead_s", [300, 3600, -3600])
def test_camera_whose_clock_is_out_by_under_a_day_costs_the_others_no_links(ahead_s, first):
    sightings = corridor(cameras="zab" if first else "abz")
    log = [shifted(each, ahead_s) if each.camera == "z" else each for each in sightings]
    assert hops(matched(Matcher(), log))["ab"] > 115


@pytest.mark.parametrize("place", [0, 1, 100])
@pytest.mark.parametrize("ahead_s", [3600, -3600])
def test_one_record_with_a_wrong_time_holds_up_no_links_between_two_cameras(ahead_s, place):
    log, matcher = corridor(cameras="ab", duration_s=1200), Matcher()
    log[place] = shifted(log[place], ahead_s)
    assert right(matcher.consume(log)) > 100
    assert matcher.late <= 1


def test_backlog_that_is_too_late_to_link_is_counted_and_not_held():
    matcher = Matcher()
    matcher.consume([*(Heartbeat(camera, EPOCH_S, EPOCH_S + 7200) for camera in "yz"), *corridor(cameras="a")])
    assert (matcher.late, matcher.waiting) == (120, {})


def test_window_forgets_what_is_too_old_to_link_or_learn_from():
    matcher = Matcher(pace=FIRST_PASS)
    matcher.consume(corridor(vehicles=1000, duration_s=9000))
    (linker,) = matcher.spaces.values()
    assert len(linker.window) == len(linker.ids) < 1.2 * 3 * LESSON_PER_CAMERA


@settings(max_examples=12)
@given(st.integers(0, 100), st.integers(0, 180), st.floats(0, 200), st.floats(-50, 50))
def test_restart_from_a_snapshot_gives_the_same_chains_however_late_sightings_come(seed, cut, lateness_s, ahead_s):
    rng = np.random.default_rng(seed)
    sightings = with_clock(corridor(seed, 60, noise=1.0), "b", ahead_s)
    sightings.sort(key=lambda each: each.end + rng.uniform(0, lateness_s))
    expected, first = matched(Matcher(), sightings), Matcher()
    assert first.consume(sightings[:cut]) + matched(restore(snapshot(first), Matcher), sightings[cut:]) == expected

    places = {link.sighting: (link.journey, link.step) for link in expected}
    assert len({link.previous for link in expected}) == len(places) == len(expected)
    assert all((link.journey, link.step - 1) == places.get(link.previous, (link.previous, 0)) for link in expected)


@pytest.fixture(scope="module")
def corridor_graph():
    return learned(corridor()).graph()


@pytest.mark.filterwarnings("error")
@given(
    st.booleans(),
    st.lists(
        st.tuples(st.sampled_from("abcd"), st.floats(0, 300) | st.floats(0, 1e10), st.integers(0, 3), st.booleans()),
        max_size=40,
    ),
)
def test_any_log_gives_whole_journeys_and_a_graph(corridor_graph, warm, records):
    models, matcher = corridor(vehicles=4, cameras="a"), Matcher().start_from(corridor_graph if warm else {})
    sightings = [
        msgspec.structs.replace(
            models[vehicle],
            id=str(at),
            camera=camera,
            start=max(end_s - 300, 0),
            end=end_s,
            path=None if still else UP[::-1],
        )
        for at, (camera, end_s, vehicle, still) in enumerate(records)
    ]
    links = matched(matcher, sightings)
    places = {link.sighting: (link.journey, link.step) for link in links}
    assert all((link.journey, link.step - 1) == places.get(link.previous, (link.previous, 0)) for link in links)
    assert set(network_of(matcher.graph())) <= set("abcd")
