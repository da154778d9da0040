"""The camera graph: gates, and the routes between them, as counts that add up over time."""

from dataclasses import dataclass, field

import networkx as nx
import numpy as np

from topology.arrays import Floats
from topology.travel_time import quantile_s


@dataclass(frozen=True, slots=True)
class Hint:
    """The user's word that traffic goes from one camera to another, in about this long."""

    source: str
    target: str
    least_s: float
    most_s: float


@dataclass(frozen=True, slots=True)
class Route:
    """A way from one camera's exit to another's entry, as traffic has shown it."""

    source: int
    target: int
    travel_counts: Floats
    """Links in each bin of travel time. A link counts by its probability."""
    similarity: float
    """The mean over its links: how alike one vehicle looks from these two places."""

    @property
    def links(self) -> float:
        return float(self.travel_counts.sum())

    def plus(self, other: "Route") -> "Route":
        similarity = (self.similarity * self.links + other.similarity * other.links) / (self.links + other.links)
        return Route(self.source, self.target, self.travel_counts + other.travel_counts, similarity)


@dataclass(frozen=True, slots=True)
class CameraGraph:
    routes: list[Route] = field(default_factory=list)
    passes: Floats = field(default_factory=lambda: np.zeros(0))
    """How many sightings used each gate."""
    chance_spread: float = 1.0
    """The standard deviation of the similarity of unrelated sightings."""

    def passes_for(self, gates: int) -> Floats:
        """Gates that are newer than the graph have had none."""
        return np.pad(self.passes, (0, gates - len(self.passes)))

    def plus(self, later: "CameraGraph") -> "CameraGraph":
        routes = {(route.source, route.target): route for route in self.routes}
        for route in later.routes:
            known = routes.get((route.source, route.target))
            routes[route.source, route.target] = known.plus(route) if known else route
        return CameraGraph(
            list(routes.values()), self.passes_for(len(later.passes)) + later.passes, later.chance_spread
        )

    def network(self, crossings: set[tuple[int, int]]) -> nx.DiGraph:
        """Gates joined by routes, and by the (entry, exit) crossings of each camera, with their usual `seconds`."""
        network = nx.DiGraph()
        network.add_edges_from(sorted(crossings), seconds=0.0)
        for route in self.routes:
            network.add_edge(route.source, route.target, seconds=quantile_s(route.travel_counts, 0.5))
        return network
