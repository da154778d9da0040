"""The graph that a run has learned, and the one that it started from."""

from collections import defaultdict
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection

from pipeline.store.clocks import Evidence, note_clocks
from pipeline.store.folder import reading
from pipeline.store.states import districts_with, load_state, save_state
from topology.graph.gates import WAYS
from workers.errors import InputError
from workers.matcher import Graph
from workers.snapshots import restore, snapshot


def save_graph(store: Connection, graph: Graph, district: int = 0) -> None:
    save_state(store, "graph", snapshot(graph), district)
    note_clocks(store, _evidence(graph), district)


def load_graph(store: Connection, name: Literal["graph", "starting graph"], district: int = 0) -> Graph | None:
    state = load_state(store, name, district)
    try:
        return restore(state, Graph) if state else None
    except (ValueError, EOFError):
        raise InputError("The run's graph is damaged. Use another run, or make it anew.") from None


def district_graphs(store: Connection) -> dict[int, Graph]:
    return {district: load_graph(store, "graph", district) or {} for district in districts_with(store, "graph")}


def site_graph(store: Connection) -> Graph:
    """Every district's together, for `network_of`. A matcher can't start from it, as its keys are not spaces."""
    graphs = district_graphs(store).items()
    return {f"{space} in district {district}": known for district, graph in graphs for space, known in graph.items()}


def starting_graphs(run: Path | None, out: Path) -> dict[int, Graph]:
    """Those of `--graph`, by district."""
    if not run:
        return {}
    if run.resolve() == out.resolve():
        raise InputError(f"--graph names {out}, the run that is being made. Give another run, or another --out.")
    with reading(run) as store:
        if not (graphs := district_graphs(store)):
            raise InputError(f"{run} has learned no graph yet. Run its command again to finish it.")
    return graphs


def starting_graph(run: Path | None, out: Path) -> Graph | None:
    """For recordings, which have one district."""
    if len(graphs := starting_graphs(run, out)) > 1:
        raise InputError(f"{run} has several districts, and only a live site can start from those. Leave out --graph.")
    return next(iter(graphs.values()), None)


def _evidence(graph: Graph) -> Evidence:
    roads = []
    sure: dict[tuple[str, str], float] = defaultdict(float)
    timed: dict[tuple[str, str], float] = defaultdict(float)
    for known in graph.values():
        roads += [
            (first, second, round(road["ahead_s"], 2), round(road["error_s"], 2))
            for first, second, road in known.clocks().edges(data=True)
            if first < second
        ]
        names, routes = list(known.gates.cameras), known.routes
        columns = (routes.sources // WAYS, routes.targets // WAYS, routes.unseen.sum(1), routes.timed.sum(1))
        for source, target, sure_links, links in zip(*(column.tolist() for column in columns), strict=True):
            sure[names[source], names[target]] += sure_links
            timed[names[source], names[target]] += links
    return Evidence(roads, [(*pair, round(sure[pair] / links, 3)) for pair, links in timed.items() if links >= 1])
