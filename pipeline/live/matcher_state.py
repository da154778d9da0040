"""A district's snapshot: its matcher, and how far that has read the stored log."""

import math
import time
from dataclasses import dataclass, field

from sqlalchemy import Connection

from pipeline.store.districts import note_saved
from pipeline.store.graphs import save_graph
from pipeline.store.states import save_state
from pipeline.totals.markings import IgnoredAreas
from topology.graph.travel_time import MAX_TRAVEL_S
from workers.matcher import Matcher


@dataclass(slots=True)
class MatcherState:
    matcher: Matcher
    position: int
    ticked_at_s: float
    """When, by the wall clock, the matcher's time last moved."""
    ignored: IgnoredAreas = field(default_factory=dict)

    def forget_looks(self, now_s: float, keep_s: float) -> None:
        # Sightings may lie some way ahead of the matcher's time, which stands still while the log does.
        kept_s = keep_s - MAX_TRAVEL_S - (now_s - self.ticked_at_s)
        self.matcher.forget_looks(self.matcher.now_s - kept_s if kept_s > 0 else math.inf)

    def save(self, store: Connection, district: int, content: bytes) -> None:
        """`content` is its snapshot. The graph is stored apart too, for readers."""
        save_state(store, "snapshot", content, district)
        if graph := self.matcher.graph():
            save_graph(store, graph, district)
        note_saved(store, district, time.time())
