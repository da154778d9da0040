"""All that is known of a site, and how it is learned from unlabelled sightings by expectation-maximisation."""

from dataclasses import dataclass, field, replace
from itertools import compress

import networkx as nx
import numpy as np

from topology.arrays import Floats, Mask, padded, taken
from topology.graph.bridges import MIN_LINKS, skipping
from topology.graph.clocks import clock_network, estimate_offsets, witnesses
from topology.graph.forecast import Forecast
from topology.graph.gates import Gates
from topology.graph.origins import Origins
from topology.graph.routes import Routes
from topology.graph.travel_time import ZERO_BIN, histograms, quantiles_s
from topology.hints import Hint
from topology.learning.discovery import BACKWARD_S, discover
from topology.learning.loose_ends import LooseEnds
from topology.linking.assignment import MIN_CONFIDENCE, likeliest
from topology.linking.cues import Cue
from topology.linking.outages import dark_cameras
from topology.linking.weighing import Judge, Weighed, weigh
from topology.linking.window import NO_ROW, Window
from topology.looks.appearance import Appearance, UsualLooks, embeddings_of, learn_appearance
from topology.parts import Part
from topology.sighting import Sighting

SKIP_SHARE = 0.05
"""A newly found route that two others cover starts with this share of its evidence, so that no camera is skipped."""
SURE = 0.8
MIN_SHARE = 0.002
VAGUE_S, MIN_SURE_SHARE = 250.0, 0.35
"""A route with no sharp time and few sure links is only pairing off look-alikes that had no other partner."""
ENOUGH_LINKS = 1500.0
"""An appearance that was learned from more isn't given up for one learned from fewer."""


@dataclass(slots=True)
class Knowledge:
    """It is saved with the run, and another can start from it."""

    usual: UsualLooks
    appearance: Appearance
    gates: Gates = field(default_factory=Gates)
    routes: Routes = field(default_factory=lambda: Routes.unused(np.zeros(0, np.intp)))
    origins: Origins = field(default_factory=Origins)
    offsets_s: Floats = field(default_factory=lambda: np.zeros(0))
    """How far each camera's clock is ahead."""
    silent: list[str] = field(default_factory=list)
    """The cameras that seemed to be down when links were last counted."""
    cohort_from_s: float | None = None
    """No sighting in the appearance's cohort is older. Another run's counts as new when this one begins."""

    @classmethod
    def for_the_likes_of(cls, sighting: Sighting) -> "Knowledge":
        length = embeddings_of([sighting]).shape[1]
        return cls(UsualLooks(np.zeros((0, length), np.float32)), Appearance.unlearned(length))

    def take_in(self, sightings: list[Sighting], elapsed_s: float, without: list[Part]) -> Window:
        self.cohort_from_s = self.cohort_from_s or sightings[0].end
        entries, exits, views = self.gates.used_by(sightings, directed=Part.PGST not in without)
        self.offsets_s, embeddings = padded(self.offsets_s, len(self.gates.cameras)), embeddings_of(sightings)
        self.usual.add(embeddings, exits, len(self.gates), elapsed_s)
        bands = self.appearance.bands(embeddings.astype(np.float32) - self.usual.means()[exits])
        starts_s, ends_s = np.array([(each.start, each.end) for each in sightings], float).T.copy()
        columns = (starts_s, ends_s, entries, exits, views, embeddings, *bands, *Window.undecided_columns(len(exits)))
        return Window(*columns)

    def forecast(self, dark: Mask | None = None, without: list[Part] | None = None) -> Forecast:
        dark = np.zeros(len(self.offsets_s), bool) if dark is None else dark
        return Forecast.of(self.routes, self.gates, self.offsets_s, dark, without or [])

    def clocks(self) -> nx.DiGraph:
        forecast = self.forecast()
        return clock_network(witnesses(forecast.routes, forecast.direct, self.gates), list(self.gates.cameras))

    def weigh(
        self, window: Window, judge: Judge | None, without: list[Part], since_s: float
    ) -> tuple[Forecast, Weighed]:
        """The pairs that end in undecided rows. Cameras that were down at some time since then are bridged."""
        dark = dark_cameras(window, self.gates.passes(), since_s)
        self.silent = list(compress(self.gates.cameras, dark.tolist()))
        forecast = self.forecast(dark, without)
        return forecast, weigh(window, window.looks(self.appearance), forecast, self.origins, judge, without)

    def count(self, window: Window, forecast: Forecast, weighed: Weighed, due: Mask, elapsed_s: float) -> None:
        """Add the pairs of the `due` rows to the routes, and note each row's likeliest in the window."""
        chosen = due[weighed.pairs.later]
        pairs, weights, routes = taken(weighed.pairs, chosen), weighed.probabilities[chosen], forecast.routes
        best = likeliest(pairs.later, weights)
        earlier, later, by_route = pairs.earlier[best], pairs.later[best], pairs.routes[best]
        window.previous[later], window.confidence[later], window.cues[later] = earlier, weights[best], pairs.cues[best]

        # A hop past a camera that saw the vehicle would otherwise teach the graph to expect more of the same.
        gaps_s = window.ends_s[pairs.later] - window.ends_s[pairs.earlier]
        counts = histograms(pairs.routes, gaps_s, weights * (1 - pairs.cues[:, Cue.BETWEEN]), len(routes))
        unseen = histograms(
            by_route, window.starts_s[later] - window.ends_s[earlier], (weights[best] > SURE).astype(float), len(routes)
        )
        surplus = pairs.cues[:, Cue.SIGMAS] - pairs.cues[:, Cue.EXPECTED_SIGMAS] + forecast.surplus_sigmas[pairs.routes]
        departures, arrivals = self._passes(window, due, routes)
        surplus = np.bincount(pairs.routes, weights * surplus, len(routes)).astype(float)
        more = Routes(
            routes.keys,
            counts,
            recent=counts,
            timed=counts,
            unseen=unseen,
            sure=unseen.sum(1, float),
            departures=departures,
            arrivals=arrivals,
            surplus=surplus,
        )
        self.routes = routes.plus(more, forecast.learning, elapsed_s)

        came = (window.previous[earlier] != NO_ROW) & (window.confidence[earlier] > MIN_CONFIDENCE)
        came &= forecast.learning[by_route]
        origins = window.exits[window.previous[earlier[came]]]
        self.origins = self.origins.plus(origins, routes.keys[by_route[came]], weights[best][came])

    def recount(self, window: Window, without: list[Part]) -> Window:
        """Forget all counts, and take them from the window alone. Gives the window as it would now be linked."""
        trial, self.origins = window.reopened(), Origins()
        forecast, weighed = self.weigh(trial, None, without, np.inf)
        blank = replace(
            forecast, routes=Routes.unused(forecast.routes.keys), learning=np.ones(len(forecast.routes), bool)
        )
        self.count(trial, blank, weighed, trial.undecided, 0)
        self.routes, trial.undecided = replace(self.routes, recent=np.zeros_like(self.routes.recent)), ~trial.undecided
        return trial

    def learn_looks(self, window: Window) -> None:
        means = self.usual.means()
        examples = window.examples(means)
        if examples.weights.sum() >= min(self.appearance.links, ENOUGH_LINKS) / 2:
            self.appearance, self.cohort_from_s = learn_appearance(examples), float(window.ends_s.min())
            window.look_again(self.appearance, means)

    def forget_looks(self, before_s: float) -> None:
        """The next review then learns the appearance afresh."""
        if self.cohort_from_s is not None and self.cohort_from_s < before_s:
            cohort = np.zeros_like(self.appearance.cohort[:1])
            self.appearance, self.cohort_from_s = replace(self.appearance, cohort=cohort, links=0.0), None

    def find_routes(self, window: Window, hints: list[Hint], budget: int, *, thorough: bool = False) -> bool:
        """Whether it found any."""
        ends = LooseEnds.of(window, self.gates.crossings.sum(1), self.appearance.freedom, thorough=thorough)
        used = taken(self.routes, self.routes.links >= MIN_LINKS)
        guesses = discover(window, ends, self.gates, used, self.offsets_s, hints, budget)
        routes = self.routes.including(guesses.keys)
        places, counts = np.searchsorted(routes.keys, guesses.keys), np.zeros_like(routes.counts)
        counts[places] = guesses.counts
        counts[~routes.between(self.gates.oriented()), :ZERO_BIN] = 0
        skips = skipping(replace(routes, counts=routes.counts + counts), self.gates, self.offsets_s)
        counts[skips] *= SKIP_SHARE
        # A known route that turns out to skip a camera gives way too.
        exposed = skips & ~skipping(routes, self.gates, self.offsets_s)
        routes = replace(routes, counts=routes.counts * np.where(exposed, np.float32(SKIP_SHARE), 1)[:, None])
        departures, arrivals = self._passes(window, np.ones(len(window), bool), routes) * counts.any(1)
        self.routes = replace(
            routes,
            counts=routes.counts + counts,
            recent=routes.recent + counts * (routes.links >= MIN_LINKS)[:, None],
            departures=np.maximum(routes.departures, departures),
            arrivals=np.maximum(routes.arrivals, arrivals),
        )
        return bool(len(places))

    def tidy(self) -> None:
        """Set the clocks, turn round the routes that they show to run backwards, and drop those that are unused."""
        forecast = self.forecast()
        routes = forecast.routes
        # Without headings a road's two ways are one gate, and a route can't be told from the other's mirror image.
        oriented = forecast.direct & routes.between(self.gates.oriented())
        self.offsets_s = estimate_offsets(routes, oriented, self.gates)
        first_s, last_s = quantiles_s(routes.counts, [0.1, 0.9]).T - routes.shifts_s(self.offsets_s)
        vague = (last_s - first_s > VAGUE_S) & (routes.sure < MIN_SURE_SHARE * routes.links)
        used = routes.links >= np.maximum(MIN_LINKS, MIN_SHARE * routes.departures)
        backward = (first_s + last_s) / 2 < BACKWARD_S
        kept = ~vague & np.where(backward, used & oriented, used | forecast.bridged)
        self.routes = taken(routes, kept).turned_round(backward[kept], self.gates)

    def _passes(self, window: Window, rows: Mask, routes: Routes) -> Floats:
        sides = ((window.exits, routes.sources), (window.entries, routes.targets))
        return np.array([np.bincount(used[rows], minlength=len(self.gates))[ends] for used, ends in sides], float)
