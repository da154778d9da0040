"""Where to look for routes: each camera's likely neighbours, from the user's hints, the graph so far, and sketches."""

import cmath
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, islice

import networkx as nx
import numpy as np

from topology.arrays import Indices, Singles, sums_by, taken, unit_rows
from topology.graph.gates import EXIT, WAYS, Gates
from topology.graph.routes import Routes
from topology.graph.travel_time import quantiles_s
from topology.hints import Hint, KnownRoute, Place
from topology.learning.loose_ends import MIN_ROWS, LooseEnds
from topology.linking.window import Window

NEIGHBOURS = 40
"""A camera is compared with at most this many."""
BY_SKETCH, BY_PLACE = 12, 8
SLOT_S, SLOTS, LAGS = 30.0, 16, 6
KNOWN_SIGMAS, SIBLING_SIGMAS, FACING_SIGMAS, NEAR_SIGMAS = 2.5, 3.5, 4.0, 5.0
SIBLING_LINKS = 15.0
FASTEST_M_PER_S, SLOWEST_M_PER_S, WAITING_S = 40.0, 4.0, 90.0


@dataclass(frozen=True, slots=True)
class Lead:
    """A reason to accept a route from these exits on less evidence."""

    exits: Indices
    least_s: float
    most_s: float
    sigmas: float


def leads(hints: list[Hint], gates: Gates, known: Routes) -> dict[int, list[Lead]]:
    """For each camera, those of routes into it."""
    found, numbers = defaultdict(list), gates.cameras
    for hint in hints:
        if isinstance(hint, KnownRoute) and hint.source in numbers and hint.target in numbers:
            exits = numbers[hint.source] * WAYS + np.arange(WAYS)
            found[numbers[hint.target]].append(Lead(exits, hint.least_s, hint.most_s, KNOWN_SIGMAS))
    for target, source in _nearest_places(hints, gates):
        way, exits = source.way_to(target), numbers[source.camera] * WAYS + np.arange(WAYS)
        span_s = (abs(way) / FASTEST_M_PER_S, abs(way) / SLOWEST_M_PER_S + WAITING_S)
        found[numbers[target.camera]].append(Lead(exits, *span_s, NEAR_SIGMAS))
        if source.bearing is not None:
            # Up the picture is along the bearing, and right is clockwise from it.
            on_map = gates.headings[exits, EXIT].conj() * cmath.rect(1, -math.radians(source.bearing))
            found[numbers[target.camera]].append(
                Lead(exits[(on_map * way.conjugate()).real > 0], *span_s, FACING_SIGMAS)
            )
    # Vehicles that turn differently at either end share the road between, and so its travel times.
    busy = taken(known, known.links >= SIBLING_LINKS)
    spans_s = quantiles_s(busy.counts, [0.05, 0.9]).tolist()
    for source, target, (least_s, most_s) in zip(
        busy.sources // WAYS, (busy.targets // WAYS).tolist(), spans_s, strict=True
    ):
        found[target].append(Lead(source * WAYS + np.arange(WAYS), least_s, most_s, SIBLING_SIGMAS))
    return found


def neighbours(
    window: Window, ends: LooseEnds, gates: Gates, known: Routes, hinted: dict[int, list[Lead]], budget: int
) -> dict[int, list[int]]:
    """`budget` is the most pairs of gates whose sketches may be compared."""
    cameras = range(len(gates.cameras))
    if len(cameras) <= NEIGHBOURS:
        return {camera: list(cameras) for camera in cameras}
    network = nx.empty_graph(cameras)
    network.add_edges_from(zip((known.sources // WAYS).tolist(), (known.targets // WAYS).tolist(), strict=True))
    sketched, found = _sketched(window, ends, len(gates), budget), {}
    for camera in cameras:
        told = (int(lead.exits[0]) // WAYS for lead in hinted.get(camera, []) if len(lead.exits))
        near = islice((other for _, other in nx.bfs_edges(network, camera)), NEIGHBOURS)
        found[camera] = list(dict.fromkeys(chain([camera], told, sketched.get(camera, []), near)))[:NEIGHBOURS]
    return found


def _nearest_places(hints: list[Hint], gates: Gates) -> list[tuple[Place, Place]]:
    places = [hint for hint in hints if isinstance(hint, Place) and hint.camera in gates.cameras]
    at = np.array([places[0].way_to(place) for place in places])
    nearest = (np.argsort(abs(at - here), kind="stable")[: BY_PLACE + 1].tolist() for here in at)
    return [(places[one], places[other]) for one, near in enumerate(nearest) for other in near if other != one]


def _sketched(window: Window, ends: LooseEnds, gates: int, budget: int) -> dict[int, list[int]]:
    """A gate's sketch is the sum of its looks in each slot of time. Those of linked gates correlate at some lag."""
    exits, leaving = _sketches(window, ends.leaving, np.concatenate(ends.endings), window.exits, gates)
    entries, arriving = _sketches(window, ends.arriving, np.concatenate(ends.beginnings), window.entries, gates)
    if not len(exits):
        return {}
    turn = np.random.default_rng(len(window)).random(len(entries)) - ends.strangers[entries]
    chosen = np.sort(np.argsort(turn)[: budget // len(exits)])
    width, found = leaving.shape[1] // SLOTS, dict[int, Singles]()
    cameras, starts = np.unique(exits // WAYS, return_index=True)
    for block in np.array_split(chosen, len(chosen) // 512 + 1):
        best = np.full((len(block), len(exits)), -np.inf, np.float32)
        before = np.zeros_like(best)
        for lag in range(LAGS):
            alike = arriving[block, lag * width :] @ leaving[:, : (SLOTS - lag) * width].T
            best, before = np.maximum(best, alike + before), alike
        by_camera = np.maximum.reduceat(best, starts, 1)
        for entry, scores in zip(entries[block].tolist(), by_camera, strict=True):
            found[entry // WAYS] = np.maximum(found.get(entry // WAYS, scores), scores)
    return {camera: cameras[np.argsort(-scores)[:BY_SKETCH]].tolist() for camera, scores in found.items()}


def _sketches(
    window: Window, vectors: Callable[[Indices], Singles], rows: Indices, gate_of: Indices, gates: int
) -> tuple[Indices, Singles]:
    """The gates that have enough of those rows, and their sketches."""
    slots = SLOTS - 1 - ((window.ends_s.max() - window.ends_s[rows]) // SLOT_S).astype(np.intp)
    busy = np.bincount(gate_of[rows[slots >= 0]], minlength=gates) >= MIN_ROWS
    kept = (slots >= 0) & busy[gate_of[rows]]
    cells = (busy.cumsum() - 1)[gate_of[rows[kept]]] * SLOTS + slots[kept]
    sums = sums_by(cells, vectors(rows[kept]), int(busy.sum()) * SLOTS)
    return np.flatnonzero(busy), unit_rows(sums.reshape(-1, SLOTS * sums.shape[1]))
