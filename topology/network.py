"""The camera graph as networkx holds it, in plain units, for people and for other programs."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
from scipy.signal import find_peaks

from topology.arrays import Floats, Singles
from topology.clocks import median_shares, verified_s
from topology.forecast import Forecast
from topology.gates import ENTRY, EXIT, WAYS
from topology.learning import MIN_SURE_SHARE, Knowledge
from topology.travel_time import CENTRES_S, quantiles_s, smoothed_shares

HEADINGS = ("right", "down-right", "down", "down-left", "left", "up-left", "up", "up-right")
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
    for name, camera in known.gates.cameras.items():
        gates, shares = slice(camera * WAYS, (camera + 1) * WAYS), crossings[camera] / passes[camera]
        turns = [
            {
                "entry": _heading(known, camera * WAYS + way_in, ENTRY),
                "exit": _heading(known, camera * WAYS + way_out, EXIT),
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
    routes, names, found = forecast.routes, list(known.gates.cameras), []
    spreads_s, recent_s = quantiles_s(routes.counts, [0.1, 0.5, 0.9]), quantiles_s(routes.recent, [0.5])[:, 0]
    sure_shares = routes.unseen.sum(1) / (routes.links + 1e-9)
    # Two passes count each link twice.
    links, sources, targets = routes.links / 2, routes.sources.tolist(), routes.targets.tolist()
    exit_shares = known.gates.crossings.reshape(-1, WAYS, WAYS).sum(1).ravel() / known.gates.crossings.sum()
    for route in np.flatnonzero(forecast.direct & (sure_shares >= MIN_SURE_SHARE)).tolist():
        source, target, median_s = names[sources[route] // WAYS], names[targets[route] // WAYS], spreads_s[route, 1]
        bracket_s = quantiles_s(routes.counts[route, None], median_shares(links[route], sure_shares[route]))[0]
        true_s = verified_s(clocks, source, target, links[route], bracket_s)
        shift_s = 0 if true_s is None else median_s - true_s
        times_s = (np.r_[spreads_s[route], recent_s[route], _peaks_s(routes.counts[route])] - shift_s).round(1).tolist()
        facts = {
            "exit": _heading(known, sources[route], EXIT),
            "entry": _heading(known, targets[route], ENTRY),
            "share": round(min(float(forecast.shares[route]), 1), 3),
            "site_share": round(float(forecast.shares[route] * exit_shares[sources[route]]), 6),
            **dict(zip(("p10_s", "median_s", "p90_s"), times_s, strict=False)),
            "recent_s": times_s[3] if routes.recent[route].sum() >= MIN_RECENT_LINKS else None,
            "peaks_s": times_s[4:],
            "verified": true_s is not None,
        }
        found.append((source, target, facts))
    return found


def _heading(known: Knowledge, gate: int, side: int) -> str:
    return HEADINGS[round(np.angle(known.gates.headings[gate, side]) / (2 * np.pi) * len(HEADINGS))]


def _peaks_s(counts: Singles) -> Floats:
    shares = smoothed_shares(counts * min(1, PEAK_LINKS / counts.sum()))
    return CENTRES_S[find_peaks(shares, prominence=PEAK_PROMINENCE * shares.max())[0]]
