"""Links the sightings of one embedding space, as event time moves on."""

from dataclasses import dataclass, field

import numpy as np

from topology.arrays import Mask
from topology.assignment import assign, link_probabilities
from topology.candidates import RouteTable
from topology.journey import Link
from topology.similarity import centred_looks
from topology.travel_time import MAX_TRAVEL_S
from topology.window import Window

DELAY_S = 60.0
"""A sighting is linked this long after it ends, so that later ones can dispute its claim."""
MEMORY_S = DELAY_S + MAX_TRAVEL_S


@dataclass(slots=True)
class Linker:
    window: Window | None = None
    undecided: set[str] = field(default_factory=set)
    followed: set[str] = field(default_factory=set)
    journeys: dict[str, str] = field(default_factory=dict)
    """For the sightings in the window that follow another."""

    def add(self, arrivals: Window) -> None:
        self.window = Window.join([self.window, arrivals] if self.window else [arrivals])
        self.undecided.update(arrivals.ids)

    def decide(self, routes: RouteTable, now_s: float) -> list[Link]:
        """The links of the sightings whose delay is over."""
        if not self.window or not self.undecided:
            return []
        window = self.window
        open_rows = np.array([name in self.undecided for name in window.ids])
        due = open_rows & (window.ends_s <= now_s - DELAY_S)
        links = self._links(routes, window, open_rows, due) if due.any() and len(routes.sources) else []
        self.undecided.difference_update(window.ids[row] for row in np.flatnonzero(due).tolist())
        self.window = window.since(now_s - MEMORY_S)
        for name in window.ids[: len(window) - len(self.window)]:
            self.followed.discard(name)
            self.journeys.pop(name, None)
        return links

    def _links(self, routes: RouteTable, window: Window, open_rows: Mask, due: Mask) -> list[Link]:
        pairs = routes.candidates(window, centred_looks(window), open_rows)
        taken = np.array([name in self.followed for name in window.ids])
        log_odds = np.where(taken[pairs.earlier], -np.inf, routes.log_odds(pairs))
        probabilities = link_probabilities(pairs.earlier, pairs.later, log_odds)
        links = []
        for pair in assign(pairs.earlier, pairs.later, probabilities * due[pairs.later]).tolist():
            previous, sighting = window.ids[pairs.earlier[pair]], window.ids[pairs.later[pair]]
            self.followed.add(previous)
            self.journeys[sighting] = self.journeys.get(previous, previous)
            links.append(Link(previous, sighting, self.journeys[sighting], round(float(probabilities[pair]), 3)))
        return links
