"""Where the map puts each camera."""

from collections import Counter
from dataclasses import dataclass

import networkx as nx

from pipeline.report.layout import SPACING_PX, lay_out
from pipeline.store.cameras import StoredCamera
from topology.hints import METRES_PER_DEGREE

SAME_POLE_DEGREES = 20 / METRES_PER_DEGREE
"""Cameras that share a location are drawn this far apart."""


@dataclass(frozen=True, slots=True)
class Layout:
    places: dict[str, complex]
    """As right + down * 1j, with neighbours about one apart."""
    by_position: bool
    traffic: dict[tuple[str, str], float]
    """Each pair of cameras that a route joins, with its share of the site's sightings."""
    outline: object
    """While this stays the same, so do the places. The map would otherwise shift with all that the matcher learns."""


def layout_of(network: nx.MultiDiGraph, cameras: list[StoredCamera], last: Layout | None) -> Layout:
    network, locations = network.copy(), _locations(cameras)
    network.add_nodes_from((name, {"location": location}) for name, location in locations.items())
    traffic: dict[tuple[str, str], float] = {}
    for source, target, share in network.edges(data="site_share"):
        traffic[source, target] = traffic.get((source, target), 0) + share
    by_position = bool(network) and all(location for _, location in network.nodes(data="location"))
    outline = (set(network), locations, nx.number_weakly_connected_components(network), len(traffic).bit_length())
    if last and last.outline == outline:
        return Layout(last.places, by_position, traffic, outline)
    return Layout({name: at / SPACING_PX for name, at in lay_out(network).items()}, by_position, traffic, outline)


def _locations(cameras: list[StoredCamera]) -> dict[str, tuple[float, float] | None]:
    locations, taken = dict.fromkeys(camera.name for camera in cameras), Counter[tuple[float, float]]()
    for camera in cameras:
        if camera.latitude is not None and camera.longitude is not None:
            place = (camera.latitude, camera.longitude)
            locations[camera.name] = (camera.latitude - taken[place] * SAME_POLE_DEGREES, camera.longitude)
            taken[place] += 1
    return locations
