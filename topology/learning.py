"""Learns the camera graph from unlabelled sightings, by expectation-maximisation from discovered routes."""

from dataclasses import dataclass, field, replace

import networkx as nx
import numpy as np

from topology.arrays import Floats
from topology.assignment import link_probabilities
from topology.candidates import Candidates, RouteTable
from topology.discovery import MIN_LINKS, discover
from topology.gates import Gates
from topology.graph import CameraGraph, Hint, Route
from topology.similarity import centred_looks, chance_spread
from topology.travel_time import BINS
from topology.window import Window

SEARCHES, ROUNDS_PER_SEARCH = 3, 3
"""Candidates are chosen anew for each search, as the travel times sharpen."""
SKIP_SHARE = 0.05
"""The first guess at how often a camera misses a vehicle."""
SKIP_TOLERANCE = 1.3
LESSON_PER_CAMERA, MAX_LESSON = 1000, 60_000
"""So many sightings are learned from together, and then forgotten."""
REFIT_GROWTH = 1.4


@dataclass(slots=True)
class Learner:
    """Learns in lessons of bounded size. Until a lesson is complete, each refit starts it again."""

    hints: list[Hint]
    gates: Gates = field(default_factory=Gates)
    settled: CameraGraph = field(default_factory=CameraGraph)
    graph: CameraGraph = field(default_factory=CameraGraph)
    lesson: list[Window] = field(default_factory=list)
    lesson_size: int = 0
    refit_size: int = 0

    def study(self, arrivals: Window, *, eager: bool) -> None:
        """An eager learner also refits whenever all that it has seen has grown by REFIT_GROWTH."""
        self.lesson.append(arrivals)
        self.lesson_size += len(arrivals)
        if self.lesson_size >= min(LESSON_PER_CAMERA * len(self.gates.by_camera), MAX_LESSON):
            self.refit()
            self.settled, self.lesson, self.lesson_size = self.graph, [], 0
        elif eager and not self.settled.routes and self.lesson_size >= REFIT_GROWTH * self.refit_size:
            self.refit()

    def refit(self) -> None:
        if self.lesson:
            self.graph = learn(self.settled, Window.join(self.lesson), self.gates, self.hints)
            self.refit_size = self.lesson_size


def learn(earlier: CameraGraph, window: Window, gates: Gates, hints: list[Hint]) -> CameraGraph:
    """The earlier graph plus what the window shows."""
    looks = centred_looks(window)
    spread = chance_spread(looks)
    passes = np.bincount(np.r_[window.entries, window.exits], minlength=len(gates)).astype(float)
    guess = CameraGraph(list(discover(window, looks, spread, gates, hints)), passes, spread)
    graph = earlier.plus(_doubt_skips(guess, set(zip(window.entries.tolist(), window.exits.tolist(), strict=True))))
    for _ in range(SEARCHES):
        pairs = RouteTable.of(graph).candidates(window, looks, np.ones(len(window), bool))
        for _ in range(ROUNDS_PER_SEARCH):
            probabilities = link_probabilities(pairs.earlier, pairs.later, RouteTable.of(graph).log_odds(pairs))
            # Both lists of routes begin with the earlier graph's, so the pairs' route numbers stay good.
            graph = earlier.plus(replace(guess, routes=_counted(graph.routes, pairs, probabilities)))
        graph = replace(graph, routes=[route for route in graph.routes if route.links >= MIN_LINKS])
    return graph


def _counted(routes: list[Route], pairs: Candidates, probabilities: Floats) -> list[Route]:
    counts = np.bincount(pairs.routes * BINS + pairs.bins, probabilities, len(routes) * BINS).reshape(-1, BINS) + 1e-9
    similarity = np.bincount(pairs.routes, probabilities * pairs.similarity, len(routes)) / counts.sum(1)
    return [
        Route(route.source, route.target, row, mean)
        for route, row, mean in zip(routes, counts, similarity.tolist(), strict=True)
    ]


def _doubt_skips(graph: CameraGraph, crossings: set[tuple[int, int]]) -> CameraGraph:
    """A hop past a camera correlates as well as its two parts do. Give the parts the first claim on the vehicles."""
    network, routes = graph.network(crossings), []
    for route in graph.routes:
        others = nx.restricted_view(network, [], [(route.source, route.target)])
        limit_s = SKIP_TOLERANCE * network.edges[route.source, route.target]["seconds"]
        skips = route.target in nx.single_source_dijkstra_path_length(others, route.source, limit_s, "seconds")
        routes.append(replace(route, travel_counts=route.travel_counts * SKIP_SHARE) if skips else route)
    return replace(graph, routes=routes)
