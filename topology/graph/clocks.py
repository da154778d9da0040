"""Clock offsets. On a two-way road the fastest vehicles take equally long each way, and none goes back in time."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array, eye_array, hstack

from topology.arrays import Floats, Indices, Mask, matches, taken
from topology.graph.gates import ENTRY, EXIT, WAYS, Gates
from topology.graph.routes import Routes
from topology.graph.travel_time import MAX_OFFSET_S, quantiles_s

MIN_LINKS = 12.0
QUICK_SHARES, SHAPE_SHARES = [0.05, 0.1, 0.2], [0.04, 0.3, 0.7, 0.96]
BACKWARD_SKEW, DOUBT_ERRORS = -0.15, 1.3
OPPOSITE_COSINE = -0.8
LEAST_TRAVEL_S = 2.0
AGREEMENT_COST, DOUBTFUL_ORDER_COST, ORDER_COST = 0.05, 0.5, 2.0
"""For each second by which a clock is moved, or a route runs backwards. A two-way road's error costs up to 1."""
LEAST_ERROR_S = 0.5


@dataclass(frozen=True, slots=True)
class Witnesses:
    """Two-way roads. Each says how far its second camera's clock is ahead of its first's."""

    first: Indices
    second: Indices
    ahead_s: Floats
    errors_s: Floats
    """How far that may be out. It is large where the two ways' quick vehicles are spread differently, or few."""


def witnesses(routes: Routes, direct: Mask, gates: Gates) -> Witnesses:
    links = routes.unseen.sum(1)
    used = np.flatnonzero(direct & (links >= MIN_LINKS))
    sources, targets, cameras = routes.sources[used], routes.targets[used], len(gates.cameras)
    keys = sources // WAYS * cameras + targets // WAYS
    order = np.argsort(keys)
    out, back = matches(targets // WAYS * cameras + sources // WAYS, keys[order])
    back = order[back]
    headings = gates.headings / (abs(gates.headings) + 1e-9)
    turned = [
        (headings[sources[one], EXIT] * headings[targets[other], ENTRY].conj()).real < OPPOSITE_COSINE
        for one, other in ((out, back), (back, out))
    ]
    same_road = turned[0] & turned[1] & (sources[out] // WAYS < targets[out] // WAYS)
    out, back = used[out[same_road]], used[back[same_road]]
    out_s, back_s = (quantiles_s(routes.unseen[each], QUICK_SHARES) for each in (out, back))
    ahead_s, fewest = (out_s - back_s) / 2, np.minimum(links[out], links[back])
    front_s = np.maximum(np.ptp(out_s, axis=1), np.ptp(back_s, axis=1))
    errors_s = LEAST_ERROR_S + 2 * np.ptp(ahead_s, axis=1) + (2 + front_s) * np.sqrt(MIN_LINKS / fewest)
    return Witnesses(routes.sources[out] // WAYS, routes.targets[out] // WAYS, ahead_s[:, 0], errors_s)


def clock_network(roads: Witnesses, names: list[str]) -> nx.DiGraph:
    """Cameras, joined both ways by their best witness: `ahead_s` is how far the edge's head is ahead of its tail."""
    network = nx.DiGraph()
    network.add_nodes_from(names)
    for road in np.argsort(-roads.errors_s).tolist():
        first, second = names[roads.first[road]], names[roads.second[road]]
        for tail, head, sign in ((first, second, 1), (second, first, -1)):
            network.add_edge(tail, head, ahead_s=sign * float(roads.ahead_s[road]), error_s=float(roads.errors_s[road]))
    return network


def estimate_offsets(routes: Routes, direct: Mask, gates: Gates) -> Floats:
    """How far each clock is ahead. Absolute errors are minimised, so clocks stay put unless the traffic objects."""
    roads, cameras = witnesses(routes, direct, gates), len(gates.cameras)
    ahead_s, trust = roads.ahead_s * (abs(roads.ahead_s) > roads.errors_s), 1 / (LEAST_ERROR_S + roads.errors_s / 2)
    usual_error_s = float(np.quantile(abs(ahead_s), 0.75)) if len(ahead_s) else 0
    earlier, later, limits_s, costs = map(
        np.concatenate,
        zip(
            (roads.first, roads.second, ahead_s, trust),
            (roads.second, roads.first, -ahead_s, trust),
            _order(taken(routes, direct & (routes.links >= MIN_LINKS)), usual_error_s),
            strict=True,
        ),
    )
    if (limits_s >= 0).all():
        return np.zeros(cameras)
    # Each row says: offset[later] - offset[earlier] <= limit, or else pay for the excess.
    rows = np.arange(len(later))
    ahead = coo_array((np.repeat([1, -1], len(rows)), (np.r_[rows, rows], np.r_[later, earlier])), (len(rows), cameras))
    costs = np.r_[np.full(2 * cameras, AGREEMENT_COST), costs]
    solution = linprog(costs, hstack([ahead, -ahead, -eye_array(len(rows))]), limits_s).x
    return (solution[:cameras] - solution[cameras : 2 * cameras]).clip(-MAX_OFFSET_S, MAX_OFFSET_S)


def _order(routes: Routes, usual_error_s: float) -> tuple[Indices, Indices, Floats, Floats]:
    """Which camera of each route comes first, by at most how much the second can be ahead, and how sure that is.

    Wrong clocks can show a short route backwards. Its shape tells: vehicles straggle in late, and never early.
    """
    first_s, early_s, late_s, last_s = quantiles_s(routes.counts, SHAPE_SHARES).T
    skew = (last_s - late_s - early_s + first_s) / (last_s - late_s + early_s - first_s)
    doubtful = (skew < 0) & (late_s < DOUBT_ERRORS * usual_error_s)
    ends = np.array([routes.sources, routes.targets]) // WAYS
    earlier, later = np.where(backward := doubtful & (skew < BACKWARD_SKEW), ends[::-1], ends)
    costs = np.where(doubtful, DOUBTFUL_ORDER_COST, ORDER_COST) * routes.links / (routes.links + 4 * MIN_LINKS)
    return earlier, later, np.where(backward, -last_s, first_s) - LEAST_TRAVEL_S, costs
