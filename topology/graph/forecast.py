"""What the graph expects of the vehicles now on the road: where they will be seen next, and when."""

from dataclasses import dataclass

import numpy as np

from topology.arrays import Floats, Indices, Mask, Singles, sums_by, taken
from topology.graph.bridges import MIN_LINKS, bridges, skipping
from topology.graph.gates import Gates
from topology.graph.routes import Routes
from topology.graph.travel_time import (
    BINS,
    EDGES_S,
    MAX_OFFSET_S,
    MAX_TRAVEL_S,
    WIDTHS_S,
    bins_of,
    smoothed_shares,
)
from topology.parts import Part

BRIDGE_DEPARTURES = 100.0
"""A bridge's own links count for as much as its parts' forecast once this many vehicles have left by its exit."""
USUAL_LINKS, MAX_RECENT_SHARE = 15.0, 0.4
MIN_UNLINKED_SHARE = 0.05
"""However well a gate is linked, at least this share of journeys is expected to begin or end there."""
MIN_SHARE_PER_S = 5e-6
"""Travel times that less of an exit's traffic takes aren't searched."""
PRIOR_LINKS = 20.0


@dataclass(frozen=True, slots=True)
class Forecast:
    """Arrays have one entry for each route, unless they say otherwise."""

    routes: Routes
    """The graph's, and any bridge that it lacked."""
    direct: Mask
    bridged: Mask
    learning: Mask
    """False while a camera at its ends, or on its way, is down."""
    miss_odds: Floats
    """For each camera."""
    shares: Floats
    """Of its exit's vehicles."""
    log_densities: Singles
    """Routes x bins, per second."""
    spans_s: Floats
    """The least and most travel time worth searching."""
    surplus_sigmas: Floats
    """How much more alike its vehicles look than their views suggest."""
    seen_again: Singles
    """Exits x bins: the share of vehicles that are seen again within that time."""
    seen_before: Singles
    """Entries x bins."""

    @classmethod
    def of(cls, routes: Routes, gates: Gates, offsets_s: Floats, dark: Mask, without: list[Part]) -> "Forecast":
        direct = ~skipping(routes, gates, offsets_s) & (routes.links >= MIN_LINKS)
        spans, miss_odds = bridges(routes, direct, gates, dark)
        if Part.CHAIN in without:
            spans = taken(spans, slice(0))
        direct_keys, routes = routes.keys[direct], routes.including(spans.keys)
        places, links = np.searchsorted(routes.keys, spans.keys), routes.links
        bridged, past_dark = (np.bincount(places, each, len(routes)) > 0 for each in (~spans.dark, spans.dark))
        # A camera that is down misses every vehicle, whatever has been counted before.
        prior = np.where(bridged, BRIDGE_DEPARTURES, 2.0)
        departures = routes.departures + prior
        counts = routes.counts + spans.counts(
            routes, spans.leaving * np.where(spans.dark, departures[places], prior[places])
        )
        shares = counts.sum(1) / departures
        prior_arrivals = prior * (routes.arrivals + 1) / (routes.departures + 1)
        arriving = (links + prior_arrivals * np.bincount(places, spans.arriving * ~spans.dark, len(routes))) / (
            routes.arrivals + prior_arrivals
        ) + np.bincount(places, spans.arriving * spans.dark, len(routes))

        times = _travel_times(counts, routes.recent, bridged | past_dark)
        spans_s = _spans_s(times * shares[:, None].astype(np.float32))
        # Without headings, a time below zero is just a vehicle that went the other way.
        spans_s = np.where(routes.between(gates.oriented())[:, None], spans_s, spans_s.clip(0))
        if Part.PGST in without:
            times = np.tile((WIDTHS_S * (EDGES_S[1:] > 0) / EDGES_S[-1]).astype(np.float32), (len(routes), 1))
        lit = routes.between(~dark)
        within = times.cumsum(1)
        return cls(
            routes=routes,
            direct=np.isin(routes.keys, direct_keys),
            bridged=bridged | past_dark,
            learning=lit & ~past_dark,
            miss_odds=miss_odds,
            shares=shares,
            log_densities=np.log(times / WIDTHS_S.astype(np.float32) + np.float32(1e-12)),
            spans_s=spans_s,
            surplus_sigmas=routes.surplus / (links + PRIOR_LINKS),
            seen_again=sums_by(routes.sources, within * (shares * lit)[:, None].astype(np.float32), len(gates)),
            seen_before=sums_by(routes.targets, within * (arriving * lit)[:, None].astype(np.float32), len(gates)),
        )


def unlinked_shares(seen: Singles, gates: Indices, within_s: Floats) -> Floats:
    """The share of each gate's vehicles that no other camera sees within that time."""
    ever = np.maximum(seen[gates, -1] / (1 - MIN_UNLINKED_SHARE), 1)
    return 1 - seen[gates, bins_of(within_s)].astype(float) / ever


def _travel_times(counts: Singles, recent: Singles, bridged: Mask) -> Singles:
    """The usual times, and the last few vehicles' as far as there are enough of those."""
    totals, recent_totals = counts.sum(1, keepdims=True) + 1e-9, recent.sum(1, keepdims=True)
    usual = smoothed_shares(counts * np.where(bridged[:, None], 1 + PRIOR_LINKS / totals, 1))
    busy = np.flatnonzero(recent_totals > 1)
    share = np.minimum(recent_totals / (recent_totals + USUAL_LINKS), MAX_RECENT_SHARE)[busy]
    usual[busy] += share * (smoothed_shares(recent[busy]) - usual[busy])
    return usual


def _spans_s(shares: Singles) -> Floats:
    worth = shares > MIN_SHARE_PER_S * WIDTHS_S
    spans_s = np.c_[EDGES_S[worth.argmax(1)], EDGES_S[BINS - worth[:, ::-1].argmax(1)]]
    return spans_s.clip(-MAX_OFFSET_S, MAX_TRAVEL_S) * worth.any(1, keepdims=True)
