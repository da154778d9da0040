"""Links the sightings of one embedding space as event time moves on, and keeps learning from them."""

from dataclasses import dataclass, field

import numpy as np

from topology.arrays import Floats, Mask, joined
from topology.graph.travel_time import MAX_TRAVEL_S
from topology.hints import Hint
from topology.journey import Link
from topology.learning.knowledge import ENOUGH_LINKS, Knowledge
from topology.linking.assignment import assign
from topology.linking.cues import INTO_REASONS
from topology.linking.weighing import Judge, Weighed
from topology.linking.window import Window
from topology.parts import Part
from topology.sighting import Sighting

LESSON_PER_CAMERA, MAX_LESSON_S = 300, 6 * 3600.0
"""The window keeps this many sightings, up to this age, even if they are too old to link. A quiet site needs them."""
STUDY_GROWTH = 1.5
SMALL_LESSON = 2500
"""One that is cheap enough to go over twice."""
WARM_UP_S, SETTLED_GROWTH = 600.0, 1.2
REVIEW_GROWTH, REVIEWS_PER_LOOK = 0.25, 3
YOUNG_BUDGET, GROWN_BUDGET = 12_000_000, 1_500_000
"""Of pairs of gates whose sketches are compared in one search for routes."""


@dataclass(frozen=True, slots=True)
class Method:
    hints: list[Hint]
    without: list[Part]
    delay_s: float
    """A sighting is linked this long after it ends, so that later ones can dispute its claim."""
    review_s: float
    """New routes are looked for at most this often."""
    judge: Judge | None


@dataclass(slots=True)
class Linker:
    """While it is young, it learns afresh from the whole window as that grows. Later it adds each link as it goes."""

    knowledge: Knowledge
    young: bool = True
    window: Window | None = None
    ids: list[str] = field(default_factory=list)
    journeys: list[str] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)
    """These three have an entry for each row of the window."""
    now_s: float = 0.0
    reviewed_s: float = 0.0
    unreviewed: int = 0
    reviews: int = 0
    settled: bool = True
    """False while each study still finds many new routes."""

    def advance(self, arrivals: list[Sighting], now_s: float, method: Method, *, last: bool = False) -> list[Link]:
        """Admit the arrivals, and give the links of the sightings whose delay is over, or of all if it is the last."""
        if arrivals and arrivals[0].end < self.now_s:
            admitted = set(self.ids)
            arrivals = [each for each in arrivals if each.id not in admitted]
        elapsed_s, self.now_s = abs(now_s - self.now_s) if self.now_s else 0, now_s
        self._forget(arrivals[0].end if arrivals else now_s - elapsed_s, method)
        if arrivals:
            self._admit(arrivals, elapsed_s, method)
        if not self.window:
            return []
        self._learn(self.window, method, last=last)
        return self._decide(self.window, np.inf if last else now_s - method.delay_s, elapsed_s, method)

    def forget_looks(self, before_s: float) -> None:
        """The window goes at half that age, so that a cohort which is drawn from it has time to serve."""
        halfway_s = max(before_s, (before_s + self.now_s) / 2)
        if self.window and len(old := np.flatnonzero(self.window.ends_s < halfway_s)):
            self._drop_first(self.window, int(old[-1]) + 1)
        self.knowledge.forget_looks(before_s)

    def _admit(self, arrivals: list[Sighting], elapsed_s: float, method: Method) -> None:
        window, ids = self.knowledge.take_in(arrivals, elapsed_s, method.without), [each.id for each in arrivals]
        self.window = joined(self.window, window) if self.window else window
        self.ids += ids
        self.journeys += ids
        self.steps += [0] * len(ids)
        self.unreviewed += len(ids)
        self.reviewed_s = self.reviewed_s or self.now_s

    def _learn(self, window: Window, method: Method, *, last: bool) -> None:
        known = self.knowledge
        if self.young:
            full = len(window) >= LESSON_PER_CAMERA * len(known.gates.cameras)
            if not self.unreviewed or not (
                full or last or len(window) >= STUDY_GROWTH * (len(window) - self.unreviewed)
            ):
                return
            self._study(window, method, final=full or last)
            self.young = not full
        elif abs(self.now_s - self.reviewed_s) >= method.review_s and self.unreviewed >= REVIEW_GROWTH * len(window):
            self.reviews += 1
            if self.reviews % REVIEWS_PER_LOOK == 1 or known.appearance.links < ENOUGH_LINKS:
                known.learn_looks(window)
            known.find_routes(window, method.hints, GROWN_BUDGET)
            known.tidy()
        else:
            return
        self.reviewed_s, self.unreviewed = self.now_s, 0

    def _study(self, window: Window, method: Method, *, final: bool) -> None:
        known, routes = self.knowledge, len(self.knowledge.routes)
        for thorough in (False, True) if len(window) < SMALL_LESSON or final else (False,):
            trial = known.recount(window, method.without) if known.routes else window
            known.learn_looks(trial)
            if known.find_routes(trial, method.hints, YOUNG_BUDGET, thorough=thorough):
                known.recount(window, method.without)
        known.tidy()
        self.settled = len(known.routes) < SETTLED_GROWTH * routes

    def _decide(self, window: Window, until_s: float, elapsed_s: float, method: Method) -> list[Link]:
        """A cold start waits for its routes, so that the vehicles which reveal them are linked too."""
        times_s = window.ends_s - self.knowledge.offsets_s[window.cameras]
        due = window.undecided & (times_s <= until_s)
        warming_up = self.young and not self.settled and until_s - window.ends_s.min() < WARM_UP_S
        if warming_up or not due.any() or not self.knowledge.routes:
            return []
        forecast, weighed = self.knowledge.weigh(window, method.judge, method.without, window.ends_s[due].min())
        self.knowledge.count(window, forecast, weighed, due, elapsed_s)
        window.undecided &= ~due
        return self._link(window, weighed, due, times_s)

    def _link(self, window: Window, weighed: Weighed, due: Mask, times_s: Floats) -> list[Link]:
        """A pair that runs against the clocks has been counted, so that it can correct them, but is no link."""
        pairs = weighed.pairs
        allowed = due[pairs.later] & (times_s[pairs.earlier] < times_s[pairs.later])
        chosen = assign(pairs.earlier, pairs.later, weighed.probabilities * allowed)
        chosen = chosen[np.argsort(times_s[pairs.later[chosen]], kind="stable")]
        window.followed[pairs.earlier[chosen]] = True
        confidences = weighed.probabilities[chosen].round(3).tolist()
        reasons = (pairs.cues[chosen] @ INTO_REASONS).round(1).tolist()
        links, rows = [], zip(pairs.earlier[chosen].tolist(), pairs.later[chosen].tolist(), strict=True)
        for (earlier, later), confidence, why in zip(rows, confidences, reasons, strict=True):
            journey, step = self.journeys[later], self.steps[later] = self.journeys[earlier], self.steps[earlier] + 1
            links.append(Link(self.ids[later], self.ids[earlier], journey, step, confidence, *why))
        return links

    def _forget(self, time_s: float, method: Method) -> None:
        """Keep what could lead to a sighting that was undecided at that time, and a lesson's worth."""
        if not self.window:
            return
        ages_s, lesson = abs(time_s - self.window.ends_s), LESSON_PER_CAMERA * len(self.knowledge.gates.cameras)
        in_lesson = (np.arange(len(ages_s)) >= len(ages_s) - lesson) & (ages_s < MAX_LESSON_S)
        kept = (ages_s < MAX_TRAVEL_S + method.delay_s) | in_lesson
        if count := int(kept.argmax()) if kept.any() else len(kept):
            self._drop_first(self.window, count)

    def _drop_first(self, window: Window, count: int) -> None:
        self.window, self.young = window.without_first(count), self.young and not self.knowledge.routes
        del self.ids[:count], self.journeys[:count], self.steps[:count]
