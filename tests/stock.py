"""Fills a store by hand, with no matcher, so that its totals are known."""

from itertools import count, pairwise

from pipeline.store import log
from pipeline.store.journeys import add_links
from pipeline.totals.updating import finish_totals
from tests.traffic import DOWN, EPOCH_S
from topology.journey import Link
from topology.sighting import Heartbeat, Sighting

_numbers = count()


def seen(camera, at_s, path=DOWN, **fields):
    """It ends that long after the epoch, which is a Monday at 07:00 UTC."""
    fields = {"id": f"s{next(_numbers)}", "start": EPOCH_S + at_s - 4, "vehicle_class": "car"} | fields
    return Sighting(v=1, camera=camera, end=EPOCH_S + at_s, path=path, **fields)


def watched(camera, from_s, until_s):
    return Heartbeat(camera, EPOCH_S + from_s, EPOCH_S + until_s)


def journey(*visits, **fields):
    """Each visit is a camera and a time."""
    return [seen(camera, at_s, **fields) for camera, at_s in visits]


def links_of(journeys, confidence=1.0):
    """In the order of their arrivals, as a matcher gives them."""
    links = [
        (later.end, Link(later.id, earlier.id, each[0].id, step, confidence, 0, 0, 0, 0))
        for each in journeys
        for step, (earlier, later) in enumerate(pairwise(each), 1)
    ]
    return [link for _, link in sorted(links)]


def stock(store, records=(), journeys=()):
    log.append(store, [*records, *(sighting for each in journeys for sighting in each)])
    add_links(store, links_of(journeys))
    finish_totals(store)
