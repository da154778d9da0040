"""The camera graph as networkx holds it, in plain units, for people and for other programs."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np

from topology.arrays import Floats, Mask, Singles
from topology.graph.forecast import Forecast
from topology.graph.gates import ENTRY, EXIT, WAYS
from topology.graph.travel_time import CENTRES_S, quantiles_s, smoothed_shares
from topology.graph.verified_times import median_shares, verified_s
from topology.learning.knowledge import MIN_SURE_SHARE, Knowledge
from topology.sighting import HEADINGS

PEAK_PROMINENCE, PEAK_LINKS = 0.25, 50.0
MIN_RECENT_LINKS = 4.0
WITNESSED_S = 4.0


def network_of(spaces: Mapping[str, Knowledge]) -> nx.MultiDiGraph:
    """Cameras joined by routes. docs/matcher.md lists the attributes."""
    network = nx.MultiDiGraph()
    for known in spaces.values():
        forecast = known.forecast()
        clocks = known.clocks()
        network.add_nodes_from(_cameras(known, forecast, clocks))
        network.add_edges_from(_routes(known, forecast, clocks))
    return network


def _cameras(known: Knowledge, forecast: Forecast, clocks: nx.DiGraph) -> list[tuple[str, dict[str, Any]]]:
    crossings, passes, cameras = known.gates.crossings.reshape(-1, WAYS, WAYS), known.gates.passes(), []
    oriented = known.gates.oriented()
    for name, camera in known.gates.cameras.items():
        gates, shares = slice(camera * WAYS, (camera + 1) * WAYS), crossings[camera] / passes[camera]
        turns = [
            {
                "entry": _heading(known, oriented, camera * WAYS + way_in, ENTRY),
                "exit": _heading(known, oriented, camera * WAYS + way_out, EXIT),
                "share": round(float(shares[way_in, way_out]), 3),
            }
            for way_in, way_out in np.argwhere(shares >= 0.005).tolist()
        ]
        facts = {
            "begin_share": 1 - shares.sum(1) @ forecast.seen_before[gates, -1].clip(0, 1),
            "end_share": 1 - shares.sum(0) @ forecast.seen_again[gates, -1].clip(0, 1),
            "missed_share": forecast.miss_odds[camera] / (1 + forecast.miss_odds[camera]),
            "clock_ahead_s": known.offsets_s[camera],
        }
        witnessed = any(road["error_s"] <= WITNESSED_S for road in clocks[name].values())
        flags = {"clock_witnessed": witnessed, "silent": name in known.silent, "turns": turns}
        cameras.append((name, {key: round(float(value), 3) + 0.0 for key, value in facts.items()} | flags))
    return cameras


def _routes(known: Knowledge, forecast: Forecast, clocks: nx.DiGraph) -> list[tuple[str, str, dict[str, Any]]]:
    routes, names, oriented, found = forecast.routes, list(known.gates.cameras), known.gates.oriented(), []
    recent_s, timed = quantiles_s(routes.recent, [0.5])[:, 0], routes.timed.sum(1, float) + 1e-9
    sure_shares = routes.unseen.sum(1) / timed
    # Two passes count each link twice.
    links, sources, targets = timed / 2, routes.sources.tolist(), routes.targets.tolist()
    exit_shares = known.gates.crossings.reshape(-1, WAYS, WAYS).sum(1).ravel() / known.gates.crossings.sum()
    for route in np.flatnonzero(forecast.direct & (routes.sure >= MIN_SURE_SHARE * routes.links)).tolist():
        source, target = names[sources[route] // WAYS], names[targets[route] // WAYS]
        bracket_s = quantiles_s(routes.timed[route, None], median_shares(links[route], sure_shares[route]))[0]
        true_s = verified_s(clocks, source, target, links[route], bracket_s)
        counts, shift_s = (routes.counts[route], 0) if true_s is None else (routes.timed[route], bracket_s[1] - true_s)
        spread_s = quantiles_s(counts[None], [0.1, 0.5, 0.9])[0]
        times_s = (np.r_[spread_s, recent_s[route], _peaks_s(counts)] - shift_s).round(1).tolist()
        facts = {
            "exit": _heading(known, oriented, sources[route], EXIT),
            "entry": _heading(known, oriented, targets[route], ENTRY),
            "share": round(min(float(forecast.shares[route]), 1), 3),
            "site_share": round(float(forecast.shares[route] * exit_shares[sources[route]]), 6),
            **dict(zip(("p10_s", "median_s", "p90_s"), times_s, strict=False)),
            "recent_s": times_s[3] if routes.recent[route].sum() >= MIN_RECENT_LINKS else None,
            "peaks_s": times_s[4:],
            "verified": true_s is not None,
        }
        found.append((source, target, facts))
    return found


def _heading(known: Knowledge, oriented: Mask, gate: int, side: int) -> str:
    if not oriented[gate // WAYS]:
        return "unknown"
    return HEADINGS[round(np.angle(known.gates.headings[gate, side]) / (2 * np.pi) * len(HEADINGS))]


def _peaks_s(counts: Singles) -> Floats:
    """scipy.signal finds the same prominent peaks, but takes a second to import."""
    shares = smoothed_shares(counts * min(1, PEAK_LINKS / counts.sum()))
    tops = 1 + np.flatnonzero((shares[1:-1] > shares[:-2]) & (shares[1:-1] >= shares[2:]))
    prominences = np.array([min(_dip(shares[top::-1]), _dip(shares[top:])) for top in tops])
    return CENTRES_S[tops[prominences >= PEAK_PROMINENCE * shares.max()]]


def _dip(shares: Singles) -> float:
    """How far they fall below the first before any rises above it."""
    return float(shares[0] - shares[np.maximum.accumulate(shares) == shares[0]].min())
