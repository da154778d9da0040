from itertools import product

import numpy as np
import pytest

from pipeline.answers.counts import counts
from pipeline.answers.od import flows
from pipeline.answers.question import Question
from pipeline.answers.travel_times import travel_times
from pipeline.answers.turns import turns
from pipeline.answers.volumes import volumes
from pipeline.site.markings import Markings
from pipeline.store import log, schema
from pipeline.store.journeys import add_links
from pipeline.store.settings import set_setting
from pipeline.totals import levels, updating
from pipeline.totals.markings import (
    adopt_site_file,
    is_recounting,
    rename_cameras,
    set_markings,
    set_zones,
    stored_markings,
    stored_zones,
)
from pipeline.totals.updating import finish_totals, forget_totals, settle_totals, update_totals
from tests.stock import journey, links_of, seen, stock, watched
from tests.traffic import DOWN, EPOCH_S, UP
from workers.errors import InputError

DAY_S = 86_400
TOP, BOTTOM = [(0, 0.3), (1, 0.3)], [(0, 0.7), (1, 0.7)]
DRAWN = Markings(lines={"top": TOP, "bottom": BOTTOM}, arms={"north": TOP, "south": BOTTOM})


def traffic(span_s, vehicles=150):
    rng = np.random.default_rng(0)
    return [
        journey(
            *zip(rng.choice(list("abcd"), length).tolist(), (at_s + 50 * np.arange(length)).tolist(), strict=True),
            path=[DOWN, UP][length % 2],
        )
        for at_s, length in zip(rng.uniform(0, span_s, vehicles), rng.integers(1, 6, vehicles), strict=True)
    ]


def everything(store, interval_s=900):
    answers = (counts, turns, travel_times, flows)
    return [list(answer(store, Question(interval_s=interval_s))) for answer in answers]


def afresh(store, interval_s=900):
    forget_totals(store)
    finish_totals(store)
    return everything(store, interval_s)


def test_totals_kept_as_a_live_site_would_equal_those_made_at_once(any_store, monkeypatch):
    # Records then come while some cameras are rolled up and others aren't, and some are too late for it.
    monkeypatch.setattr(levels, "CAMERAS_AT_ONCE", 2)
    monkeypatch.setattr(updating, "CLOSED_AFTER_S", 0)
    journeys = traffic(5 * 3600)
    sightings, links = sorted((each for one in journeys for each in one), key=lambda each: each.end), links_of(journeys)
    ends_s = {each.id: each.end for each in sightings}
    with any_store.writing() as store:
        set_markings(store, {"a": DRAWN, "b": DRAWN})
        for now_s in range(EPOCH_S, EPOCH_S + 7 * 3600, 1000):
            # Links lag, and everything comes twice.
            log.append(store, [each for each in sightings if now_s - 2000 < each.end <= now_s])
            log.append(store, [watched("a", now_s - EPOCH_S - 2000, now_s - EPOCH_S)])
            add_links(store, [link for link in links if now_s - 2100 < ends_s[link.sighting] <= now_s - 100])
            update_totals(store)
        kept = everything(store)
        assert sum(row.vehicles for row in kept[3]) == sum(len(each) > 1 for each in journeys)
        assert kept == afresh(store)


def test_any_span_of_months_adds_up_with_a_backlog_too(store):
    rng = np.random.default_rng(1)
    times_s = rng.uniform(-100 * DAY_S, 0, 150)
    for batch in (times_s[:100], times_s[100:]):
        stock(store, [seen("a", at_s) for at_s in batch.tolist()])
    for from_s, until_s in np.sort(rng.integers(-101 * 1440, 1440, (40, 2)) * 60).tolist():
        (whole,) = volumes(store, Question(EPOCH_S + from_s, EPOCH_S + until_s, None))
        assert (whole.vehicles or 0) == ((from_s <= times_s) & (times_s < until_s)).sum()
    for zone, interval_s in product(("UTC", "Pacific/Auckland", "Asia/Kathmandu"), (DAY_S, 7 * DAY_S, 3600)):
        set_setting(store, "timezone", zone)
        rows = list(volumes(store, Question(EPOCH_S - 99 * DAY_S + 420, EPOCH_S - 60, interval_s)))
        edges_s = [row.from_s for row in rows] + [rows[-1].until_s]
        assert [row.vehicles or 0 for row in rows] == np.histogram(EPOCH_S + times_s, edges_s)[0].tolist()


def test_markings_changed_twice_during_a_recount_give_what_a_fresh_count_does(store, monkeypatch):
    monkeypatch.setattr(updating, "BATCH", 100)
    journeys = traffic(3600)
    stock(store, journeys=journeys[:100])
    set_markings(store, {"a": DRAWN, "b": Markings(ignore=[[(0, 0), (1, 0), (1, 1), (0, 1)]])})
    assert update_totals(store)
    assert is_recounting(store)
    set_markings(store, {"a": Markings(lines={"top": BOTTOM}), "b": Markings(), "c": DRAWN})
    stock(store, journeys=journeys[100:])
    assert not is_recounting(store)
    assert everything(store) == afresh(store)


def delete_singles(store):
    settle_totals(store, log.last_position(store))
    for table in (schema.sightings, schema.links, schema.heartbeats):
        store.execute(table.delete())


def test_totals_outlive_the_single_rows(any_store):
    with any_store.writing() as store:
        set_markings(store, {"a": DRAWN})
        stock(store, [watched("a", 0, 12 * 3600)], traffic(12 * 3600))
        before = everything(store)
        delete_singles(store)
        forget_totals(store)
        assert everything(store) == before
        with pytest.raises(InputError, match="only 15-minute totals"):
            everything(store, 300)


def test_rows_that_were_never_added_up_are_before_they_go(store):
    log.append(store, [seen("a", 10)])
    delete_singles(store)
    assert [row.vehicles for row in volumes(store, Question())] == [1]


def test_line_drawn_after_sightings_were_deleted_has_no_count_of_them(store):
    stock(store, [seen("a", 890), watched("a", 0, 1800)])
    delete_singles(store)
    stock(store, [seen("a", 1000)])
    set_markings(store, {"a": Markings(lines={"top": TOP})})
    finish_totals(store)
    rows = [(row.line, row.vehicles, row.coverage) for row in counts(store, Question()) if row.direction == "down"]
    assert rows == [("top", None, 0), ("", 1, 1), ("top", 1, 1)]


def test_site_file_changes_only_what_changed_in_it(store):
    adopt_site_file(store, {"a": Markings(lines={"moved": TOP, "removed": TOP, "edited": TOP})}, {})
    set_markings(store, {"a": Markings(lines={"moved": BOTTOM, "removed": TOP, "edited": TOP, "drawn": TOP})})
    adopt_site_file(store, {"a": Markings(lines={"moved": TOP, "edited": BOTTOM})}, {})
    assert stored_markings(store) == {"a": Markings(lines={"moved": BOTTOM, "edited": BOTTOM, "drawn": TOP})}


def test_markings_and_zones_follow_cameras_that_swap_names(store):
    set_markings(store, {"a": DRAWN})
    set_zones(store, {"west": ["a"]})
    rename_cameras(store, {"a": "b", "b": "a"})
    assert (stored_markings(store), stored_zones(store)) == ({"b": DRAWN}, {"west": ["b"]})
