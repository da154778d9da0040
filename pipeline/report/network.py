"""The camera graph as SVG."""

import cmath
import math
from collections.abc import Mapping
from typing import Any, TextIO
from xml.etree.ElementTree import Element, SubElement, tostring

import networkx as nx

from pipeline.console import printable
from pipeline.printing.graph import is_slow
from pipeline.report.layout import BUSY_SHARE, CORNER, MARGIN_PX, busiest_routes, lay_out, most_traffic

RADIUS_PX = 9.0
MINOR_SHARE = 0.02
"""A route with less of the busiest one's traffic is not drawn, unless the site is small."""
SMALL_SITE, SMALL_SITE_STRETCH = 8, 1.7
MOST_ZOOM = 2.2
INK, ROUTE, SLOW, SILENT = "#1c2733", "#4a7fb5", "#d1352b", "#b0b6bc"
LEGEND = "Width: traffic. Label: median time. Dashed: unverified. Red: slow now. Grey camera: silent."


def draw(network: nx.MultiDiGraph, file: TextIO, legend: str = LEGEND, shown_px: float = math.inf) -> None:
    """If it will be shrunk to `shown_px` a side, its text is made larger."""
    pairs, places = busiest_routes(network), lay_out(network)
    if len(network) <= SMALL_SITE:
        places = {name: (at - CORNER) * SMALL_SITE_STRETCH + CORNER for name, at in places.items()}
    width = max([700, *(place.real + MARGIN_PX for place in places.values())])
    height = max([0, *(place.imag for place in places.values())]) + MARGIN_PX
    zoom = min(max(width / shown_px, height / shown_px, 1), MOST_ZOOM)
    page = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": "sans-serif", "text-anchor": "middle"})
    page.attrib |= {"viewBox": f"0 0 {width:.0f} {height:.0f}", "width": f"{width:.0f}", "height": f"{height:.0f}"}
    SubElement(page, "rect", width="100%", height="100%", fill="white")
    arrows, labels = SubElement(page, "g"), SubElement(page, "g")
    busiest = most_traffic(pairs)
    for source, target, route in pairs.edges(data=True):
        share, always = route["traffic"] / busiest, len(network) <= SMALL_SITE or is_slow(route)
        if share >= MINOR_SHARE or always:
            middle = _arrow(arrows, places[source], places[target], share, route)
            if share >= BUSY_SHARE or always:
                seconds = route["recent_s"] if is_slow(route) else route["median_s"]
                _text(labels, middle + 4j, f"{seconds:.0f} s", 11 * zoom**0.7, SLOW if is_slow(route) else ROUTE)
    for name, place in places.items():
        colour = SILENT if network.nodes[name]["silent"] else INK
        SubElement(labels, "circle", cx=f"{place.real:.1f}", cy=f"{place.imag:.1f}", r=f"{RADIUS_PX}", fill=colour)
        _text(labels, place - (RADIUS_PX + 6) * 1j, name, 14 * zoom, INK)
    _text(labels, complex(width / 2, height - 14), legend, 12 * zoom, INK)
    file.write(tostring(page, "unicode"))


def _arrow(parent: Element, start: complex, end: complex, share: float, route: Mapping[str, Any]) -> complex:
    """It bows to its right, so that the two ways of a road part. The result is a place for its label."""
    if start == end:
        first, second = start + 70 * cmath.rect(1, 0.9), start + 70 * cmath.rect(1, 2.2)
    else:
        bow = (end - start) / abs(end - start) * 1j * min(0.15 * abs(end - start), 30)
        first, second = (2 * start + end) / 3 + bow, (start + 2 * end) / 3 + bow
    width, along, colour = 1 + 5 * share, (end - second) / abs(end - second), SLOW if is_slow(route) else ROUTE
    tip = end - along * (RADIUS_PX + 2)
    base, wing = tip - along * (7 + width), along * 1j * (3 + 0.7 * width)
    arrow = SubElement(parent, "g", opacity="1" if is_slow(route) else f"{min(0.35 + 2 * share, 1):.2f}")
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
