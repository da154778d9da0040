"""Whether the clocks and the links together fix a median travel time to within a tenth."""

import networkx as nx
import numpy as np

from topology.arrays import Floats
from topology.graph.travel_time import MAX_OFFSET_S

VERIFIED_SHARE = 0.1
MIN_VERIFIED_LINKS, WRONG_SHARE = 20, 0.01


def median_shares(links: float, sure_share: float) -> Floats:
    """The quantiles that bracket the true median. For each link that isn't sure, about one more is wrong or lost."""
    reach = min(WRONG_SHARE + max(1 - sure_share, 0) + 1 / np.sqrt(links), 0.5)
    return np.array([0.5 - reach, 0.5, 0.5 + reach])


def verified_s(clocks: nx.DiGraph, source: str, target: str, links: float, bracket_s: Floats) -> float | None:
    """The true median, if the clocks and the links together fix it to within a tenth. See `median_shares`."""
    measured_s, unsure_s = float(bracket_s[1]), float(np.diff(bracket_s).max())
    if links < MIN_VERIFIED_LINKS or source not in clocks or target not in clocks:
        return None
    limit_s = VERIFIED_SHARE * (measured_s + MAX_OFFSET_S)
    try:
        error_s, path = nx.single_source_dijkstra(clocks, source, target, limit_s, "error_s")
    except nx.NetworkXNoPath:
        return None
    ahead_s = nx.path_weight(clocks, path, "ahead_s")
    # Clocks that the roads can't tell apart are more likely right than the roads are.
    true_s = measured_s - ahead_s * (abs(ahead_s) > error_s / 2)
    return true_s if np.hypot(error_s, unsure_s) <= VERIFIED_SHARE * true_s else None
