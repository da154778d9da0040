"""A pair may be one vehicle's and still be no link, if a camera on the way saw the vehicle too."""

import numpy as np
from scipy.special import log_expit

from topology.arrays import Floats, matches
from topology.graph.forecast import Forecast
from topology.graph.routes import route_keys
from topology.graph.travel_time import bins_of
from topology.linking.cues import Cue, Pairs
from topology.linking.window import Window
from topology.looks.odds import Looks, looks_log_odds

PLAUSIBLE_LOG_ODDS = -1.0


def seen_between(window: Window, looks: Looks, forecast: Forecast, pairs: Pairs) -> Floats:
    """For each pair, the chance of the best path through a third sighting. Pairs are grouped by their later row.

    Each hop's odds are against any other vehicle at that gate, whatever else the third sighting is linked to.
    """
    log_odds = pairs.cues[:, Cue.LOOKS] + pairs.cues[:, Cue.TIMING] + np.log(forecast.shares[pairs.routes])
    rivals = np.flatnonzero(log_odds > PLAUSIBLE_LOG_ODDS)
    groups = np.diff(pairs.later, prepend=-1).astype(bool).cumsum()
    whole, places = matches(groups, groups[rivals])
    second = rivals[places]
    first, middle = pairs.earlier[whole], pairs.earlier[second]
    found, routes = matches(route_keys(window.exits[first], window.entries[middle]), forecast.routes.keys)
    whole, second, first, middle = whole[found], second[found], first[found], middle[found]
    density = forecast.log_densities[routes, bins_of(window.ends_s[middle] - window.ends_s[first])]
    flows = np.log(window.arrivals_per_s(middle)) if len(middle) else 0
    onward = looks_log_odds(looks, first, middle) + density + np.log(forecast.shares[routes] + 1e-12) - flows
    chances = np.zeros(len(pairs))
    np.maximum.at(chances, whole, np.exp(log_expit(onward) + log_expit(log_odds[second])) * (first != middle))
    return chances
