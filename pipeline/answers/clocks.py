"""What was known of the cameras' clocks on each day."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from statistics import median

import msgspec
import networkx as nx
from sqlalchemy import Connection

from pipeline.store.clocks import Evidence, clocks_by_day
from pipeline.units import DAY_S


@dataclass(frozen=True, slots=True)
class Clocks:
    network: nx.DiGraph
    """As `topology.graph.verified_times.verified_s` takes it."""
    sure_shares: dict[tuple[str, str], float]
    usual_sure_share: float
    groups: dict[str, int]
    """Cameras that two-way roads connect have the same number."""

    def can_compare(self, source: str, target: str) -> bool:
        return source == target or (source in self.groups and self.groups[source] == self.groups.get(target))

    def sure_share(self, source: str, target: str) -> float:
        return self.sure_shares.get((source, target), self.usual_sure_share)


class ClockHistory:
    def __init__(self, store: Connection, from_s: float, until_s: float) -> None:
        self._contents = clocks_by_day(store, int(from_s // DAY_S), int(until_s // DAY_S)) or {0: ()}
        self._days = list(self._contents)

    def at(self, time_s: float) -> Clocks:
        return _clocks(self._contents[self._days[max(bisect_right(self._days, time_s // DAY_S) - 1, 0)]])


@lru_cache(16)
def _clocks(contents: tuple[bytes, ...]) -> Clocks:
    districts, network = [msgspec.msgpack.decode(content, type=Evidence) for content in contents], nx.DiGraph()
    for first, second, ahead_s, error_s in (road for district in districts for road in district.roads):
        network.add_edge(first, second, ahead_s=ahead_s, error_s=error_s)
        network.add_edge(second, first, ahead_s=-ahead_s, error_s=error_s)
    shares = {(source, target): share for district in districts for source, target, share in district.sure_shares}
    groups = {name: number for number, names in enumerate(nx.weakly_connected_components(network)) for name in names}
    return Clocks(network, shares, median(shares.values() or [0.0]), groups)
