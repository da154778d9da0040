"""A whole district's traffic with no pictures: who passes which camera when. The matcher is tuned and trained on it."""

import heapq
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np

HEADWAY_S = 2.0
CROSSING_M = 25.0
"""The length of road that a camera sees."""
STOPPING_SHARE = 0.004
"""At each place, so many vehicles pull over for a while."""


@dataclass(frozen=True, slots=True)
class City:
    seed: int = 0
    blocks: int = 7
    """Junctions along each side."""
    cameras: int = 30
    minutes: float = 60.0
    trips_per_hour: float = 9000.0
    block_m: float = 260.0
    one_way_share: float = 0.3
    signal_share: float = 0.6
    incidents: int = 0
    """So many busy streets take six times as long, from half time for a quarter of the whole."""


class Passage(NamedTuple):
    vehicle: int
    is_bus: bool
    camera: int
    start_s: float
    end_s: float
    heading_in: complex
    heading_out: complex
    """Unit vectors, as east + north * 1j."""


def drive(city: City) -> list[Passage]:
    """Each street is a first-in-first-out queue, which its signal empties in platoons. In the order of `end_s`."""
    rng = np.random.default_rng([city.seed, 0])
    streets = _streets(city, rng)
    trips, buses = _trips(city, streets, rng)
    for _, places in trips:
        for ends in pairwise(places):
            streets.edges[ends]["trips"] += 1
    traffic = np.array([streets.in_degree(place, "trips") for place in streets], float) ** 1.5
    watched = rng.choice(len(streets), min(city.cameras, int((traffic > 0).sum())), False, traffic / traffic.sum())
    cameras = {place: number for number, place in enumerate(watched.tolist())}
    busiest = sorted(streets.edges, key=lambda ends: -streets.edges[ends]["trips"])[:25]
    jammed = {busiest[at] for at in rng.choice(len(busiest), city.incidents, False)}
    duration_s, paces = city.minutes * 60, np.exp(rng.normal(0, 0.08, len(trips))).tolist()

    passages, free_at_s = [], dict.fromkeys(streets.edges, -np.inf)
    events = [(time_s, vehicle, 1) for vehicle, (time_s, _) in enumerate(trips)]
    heapq.heapify(events)
    while events and events[0][0] < duration_s:
        reached_s, vehicle, step = heapq.heappop(events)
        before, here, after = trips[vehicle][1][step - 1 : step + 2]
        street, onward = streets.edges[before, here], streets.edges[here, after]
        lanes = 1 + int(street["trips"] / duration_s * HEADWAY_S / street["green_share"] / 0.85)
        left_s = _next_green(street, max(reached_s, free_at_s[before, here]))
        free_at_s[before, here] = left_s + HEADWAY_S / lanes * (0.7 + 0.6 * rng.random())
        left_s += (lanes - 1) * rng.exponential(1.0)
        if here in cameras and left_s > 0:
            half_s = CROSSING_M / 2 / street["speed"] * paces[vehicle]
            start_s = max(reached_s, left_s - 10) - half_s
            passages.append(
                Passage(
                    vehicle,
                    vehicle < buses,
                    cameras[here],
                    start_s,
                    left_s + half_s,
                    street["heading"],
                    onward["heading"],
                )
            )
        if step + 2 < len(trips[vehicle][1]):
            slowing = 6 if (here, after) in jammed and 0.5 < left_s / duration_s < 0.75 else 1
            took_s = onward["seconds"] * slowing * paces[vehicle] * (1 + rng.exponential(0.06))
            stop_s = rng.exponential(150) if rng.random() < STOPPING_SHARE else 0
            heapq.heappush(events, (left_s + took_s + stop_s + 2 * (left_s > reached_s + 3), vehicle, step + 1))
    return sorted(passages, key=lambda passage: passage.end_s)


def _next_green(street: dict[str, float], time_s: float) -> float:
    phase = (time_s / street["cycle_s"] + street["phase"]) % 1
    return time_s if phase < street["green_share"] else time_s + (1 - phase) * street["cycle_s"]


def _streets(city: City, rng: np.random.Generator) -> nx.DiGraph:
    """A bent grid with gaps. Places are numbered from 0, and each street has one partway along."""
    grid = nx.grid_2d_graph(city.blocks, city.blocks)
    at = {node: city.block_m * (complex(*node) + complex(*rng.uniform(-0.3, 0.3, 2))) for node in grid}
    cycles_s = {node: rng.choice([60, 75, 90, 90, 120]) * (rng.random() < city.signal_share) for node in grid}
    phases = {node: rng.random() for node in grid}
    streets = nx.DiGraph()
    for ends in grid.edges:
        if city.blocks > 3 and rng.random() < 0.12:
            continue
        one, other = ends[:: rng.choice([1, -1])]
        at[ends] = at[one] + (at[other] - at[one]) * rng.uniform(0.15, 0.85)
        speed, legs = rng.choice([8.3, 13.9, 13.9, 16.7]), [(one, ends), (ends, other)]
        for source, target in legs + [leg[::-1] for leg in legs] * (rng.random() > city.one_way_share):
            way, cycle_s = at[target] - at[source], cycles_s.get(target, 0)
            signal = {"cycle_s": cycle_s or 1.0, "green_share": 0.46 if cycle_s else 1.0}
            signal["phase"] = phases.get(target, 0) + 0.5 * (one[0] == other[0])
            streets.add_edge(source, target, heading=way / abs(way), speed=speed, seconds=abs(way) / speed, **signal)
    nx.set_edge_attributes(streets, 0, "trips")
    return nx.convert_node_labels_to_integers(streets)


def _trips(city: City, streets: nx.DiGraph, rng: np.random.Generator) -> tuple[list[tuple[float, list[int]]], int]:
    """When each sets out, and its places; and how many of the first are buses. Some places draw far more traffic."""
    ways = []
    for _ in range(3):
        for _, _, street in streets.edges(data=True):
            street["cost"] = street["seconds"] * rng.uniform(0.7, 1.4)
        ways.append(dict(nx.all_pairs_dijkstra_path(streets, weight="cost")))
    count, warm_up_s = round(city.trips_per_hour * city.minutes / 60), 300
    draws = rng.dirichlet(np.full(len(streets), 0.25), 2)
    origins, goals, detours = (rng.choice(len(streets), count, p=draw).tolist() for draw in (*draws, draws[0]))
    trips = []
    for origin, goal, detour in zip(origins, goals, detours, strict=True):
        way = ways[rng.integers(len(ways))]
        places = way[origin].get(goal, [])
        if places and rng.random() < 0.05:
            places = places + way[goal].get(detour, [])[1:]
        if len(places) > 3:
            trips.append((rng.uniform(-warm_up_s, city.minutes * 60), places))
    timetable = [
        (time_s, places)
        for _, places in trips[: count // 2000]
        for time_s in np.arange(rng.uniform(-warm_up_s, 0), city.minutes * 60, rng.choice([180, 300, 600])).tolist()
    ]
    return timetable + trips, len(timetable)
