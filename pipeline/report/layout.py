"""Where a map puts each camera: by position if every camera has a location, and otherwise by travel time."""

import math

import networkx as nx
import numpy as np

from topology.hints import Place

SPACING_PX, MARGIN_PX, MAX_SIDE_PX = 130.0, 90.0, 20_000.0
CORNER = MARGIN_PX * (1 + 1j)
BUSY_SHARE = 0.12
"""Routes with this share of the busiest one's traffic decide the shape, and have labels."""
MOST_TO_RELAX = 200


def lay_out(network: nx.MultiDiGraph) -> dict[str, complex]:
    """In pixels, as right + down * 1j."""
    return _on_page(_mapped(network) or _by_travel_time(busiest_routes(network)))


def busiest_routes(network: nx.MultiDiGraph) -> nx.DiGraph:
    """One edge for each pair of cameras, with the `traffic` of all its routes."""
    pairs = nx.DiGraph()
    pairs.add_nodes_from(sorted(network))
    for source, target, route in sorted(network.edges(data=True), key=lambda edge: edge[2]["site_share"]):
        traffic = route["site_share"] + pairs.get_edge_data(source, target, {"traffic": 0})["traffic"]
        pairs.add_edge(source, target, **route, traffic=traffic)
    return pairs


def most_traffic(pairs: nx.DiGraph) -> float:
    return max([1e-9, *(traffic for _, _, traffic in pairs.edges(data="traffic"))])


def _mapped(network: nx.MultiDiGraph) -> dict[str, complex]:
    locations = dict(network.nodes(data="location"))
    if None in locations.values() or len(set(map(tuple, locations.values()))) < len(locations):
        return {}
    places = [Place(name, *location) for name, location in locations.items()]
    return {place.camera: places[0].way_to(place).conjugate() for place in places}


def _by_travel_time(pairs: nx.DiGraph) -> dict[str, complex]:
    """Each connected district is laid out alone, and they are set in rows, the largest first."""
    roads, busiest = nx.Graph(), most_traffic(pairs)
    roads.add_nodes_from(pairs)
    for source, target, route in sorted(pairs.edges(data=True), key=lambda edge: edge[2]["traffic"]):
        # Minor routes are slack, so that the busy ones decide the shape.
        slack = 1 + 2 * max(0, 1 - route["traffic"] / busiest / BUSY_SHARE)
        roads.add_edge(source, target, length=slack * max(route["p10_s"], 20) ** 0.4)
    districts = [_district(roads.subgraph(names)) for names in sorted(nx.connected_components(roads), key=len)[::-1]]
    sizes = [
        complex(*np.max([(at.real, at.imag) for at in each.values()], 0)) + (1 + 1j) * SPACING_PX for each in districts
    ]
    row_px = 1.3 * math.sqrt(sum(size.real * size.imag for size in sizes))
    corner, bottom, places = 0j, 0.0, dict[str, complex]()
    for district, size in zip(districts, sizes, strict=True):
        corner = bottom * 1j if corner.real + size.real > max(row_px, sizes[0].real) else corner
        places |= {name: corner + at for name, at in district.items()}
        corner, bottom = corner + size.real, max(bottom, corner.imag + size.imag)
    return places


def _district(roads: nx.Graph) -> dict[str, complex]:
    """Classical scaling of the distances along routes, which Kamada and Kawai's springs then relax."""
    names = sorted(roads)
    if len(names) < 3:
        return {name: 1.5 * SPACING_PX * place + 0j for place, name in enumerate(names)}
    squares = nx.floyd_warshall_numpy(roads, names, "length") ** 2
    squares -= squares.mean(0)
    values, vectors = np.linalg.eigh(squares.mean(1, keepdims=True) - squares)
    start = vectors[:, :-3:-1] * np.sqrt(values[:-3:-1].clip(0)) + np.random.default_rng(0).normal(
        0, 0.1, (len(names), 2)
    )
    places = dict(zip(names, start, strict=True))
    if len(names) <= MOST_TO_RELAX:
        places = nx.kamada_kawai_layout(roads, pos=places, weight="length")
    return {name: at - CORNER for name, at in _on_page({name: complex(*places[name]) for name in names}).items()}


def _on_page(places: dict[str, complex]) -> dict[str, complex]:
    """Scaled so that neighbours are usually SPACING_PX apart."""
    points = np.array([(at.real, at.imag) for at in places.values()]).reshape(-1, 2)
    if len(points) < 2:
        return dict.fromkeys(places, CORNER)
    nearest = np.median([np.partition(np.hypot(*(points - point).T), 1)[1] for point in points]) + 1e-9
    scale = min(SPACING_PX / nearest, MAX_SIDE_PX / np.ptp(points, axis=0).max())
    return {name: (at - complex(*points.min(0))) * scale + CORNER for name, at in places.items()}
