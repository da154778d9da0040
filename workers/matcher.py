"""The matcher worker: a pure function from one ordered log to links. It reads no clock."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from topology.candidates import RouteTable
from topology.graph import Hint
from topology.journey import Link
from topology.learning import Learner
from topology.linker import MEMORY_S, Linker
from topology.sighting import Record, Sighting, event_time
from topology.watermark import WRONG_CLOCK_S, Watermark
from topology.window import Window

TICK_S = 30.0
"""The matcher acts whenever the watermark passes a multiple of this."""


@dataclass(slots=True)
class Space:
    """All that is known of the sightings of one model. Those of different models never meet."""

    learner: Learner
    linker: Linker = field(default_factory=Linker)
    routes: RouteTable | None = None


@dataclass(slots=True)
class Matcher:
    """Its fields are its whole state, so a snapshot of them is enough to carry on from."""

    hints: list[Hint] = field(default_factory=list)
    learns: bool = True
    links: bool = True
    ordered: bool = False
    """Whether the log is known to be in the order of `end`, so that no camera need be waited for."""
    spaces: dict[str, Space] = field(default_factory=dict)
    watermark: Watermark = field(default_factory=Watermark)
    waiting: dict[str, Sighting] = field(default_factory=dict)
    now_s: float = 0.0

    def consume(self, records: Iterable[Record]) -> list[Link]:
        """The log holds each sighting once. One that comes too late for the window stays unlinked."""
        links = []
        for record in records:
            time_s = event_time(record)
            self.watermark.hear(record.camera, time_s)
            if not self.now_s - WRONG_CLOCK_S < time_s < self.now_s + TICK_S:
                now_s = (time_s if self.ordered else self.watermark.time_s()) // TICK_S * TICK_S
                # Time goes back only when the camera that set it turns out to have a wrong clock.
                if not self.now_s - WRONG_CLOCK_S < now_s <= self.now_s:
                    links += self._tick(now_s)
            if isinstance(record, Sighting) and record.embedding and time_s > self.now_s - MEMORY_S:
                self.waiting[record.id] = record
        return links

    def finish(self) -> list[Link]:
        """Decide everything, as the log has ended."""
        links = []
        for now_s in sorted({(sighting.end // TICK_S + 1) * TICK_S for sighting in self.waiting.values()}):
            links += self._tick(now_s)
        for space in self.spaces.values() if self.learns else ():
            space.learner.refit()
            space.routes = RouteTable.of(space.learner.graph)
        return links + self._tick(math.inf)

    def second_pass(self) -> "Matcher":
        """A matcher that starts the log again, and only applies what this one has learned."""
        spaces = {name: Space(space.learner, routes=space.routes) for name, space in self.spaces.items()}
        return Matcher(self.hints, learns=False, ordered=self.ordered, spaces=spaces)

    def _tick(self, now_s: float) -> list[Link]:
        self.now_s = now_s
        arrivals = defaultdict(list)
        for sighting in sorted(
            (each for each in self.waiting.values() if each.end < now_s), key=lambda each: (each.end, each.id)
        ):
            arrivals[f"{sighting.model}/{len(sighting.embedding or b'')}"].append(self.waiting.pop(sighting.id))
        for name, sightings in arrivals.items():
            self._admit(self.spaces.setdefault(name, Space(Learner(self.hints))), sightings)
        return [
            link for space in self.spaces.values() if space.routes for link in space.linker.decide(space.routes, now_s)
        ]

    def _admit(self, space: Space, sightings: list[Sighting]) -> None:
        window, graph = Window.of(sightings, space.learner.gates), space.learner.graph
        if self.learns:
            space.learner.study(window, eager=self.links)
        if space.routes is None or space.learner.graph is not graph:
            space.routes = RouteTable.of(space.learner.graph)
        if self.links:
            space.linker.add(window)
