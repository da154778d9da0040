import numpy as np
import pytest

from pipeline.answers.od import BREAKS_PER_DOUBT, flows
from pipeline.answers.question import Question
from pipeline.store import log
from pipeline.store.journeys import add_links
from pipeline.totals.markings import set_zones
from pipeline.totals.updating import finish_totals
from tests.stock import journey, links_of, seen, stock, watched

WHOLE = Question(interval_s=None)


def test_table_between_cameras_and_between_zones(store):
    journeys = [journey(("a", 10), ("b", 50), ("c", 90)), journey(("a", 20), ("b", 60)), journey(("c", 30), ("a", 70))]
    stock(store, [seen("a", 15), watched("a", 0, 120), watched("c", 0, 60)], journeys)
    cells = [(row.origin, row.destination, row.vehicles, row.match_rate, row.coverage) for row in flows(store, WHOLE)]
    assert cells == [("a", "b", 1, 0.75, 1), ("a", "c", 1, 0.75, 0.5), ("c", "a", 1, 1, 0.5)]
    set_zones(store, {"east": ["b", "c"]})
    assert [(row.origin, row.destination, row.vehicles) for row in flows(store, WHOLE)] == [
        ("a", "east", 2),
        ("east", "a", 1),
    ]


def test_correction_mends_journeys_that_break_at_random(store):
    rng, pieces = np.random.default_rng(0), []
    for _ in range(1000):
        whole = journey(*zip("abcde", range(10, 210, 40), strict=True))
        cuts = [0, *(np.flatnonzero(rng.random(4) < 0.04) + 1).tolist(), 5]
        pieces += map(whole.__getitem__, map(slice, cuts, cuts[1:]))
    log.append(store, [each for piece in pieces for each in piece])
    add_links(store, links_of(pieces, 1 - 0.04 / BREAKS_PER_DOUBT))
    finish_totals(store)
    rows = {row.origin + row.destination: row for row in flows(store, WHOLE)}
    through = rows.pop("ae")
    assert (through.vehicles < 880, through.corrected) == (True, pytest.approx(1000, rel=0.04))
    assert sum(row.corrected for row in rows.values()) < sum(row.vehicles for row in rows.values()) / 4


def test_zone_does_not_swallow_a_camera_of_its_name(store):
    stock(store, journeys=[journey(("a", 10), ("b", 50))])
    set_zones(store, {"a": ["b"]})
    assert [(row.origin, row.destination) for row in flows(store, WHOLE)] == [("a (camera)", "a")]
