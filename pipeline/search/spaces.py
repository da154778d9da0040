"""What the matcher has learned of each embedding space, put to a search's questions and never changed by them."""

from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from pipeline.store.graphs import load_graph
from pipeline.store.states import districts_with
from topology.arrays import Floats
from topology.graph.forecast import Forecast
from topology.learning.knowledge import Knowledge
from topology.linking.weighing import Weighed, weigh
from topology.linking.window import Window
from topology.looks.odds import MISLEADING_LOG_ODDS, looks_log_odds
from topology.sighting import Sighting
from workers.matcher import shipped_judge, space_of


@dataclass(frozen=True, slots=True)
class Space:
    name: str
    known: Knowledge
    forecast: Forecast

    def holds(self, sighting: Sighting) -> bool:
        return space_of(sighting) == self.name and sighting.camera in self.known.gates.cameras

    def window(self, sightings: list[Sighting]) -> Window:
        """They may be from any time, so each gate's usual look gives way to theirs."""
        known = replace(self.known, gates=deepcopy(self.known.gates), usual=deepcopy(self.known.usual))
        return known.take_in(sightings, np.inf, [])

    def weigh(self, window: Window) -> Weighed:
        """As the matcher does: by looks, PGST, the chain MRF's paths and the Path-LSTM."""
        looks = window.looks(self.known.appearance)
        return weigh(window, looks, self.forecast, self.known.origins, shipped_judge(), [])

    def likeness(self, window: Window, row: int) -> Floats:
        """The log-odds, from looks alone, that each row shows the same vehicle as that one."""
        log_odds = looks_log_odds(
            window.looks(self.known.appearance), np.full(len(window), row), np.arange(len(window))
        )
        return np.maximum(log_odds, MISLEADING_LOG_ODDS)


def load_spaces(store: Connection) -> list[Space]:
    """Each district has its own."""
    graphs = [load_graph(store, "graph", district) or {} for district in districts_with(store, "graph")]
    return [Space(name, known, known.forecast()) for graph in graphs for name, known in graph.items()]
