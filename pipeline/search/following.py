"""From one sighting to the vehicle's others: hops are weighed afresh around its journey, and max-sum joins them up."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import logit
from sqlalchemy import Connection

from pipeline.search.hops import Hop, hops_in
from pipeline.search.spaces import Space
from pipeline.search.surroundings import surroundings
from pipeline.store.browsing import find_sightings, journey_through
from topology.arrays import Indices
from topology.linking.chain import Hops, propose
from topology.sighting import Sighting
from workers.errors import InputError

ROUNDS = 3
"""Each can cross one break in the stored journey, at either end."""
MOST_HOPS = 16
LEADS_PER_ROUND, WORTH_FOLLOWING = 4, -1.0
NO_PATH, SUREST = 1e-4, 0.999
"""The chance of a sighting to which no path leads, before its looks count, and the most that any path is believed."""


@dataclass(frozen=True, slots=True)
class Match:
    sighting: Sighting
    looks: float
    path: float
    """Both are log-odds, in nats."""
    stops: list[tuple[Sighting, Hop | None]]
    """The proposed path between the query and the match, in the order of time. It is empty if there is none."""
    linked: bool
    """Whether the matcher put the two in one journey."""

    @property
    def score(self) -> float:
        return self.looks + self.path


@dataclass(frozen=True, slots=True)
class Found:
    query: Sighting
    matches: list[Match]
    compared: int


def follow(store: Connection, spaces: list[Space], sighting_id: str, limit: int) -> Found:
    query = find_sightings(store, [sighting_id]).get(sighting_id)
    if query is None:
        raise InputError(
            f"There is no sighting {sighting_id!r}. Give an id from the column `sighting` of the journeys."
        )
    if not query.embedding:
        raise InputError(f"{sighting_id} has no embedding, or no longer. Pick a more recent sighting.")
    space = next((each for each in spaces if each.holds(query)), None)
    if space is None:
        raise InputError(f"The matcher has learned nothing of {query.camera} yet. Search again once it has.")
    stops = _journey_near(store, query)
    search = _Search(store, space, query, {stop.id for stop in stops})
    for _ in range(ROUNDS):
        search.look_around(stops)
        matches = search.ranked(max(limit, 3 * MOST_HOPS))
        leads = [each for each in matches if each.score > WORTH_FOLLOWING and each.sighting.id not in search.visited]
        stops = [stop for lead in leads[:LEADS_PER_ROUND] for stop in _journey_near(store, lead.sighting)]
        if not stops:
            break
    return Found(query, matches[:limit], len(search.sightings) - 1)


def _journey_near(store: Connection, sighting: Sighting) -> list[Sighting]:
    return [stop.sighting for stop in journey_through(store, sighting.id, MOST_HOPS)]


@dataclass(slots=True)
class _Search:
    store: Connection
    space: Space
    query: Sighting
    journey: set[str]
    visited: set[str] = field(default_factory=set)
    sightings: dict[str, Sighting] = field(default_factory=dict)
    looks: dict[str, float] = field(default_factory=dict)
    hops: dict[tuple[str, str], Hop] = field(default_factory=dict)

    def look_around(self, stops: list[Sighting]) -> None:
        self.visited |= {stop.id for stop in stops}
        traffic = surroundings(self.store, self.space, [self.query, *filter(self.space.holds, stops)])
        ids, window = [each.id for each in traffic], self.space.window(traffic)
        self.sightings |= zip(ids, traffic, strict=True)
        self.looks |= zip(ids, self.space.likeness(window, ids.index(self.query.id)).tolist(), strict=True)
        self.hops = hops_in(self.store, ids, self.space.weigh(window)) | self.hops

    def ranked(self, limit: int) -> list[Match]:
        rows = {name: row for row, name in enumerate(self.sightings)}
        hops = [hop for hop in self.hops.values() if hop.previous in rows]
        earlier, later = np.array([(rows[hop.previous], rows[hop.sighting]) for hop in hops], np.intp).reshape(-1, 2).T
        potentials, everyone = np.log([hop.confidence for hop in hops]), np.arange(len(rows))
        query = np.full(len(rows), rows[self.query.id])
        before = propose(Hops.of(len(rows), later, earlier, potentials), query, everyone, MOST_HOPS)
        after = propose(Hops.of(len(rows), earlier, later, potentials), query, everyone, MOST_HOPS)
        chances = np.exp(np.maximum(before.scores, after.scores))
        paths, looks = logit(chances.clip(NO_PATH, SUREST)), np.array([self.looks[name] for name in rows])

        def proposed(row: int) -> Indices:
            if before.scores[row] > after.scores[row]:
                return before.pairs[row, : before.lengths[row]][::-1]
            return after.pairs[row, : after.lengths[row]]

        sightings, order = list(self.sightings.values()), np.argsort(-paths - looks, kind="stable")
        return [
            Match(
                sightings[row],
                float(looks[row]),
                float(paths[row]),
                self._stops([hops[hop] for hop in proposed(row)]) if chances[row] > NO_PATH else [],
                sightings[row].id in self.journey,
            )
            for row in order[order != query][:limit].tolist()
        ]

    def _stops(self, path: list[Hop]) -> list[tuple[Sighting, Hop | None]]:
        return [(self.sightings[path[0].previous], None), *((self.sightings[hop.sighting], hop) for hop in path)]
