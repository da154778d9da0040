"""The camera graph as SVG: a map where every camera has a location, and otherwise laid out by travel time."""

import cmath
import math
from collections.abc import Mapping
from typing import Any, TextIO
from xml.etree.ElementTree import Element, SubElement, tostring

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from pipeline.console import printable
from pipeline.printing.graph import is_slow
from topology.hints import Place

SPACING_PX, MARGIN_PX, RADIUS_PX, MAX_SIDE_PX = 130.0, 90.0, 9.0, 20_000.0
MINOR_SHARE, LABELLED_SHARE = 0.02, 0.12
"""Of the busiest pair's traffic. Less is not drawn, or has no label, unless the site is small."""
SMALL_SITE, MOST_TO_RELAX, MOST_ZOOM = 8, 200, 2.2
INK, ROUTE, SLOW, SILENT = "#1c2733", "#4a7fb5", "#d1352b", "#b0b6bc"
LEGEND = "Width: traffic. Label: median time. Dashed: unverified. Red: slow now. Grey camera: silent."


def draw(network: nx.MultiDiGraph, file: TextIO, legend: str = LEGEND, shown_px: float = math.inf) -> None:
    """If it will be shrunk to `shown_px` a side, its text is made larger."""
    pairs, places = _busiest_routes(network), lay_out(network)
    width = max([700, *(place.real + MARGIN_PX for place in places.values())])
    height = max([0, *(place.imag for place in places.values())]) + MARGIN_PX
    zoom = min(max(width / shown_px, height / shown_px, 1), MOST_ZOOM)
    page = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "text-anchor": "middle"})
    page.attrib |= {"viewBox": f"0 0 {width:.0f} {height:.0f}", "width": f"{width:.0f}", "height": f"{height:.0f}"}
    SubElement(page, "rect", width="100%", height="100%", fill="white")
    arrows, labels = SubElement(page, "g"), SubElement(page, "g")
    busiest = _most_traffic(pairs)
    for source, target, route in pairs.edges(data=True):
        share, always = route["traffic"] / busiest, len(network) <= SMALL_SITE or route["slow"]
        if share >= MINOR_SHARE or always:
            middle = _arrow(arrows, places[source], places[target], share, route)
            if share >= LABELLED_SHARE or always:
                seconds = route["recent_s"] if is_slow(route) else route["median_s"]
                _text(labels, middle + 4j, f"{seconds:.0f} s", 11 * zoom**0.7, SLOW if route["slow"] else ROUTE)
    for name, place in places.items():
        colour = SILENT if network.nodes[name]["silent"] else INK
        SubElement(labels, "circle", cx=f"{place.real:.1f}", cy=f"{place.imag:.1f}", r=f"{RADIUS_PX}", fill=colour)
        _text(labels, place - (RADIUS_PX + 6) * 1j, name, 14 * zoom, INK)
    _text(labels, complex(width / 2, height - 14), legend, 12 * zoom, INK)
    file.write(tostring(page, "unicode"))


def lay_out(network: nx.MultiDiGraph) -> dict[str, complex]:
    """In pixels, as right + down * 1j."""
    return _on_page(_mapped(network) or _by_travel_time(_busiest_routes(network)))


def _busiest_routes(network: nx.MultiDiGraph) -> nx.DiGraph:
    """One edge for each pair of cameras, with the `traffic` of all its routes."""
    pairs = nx.DiGraph()
    pairs.add_nodes_from(sorted(network))
    for source, target, route in sorted(network.edges(data=True), key=lambda edge: edge[2]["site_share"]):
        traffic = route["site_share"] + pairs.get_edge_data(source, target, {"traffic": 0})["traffic"]
        pairs.add_edge(source, target, **route, traffic=traffic, slow=is_slow(route))
    return pairs


def _most_traffic(pairs: nx.DiGraph) -> float:
    return max([1e-9, *(traffic for _, _, traffic in pairs.edges(data="traffic"))])


def _mapped(network: nx.MultiDiGraph) -> dict[str, complex]:
    locations = dict(network.nodes(data="location"))
    if None in locations.values() or len(set(map(tuple, locations.values()))) < len(locations):
        return {}
    places = [Place(name, *location) for name, location in locations.items()]
    return {place.camera: places[0].way_to(place).conjugate() for place in places}


def _by_travel_time(pairs: nx.DiGraph) -> dict[str, complex]:
    """Each connected district is laid out alone, and they are set in rows, the largest first."""
    roads, busiest = nx.Graph(), _most_traffic(pairs)
    roads.add_nodes_from(pairs)
    for source, target, route in sorted(pairs.edges(data=True), key=lambda edge: edge[2]["traffic"]):
        # Minor routes are slack, so that the busy ones decide the shape.
        slack = 1 + 2 * max(0, 1 - route["traffic"] / busiest / LABELLED_SHARE)
        roads.add_edge(source, target, length=slack * max(route["p10_s"], 20) ** 0.4)
    districts = [_district(roads.subgraph(names)) for names in sorted(nx.connected_components(roads), key=len)[::-1]]
    sizes = [
        complex(*np.max([(at.real, at.imag) for at in each.values()], 0)) + (1 + 1j) * SPACING_PX for each in districts
    ]
    row_px, corner, bottom, places = (
        1.3 * math.sqrt(sum(size.real * size.imag for size in sizes)),
        0j,
        0.0,
        dict[str, complex](),
    )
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
    return {
        name: at - MARGIN_PX * (1 + 1j)
        for name, at in _on_page({name: complex(*places[name]) for name in names}).items()
    }


def _on_page(places: dict[str, complex]) -> dict[str, complex]:
    """Scaled so that neighbours are usually SPACING_PX apart."""
    points = np.array([(at.real, at.imag) for at in places.values()]).reshape(-1, 2)
    if len(points) < 2:
        return dict.fromkeys(places, MARGIN_PX * (1 + 1j))
    nearest = np.median(KDTree(points).query(points, [2])[0]) + 1e-9
    scale = min(SPACING_PX / nearest, MAX_SIDE_PX / np.ptp(points, axis=0).max())
    return {name: (at - complex(*points.min(0))) * scale + MARGIN_PX * (1 + 1j) for name, at in places.items()}


def _arrow(parent: Element, start: complex, end: complex, share: float, route: Mapping[str, Any]) -> complex:
    """It bows to its right, so that the two ways of a road part. The result is a place for its label."""
    if start == end:
        first, second = start + 70 * cmath.rect(1, 0.9), start + 70 * cmath.rect(1, 2.2)
    else:
        bow = (end - start) / abs(end - start) * 1j * min(0.15 * abs(end - start), 30)
        first, second = (2 * start + end) / 3 + bow, (start + 2 * end) / 3 + bow
    width, along, colour = 1 + 5 * share, (end - second) / abs(end - second), SLOW if route["slow"] else ROUTE
    tip = end - along * (RADIUS_PX + 2)
    base, wing = tip - along * (7 + width), along * 1j * (3 + 0.7 * width)
    arrow = SubElement(parent, "g", opacity=f"{min(0.35 + 2 * share + route['slow'], 1):.2f}")
    stroke = {
        "stroke": colour,
        "stroke-width": f"{width:.1f}",
        "stroke-dasharray": "none" if route["verified"] else "9 3",
    }
    SubElement(arrow, "path", stroke, d=f"M{_points(start)}C{_points(first, second, base)}", fill="none")
    SubElement(arrow, "polygon", points=_points(tip, base + wing, base - wing), fill=colour)
    return (start + 3 * first + 3 * second + end) / 8


def _points(*places: complex) -> str:
    return " ".join(f"{place.real:.1f},{place.imag:.1f}" for place in places)


def _text(parent: Element, place: complex, text: str, size: float, colour: str) -> None:
    """On a white halo, so that it can be read across a line."""
    where = {"x": f"{place.real:.1f}", "y": f"{place.imag:.1f}", "font-size": f"{size:.3g}"}
    for paint in ({"fill": "white", "stroke": "white", "stroke-width": "5"}, {"fill": colour}):
        SubElement(parent, "text", where | paint).text = printable(text).replace("\ufffe", "?").replace("\uffff", "?")
