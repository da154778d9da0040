"""Which earlier sightings each undecided one could follow: found by route and time, and ranked by the pair's odds."""

from typing import NamedTuple

import numba
import numpy as np

from topology.arrays import Floats, Indices, Singles
from topology.graph.forecast import Forecast, unlinked_shares
from topology.graph.gates import WAYS
from topology.graph.travel_time import BIN_OF_TICK, MAX_OFFSET_S, TICKS_PER_S
from topology.linking.cues import Cue, Pairs
from topology.linking.window import Window
from topology.looks.odds import MISLEADING_LOG_ODDS, Looks, calibrated, coarse_log_odds, cosine, fine_log_odds

SHORTLIST = 10
HOPELESS_LOG_ODDS = -5.0
UNLIKE_LOG_ODDS = -3.5
"""Below this in the coarse band, the fine band isn't looked at."""
MIN_RETURN_S = 20.0
"""A vehicle comes back to a camera no sooner."""
CUES = len(Cue)


class _Departures(NamedTuple):
    """The rows that nothing follows yet, by exit and then by time."""

    rows: Indices
    ends_s: Floats
    log_unlinked: Floats
    gate_starts: Indices


class _Arrivals(NamedTuple):
    rows: Indices
    ends_s: Floats
    log_unlinked: Floats
    log_flows: Floats
    route_spans: Indices
    """Where the routes into each one's entry begin and end in `_Ways.routes`."""


class _Ways(NamedTuple):
    routes: Indices
    sources: Indices
    spans_s: Floats
    log_shares: Floats
    log_densities: Singles
    surplus: Floats


def candidates(window: Window, looks: Looks, forecast: Forecast) -> Pairs:
    """A vehicle that is still on its way, or set out before the window, needs no partner: the odds allow for both."""
    routes, ends_s = forecast.routes, window.ends_s
    free = np.flatnonzero(~window.followed)
    free = free[np.argsort(window.keys(window.exits[free], free))]
    ending = unlinked_shares(forecast.seen_again, window.exits[free], ends_s.max() - ends_s[free])
    gate_starts = np.searchsorted(window.exits[free], np.arange(len(forecast.seen_again) + 1))
    departures = _Departures(free, ends_s[free], np.log(ending), gate_starts)

    rows = np.flatnonzero(window.undecided)
    rows = rows[np.argsort(window.entries[rows], kind="stable")]
    beginning = unlinked_shares(forecast.seen_before, window.entries[rows], ends_s[rows] - ends_s.min())
    order = np.argsort(routes.targets, kind="stable")
    route_spans = np.searchsorted(routes.targets[order], window.entries[rows, None] + np.arange(2))
    arrivals = _Arrivals(rows, ends_s[rows], np.log(beginning), np.log(window.arrivals_per_s(rows)), route_spans)

    spans_s = forecast.spans_s.copy()
    returns = routes.sources // WAYS == routes.targets // WAYS
    spans_s[returns, 0] = np.maximum(spans_s[returns, 0], MIN_RETURN_S)
    surplus = forecast.surplus_sigmas / np.sqrt(looks.freedom)
    ways = _Ways(order, routes.sources, spans_s, np.log(forecast.shares + 1e-12), forecast.log_densities, surplus)
    earlier, by_route, cues = _shortlists(departures, arrivals, ways, looks)
    found = np.flatnonzero(earlier >= 0)
    return Pairs(earlier[found], rows[found // SHORTLIST], by_route[found], cues[found])


@numba.njit(nogil=True, cache=True, fastmath=True)
def _shortlists(
    departures: _Departures, arrivals: _Arrivals, ways: _Ways, looks: Looks
) -> tuple[Indices, Indices, Singles]:
    """SHORTLIST places for each arrival: the earlier row or -1, the route and the cues."""
    places = len(arrivals.rows) * SHORTLIST
    chosen, by_route, cues = np.full(places, -1), np.empty(places, np.intp), np.zeros((places, CUES), np.float32)
    scores, root = np.full(places, HOPELESS_LOG_ODDS), np.sqrt(looks.freedom)
    for arrival in range(len(arrivals.rows)):
        later, end_s, worst = arrivals.rows[arrival], arrivals.ends_s[arrival], arrival * SHORTLIST
        for way in range(arrivals.route_spans[arrival, 0], arrivals.route_spans[arrival, 1]):
            route = ways.routes[way]
            first, at = departures.gate_starts[ways.sources[route]], departures.gate_starts[ways.sources[route] + 1]
            while at > first and end_s - departures.ends_s[at - 1] < ways.spans_s[route, 1]:
                at -= 1
                gap_s, earlier = end_s - departures.ends_s[at], departures.rows[at]
                if gap_s <= ways.spans_s[route, 0]:
                    continue
                timing = ways.log_densities[route, BIN_OF_TICK[int((gap_s + MAX_OFFSET_S) * TICKS_PER_S)]]
                timing -= arrivals.log_flows[arrival]
                direction = ways.log_shares[route] - departures.log_unlinked[at] - arrivals.log_unlinked[arrival]
                coarse = calibrated(looks.curves, 0, coarse_log_odds(looks.coarse, looks.rarity, earlier, later))
                if coarse < UNLIKE_LOG_ODDS and timing + direction + MISLEADING_LOG_ODDS < max(scores[worst], -2.0):
                    continue
                found = cosine(looks.fine, looks.scales, earlier, later)
                twins = looks.twins[earlier] + looks.twins[later]
                coarse -= looks.twin_cost * twins
                expected = max(looks.likeness[looks.views[earlier], looks.views[later]] + ways.surplus[route], 0.01)
                both = coarse + calibrated(looks.curves, 1, fine_log_odds(found, expected, looks.freedom))
                both = max(both, MISLEADING_LOG_ODDS)
                if timing + direction + both > scores[worst]:
                    chosen[worst], by_route[worst], scores[worst] = earlier, route, timing + direction + both
                    cue = cues[worst]
                    cue[Cue.LOOKS.value], cue[Cue.TIMING.value], cue[Cue.DIRECTION.value] = both, timing, direction
                    cue[Cue.COARSE.value], cue[Cue.SIGMAS.value] = coarse, found * root
                    cue[Cue.EXPECTED_SIGMAS.value], cue[Cue.TWINS.value] = expected * root, twins
                    for place in range(arrival * SHORTLIST, (arrival + 1) * SHORTLIST):
                        if scores[place] < scores[worst]:
                            worst = place
    return chosen, by_route, cues
