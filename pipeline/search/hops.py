"""The hops that a path may take: the matcher's links, and the pairs that it passed over."""

from typing import NamedTuple

from sqlalchemy import Connection

from pipeline.store.browsing import links_into
from topology.linking.cues import INTO_REASONS
from topology.linking.weighing import Weighed

LEAST_DOUBT = 0.001


class Hop(NamedTuple):
    """A topology.journey.Link that belongs to no journey."""

    sighting: str
    previous: str
    confidence: float
    looks: float
    timing: float
    direction: float
    path: float


def hops_in(store: Connection, ids: list[str], weighed: Weighed) -> dict[tuple[str, str], Hop]:
    """`ids` name the rows that were weighed. A pair gets no more than the doubt that its rival links leave.

    The matcher made those with all cameras in view, and a search reads only a few.
    """
    into, pairs = links_into(store, ids), weighed.pairs
    doubt_before = {link.sighting: max(1 - link.confidence, LEAST_DOUBT) for link in into.values()}
    doubt_after = {link.previous: doubt_before[link.sighting] for link in into.values()}
    columns = (pairs.earlier, pairs.later, weighed.probabilities, (pairs.cues @ INTO_REASONS).round(1))
    hops = {}
    for earlier, later, chance, reasons in zip(*(column.tolist() for column in columns), strict=True):
        previous, sighting = ids[earlier], ids[later]
        confidence = min(chance, doubt_after.get(previous, 1), doubt_before.get(sighting, 1))
        hops[previous, sighting] = Hop(sighting, previous, confidence, *reasons)
    for sighting, previous, _, _, *why in into.values():
        hops[previous, sighting] = Hop(sighting, previous, *why)
    return hops
