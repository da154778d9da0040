"""`crosscam graph`: what a run has learned of its site."""

import json
from collections.abc import Mapping
from typing import Any

import networkx as nx

from pipeline.console import results
from pipeline.printing.text import CLOCKS_NOTE, counted, table
from pipeline.store.database import Store
from pipeline.store.graphs import site_graph
from pipeline.store.settings import stored_hints
from pipeline.store.states import districts_with
from topology.hints import Place
from topology.learning.network import network_of
from workers.errors import InputError

SLOW_OVER_P90, SLOW_OVER_PEAK, SLOW_MARGIN_S = 1.25, 2.5, 10.0


def read_network(store: Store) -> nx.MultiDiGraph:
    with store.reading() as connection:
        if not districts_with(connection, "graph"):
            raise InputError(f"{store.name} has learned no graph yet. Run its command again to finish it.")
        network, hints = network_of(site_graph(connection)), stored_hints(connection)
    for hint in hints:
        if isinstance(hint, Place) and hint.camera in network:
            network.nodes[hint.camera]["location"] = [hint.latitude, hint.longitude]
    return network


def is_slow(route: Mapping[str, Any]) -> bool:
    """A long jam soon fills the slowest tenth of the usual times, so their peaks count too."""
    usual_s = min(SLOW_OVER_P90 * route["p90_s"], SLOW_OVER_PEAK * max([route["median_s"], *route["peaks_s"]]))
    return (route["recent_s"] or 0) > max(usual_s, 0) + SLOW_MARGIN_S


def print_json(network: nx.MultiDiGraph) -> None:
    print(json.dumps(nx.node_link_data(network, edges="edges"), ensure_ascii=False))


def print_graph(network: nx.MultiDiGraph) -> None:
    cameras = [_camera_row(name, network.nodes[name]) for name in sorted(network)]
    results.print(table(("Camera", ">Begin here", ">End here", ">Missed", ">Clock", "Note"), cameras, most_rows=None))
    routes = sorted(network.edges(data=True), key=lambda edge: (edge[0], edge[2]["exit"], -edge[2]["share"]))
    if routes:
        headings = ("From", "Heading", "To", "Heading", ">Share", ">Median", ">10-90%", "Peaks", ">Lately", "Status")
        results.print(table(headings, [_route_row(*route) for route in routes], most_rows=None))
        results.print("Headings are in the picture. A share is of the vehicles that leave that way.", soft_wrap=True)
        results.print(CLOCKS_NOTE, soft_wrap=True)
    results.print(f"{counted(len(cameras), 'camera')} and {counted(len(routes), 'route')}.")


def _camera_row(name: str, camera: Mapping[str, Any]) -> tuple[str, ...]:
    shares = (f"{camera[key]:.0%}" for key in ("begin_share", "end_share", "missed_share"))
    ahead_s = round(camera["clock_ahead_s"])
    clock = f"{ahead_s:+} s" if ahead_s else "agrees" if camera["clock_witnessed"] else "unknown"
    notes = {"silent": camera["silent"], "clock is a guess": ahead_s != 0 and not camera["clock_witnessed"]}
    return (name, *shares, clock, ", ".join(note for note, holds in notes.items() if holds))


def _route_row(source: str, target: str, route: Mapping[str, Any]) -> tuple[str, ...]:
    lately = "" if route["recent_s"] is None else f"{'SLOW ' * is_slow(route)}{route['recent_s']:.0f} s"
    return (
        source,
        route["exit"],
        target,
        route["entry"],
        f"{route['share']:.0%}",
        f"{route['median_s']:.0f} s",
        f"{route['p10_s']:.0f}-{route['p90_s']:.0f}",
        " ".join(f"{peak_s:.0f}" for peak_s in route["peaks_s"]),
        lately,
        "verified" if route["verified"] else "unverified",
    )
