"""The traffic that a vehicle could be found in, one hop before or after some of its sightings."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter

import numpy as np
from sqlalchemy import Connection

from pipeline.search.spaces import Space
from pipeline.store.browsing import sightings_between
from topology.arrays import Floats, Indices
from topology.graph.gates import WAYS
from topology.graph.travel_time import WIDTHS_S, quantiles_s
from topology.sighting import Sighting

RIVALS_S = 90.0
"""The vehicles this near to it, at its own camera, compete for the same partners."""
MIN_SHARE = 0.005
"""Of an exit's traffic. Lesser routes aren't searched."""
SLOWEST_SHARE = 0.995
MAX_SIGHTINGS = 4000


def surroundings(store: Connection, space: Space, stops: list[Sighting]) -> list[Sighting]:
    """In the order of their ends, with the stops. The likeliest places come first, for as long as there is room."""
    found = {stop.id: stop for stop in stops}
    read: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for _, camera, from_s, until_s in sorted(_places(space, stops), reverse=True):
        if len(found) >= MAX_SIGHTINGS:
            break
        for span_s in _unread(read[camera], from_s, until_s):
            found |= {each.id: each for each in sightings_between(store, camera, *span_s) if space.holds(each)}
            read[camera].append(span_s)
    return sorted(found.values(), key=attrgetter("end", "id"))


def _places(space: Space, stops: list[Sighting]) -> Iterator[tuple[float, str, float, float]]:
    """How likely each is, its camera, and from when until when."""
    window, routes, shares = space.window(stops), space.forecast.routes, space.forecast.shares
    cameras = list(space.known.gates.cameras)
    for stop, entry, way_out in zip(stops, window.entries, window.exits, strict=True):
        yield 1.0, stop.camera, stop.end - RIVALS_S, stop.end + RIVALS_S
        for near, gate, far, sign in (
            (routes.sources, way_out, routes.targets, 1),
            (routes.targets, entry, routes.sources, -1),
        ):
            chosen = np.flatnonzero((near == gate) & (shares >= MIN_SHARE))
            for route, gaps_s in zip(chosen, _gaps_s(space, chosen), strict=True):
                from_s, until_s = sorted((stop.end + sign * gaps_s).tolist())
                yield float(shares[route]), cameras[far[route] // WAYS], from_s, until_s


def _gaps_s(space: Space, routes: Indices) -> Floats:
    shares = np.exp(space.forecast.log_densities[routes]) * WIDTHS_S
    return quantiles_s(shares, [1 - SLOWEST_SHARE, SLOWEST_SHARE])


def _unread(read: list[tuple[float, float]], from_s: float, until_s: float) -> list[tuple[float, float]]:
    spans_s = []
    for first_s, last_s in [*sorted(read), (until_s, until_s)]:
        if from_s < min(first_s, until_s):
            spans_s.append((from_s, min(first_s, until_s)))
        from_s = max(from_s, last_s)
    return spans_s
