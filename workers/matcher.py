"""The matcher worker: a pure function from one ordered log to links. It reads no clock."""

from collections import defaultdict
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from operator import attrgetter
from pathlib import Path

import msgspec
import numpy as np

from topology.graph.travel_time import MAX_TRAVEL_S
from topology.hints import Hint
from topology.journey import Link
from topology.learning.knowledge import Knowledge
from topology.linker import Linker, Method
from topology.linking.weighing import Judge
from topology.parts import Part
from topology.sighting import Record, Sighting, event_time
from topology.watermark import WRONG_CLOCK_S, Watermark
from workers.engines.path_lstm import PathScorer

PATH_LSTM = Path(__file__).parent / "weights" / "path_lstm.npz"

MAX_SPACES = 32
"""Beyond so many embedding spaces, those that have been idle the longest are forgotten."""
MAX_AHEAD = 100_000
"""So many sightings may wait far ahead of the matcher's time. Any that are further ahead stay unlinked."""

Graph = dict[str, Knowledge]
"""What has been learned of a site, for each embedding space."""


@dataclass(frozen=True, slots=True)
class Pace:
    tick_s: float
    """The matcher acts whenever the watermark passes a multiple of this."""
    delay_s: float
    ordered: bool
    """Whether the log is known to be in the order of `end`, so that no camera need be waited for."""
    review_s: float = 240.0


LIVE = Pace(30.0, 60.0, ordered=False)
FIRST_PASS = Pace(240.0, 30.0, ordered=True)
SECOND_PASS = Pace(240.0, 120.0, ordered=True, review_s=960.0)


@cache
def shipped_judge() -> Judge:
    return PathScorer(np.load(PATH_LSTM))


def space_of(sighting: Sighting) -> str:
    """Sightings of different spaces never meet."""
    return f"{sighting.model} ({len(sighting.embedding or b'') // 2} values)"


@dataclass(slots=True)
class Matcher:
    """Its fields are its whole state, so a snapshot of them is enough to carry on from."""

    hints: list[Hint] = field(default_factory=list)
    pace: Pace = LIVE
    without: list[Part] = field(default_factory=list)
    spaces: dict[str, Linker] = field(default_factory=dict)
    watermark: Watermark = field(default_factory=Watermark)
    waiting: dict[str, Sighting] = field(default_factory=dict)
    now_s: float = 0.0
    late: int = 0
    """How many sightings came too late for the window, or too early to be kept for it."""

    def start_from(self, graph: Graph) -> "Matcher":
        """From another run's. The clocks may have moved since, so its links are no witnesses of them."""
        return self._knowing(
            {name: replace(known, routes=known.routes.untimed(), cohort_from_s=None) for name, known in graph.items()}
        )

    def second_pass(self) -> "Matcher":
        """A matcher that starts the log again, from what this one has learned."""
        return Matcher(self.hints, SECOND_PASS, self.without)._knowing(self.graph())

    def graph(self) -> Graph:
        return {name: linker.knowledge for name, linker in self.spaces.items() if linker.now_s}

    def consume(self, records: Iterable[Record]) -> list[Link]:
        """A repeated sighting is dropped. One that comes too late for the window stays unlinked."""
        links, tick_s = [], self.pace.tick_s
        for record in records:
            time_s = event_time(record)
            may_tick = self.watermark.hear(record.camera, time_s, self.now_s + tick_s)
            if may_tick or time_s <= self.now_s - MAX_TRAVEL_S:
                now_s = (time_s if self.pace.ordered else self.watermark.time_s()) // tick_s * tick_s
                # Time goes back only when the cameras that set it are outvoted.
                if not self.now_s - MAX_TRAVEL_S < now_s <= self.now_s:
                    links += self._tick(now_s)
            if isinstance(record, Sighting) and record.embedding:
                if time_s > self.now_s - MAX_TRAVEL_S:
                    self.waiting.setdefault(record.id, _without_pictures(record))
                else:
                    self.late += 1
        return links

    def finish(self) -> list[Link]:
        """Decide everything, as the log has ended."""
        links, tick_s = [], self.pace.tick_s
        ticks_s = sorted({(each.end // tick_s + 1) * tick_s for each in self.waiting.values()}) or [self.now_s]
        for now_s, next_s in zip(ticks_s, [*ticks_s[1:], np.inf], strict=True):
            links += self._tick(now_s, last=next_s > now_s + MAX_TRAVEL_S)
        return links

    def forget_looks(self, before_s: float) -> None:
        """Keep no embedding of a sighting that ended before then."""
        self.waiting = {name: each for name, each in self.waiting.items() if each.end >= before_s}
        for linker in self.spaces.values():
            linker.forget_looks(before_s)

    def judge(self) -> Judge | None:
        return None if Part.PATH_LSTM in self.without else shipped_judge()

    def _knowing(self, graph: Graph) -> "Matcher":
        self.spaces = {name: Linker(deepcopy(known), young=False) for name, known in graph.items() if known.routes}
        return self

    def _tick(self, now_s: float, *, last: bool = False) -> list[Link]:
        self.now_s = now_s
        arrivals = self._take_arrivals()
        for name in sorted(arrivals.keys() - self.spaces.keys()):
            self.spaces[name] = Linker(Knowledge.for_the_likes_of(arrivals[name][0]))
        idle = [name for name, linker in self.spaces.items() if name not in arrivals and not linker.window]
        for name in sorted(idle, key=lambda name: self.spaces[name].now_s)[: max(0, len(self.spaces) - MAX_SPACES)]:
            del self.spaces[name]
        method = Method(self.hints, self.without, self.pace.delay_s, self.pace.review_s, self.judge())
        return [
            link
            for name in sorted(self.spaces)
            if arrivals[name] or self.spaces[name].window
            for link in self.spaces[name].advance(arrivals[name], now_s, method, last=last)
        ]

    def _take_arrivals(self) -> defaultdict[str, list[Sighting]]:
        """The waiting sightings whose time has come, by space. Those of a clock that is far ahead are given up."""
        arrivals, ahead = defaultdict(list), 0
        for sighting in sorted(self.waiting.values(), key=attrgetter("end", "id")):
            if sighting.end < self.now_s:
                arrivals[space_of(sighting)].append(self.waiting.pop(sighting.id))
            elif sighting.end > self.now_s + MAX_TRAVEL_S:
                is_passed = sighting.end < self.watermark.cameras[sighting.camera].until_s - MAX_TRAVEL_S
                if is_passed and sighting.end > self.now_s + WRONG_CLOCK_S:
                    del self.waiting[sighting.id]
                elif (ahead := ahead + 1) > MAX_AHEAD:
                    del self.waiting[sighting.id]
                    self.late += 1
        return arrivals


def _without_pictures(sighting: Sighting) -> Sighting:
    """They would only swell the snapshots."""
    has_any = sighting.thumbnail or sighting.samples
    return msgspec.structs.replace(sighting, thumbnail=None, samples=None) if has_any else sighting
