"""Keeps the totals in step with the stored sightings, heartbeats and links. Each is added once, whenever it comes."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from statistics import median

import numpy as np
from sqlalchemy import Connection

from pipeline.site.markings import Markings
from pipeline.store import batches
from pipeline.store.journeys import last_link
from pipeline.store.log import last_position
from pipeline.store.totals import Span, add_watched, erase_totals
from pipeline.totals import levels, stopping
from pipeline.totals.catalogue import Catalogue, Label, LabelKind, Recount, load_catalogue, save_catalogue
from pipeline.totals.journeys import Journeys, hops_of, link_totals, sighting_totals
from pipeline.totals.markings import parsed, stored_markings
from pipeline.totals.passes import Trace, decode_trace, passes_of
from pipeline.totals.table import Kind, Totals, TotalsByKind
from topology.arrays import Indices, Mask

BATCH = 20_000
"""One call takes so many records and so many links, which holds its transaction to about a second."""
CLOSED_AFTER_S = 2 * 3600
"""By then a period gets few late records, and is rolled up."""
VOTERS = 101
"""So many of the sightings that are deleted say what time that is, so that one wrong clock doesn't."""


def update_totals(store: Connection) -> bool:
    """Add a batch of what is new, and count a batch again if markings have changed. Returns whether more is waiting."""
    catalogue, position, link = load_catalogue(store), last_position(store), last_link(store)
    if not _is_behind(catalogue, position, link):
        return False
    markings, changes = stored_markings(store), []
    if catalogue.position < position:
        changes += _take_records(store, catalogue, markings, min(catalogue.position + BATCH, position))
    if catalogue.position == position and catalogue.link < link:
        changes += _take_links(store, catalogue, markings, link)
    if catalogue.recounts:
        changes += _count_again(store, catalogue, catalogue.recounts[0])
    for kind in Kind:
        levels.add(store, catalogue, kind, Totals.joined([totals for its_kind, totals in changes if its_kind is kind]))
    if catalogue.eras and (catalogue.position, catalogue.link) == (position, link):
        levels.roll_up(store, catalogue, int(min(catalogue.eras[-1][1], time.time()) - CLOSED_AFTER_S) // 60)
    save_catalogue(store, catalogue)
    return _is_behind(catalogue, position, link)


def finish_totals(store: Connection) -> None:
    """All that is waiting, in the caller's transaction."""
    while update_totals(store):
        pass


def settle_totals(store: Connection, position: int) -> None:
    """The rows up to that position of the log are about to be deleted. Their totals stay, by the quarter of an hour."""
    catalogue, wanted = load_catalogue(store), min(position, last_position(store))
    while catalogue.position < wanted or catalogue.link < last_link(store):
        update_totals(store)
        catalogue = load_catalogue(store)
    if ends_s := batches.ends_up_to(store, position, VOTERS):
        until_s = min(median(ends_s), time.time())
        nearby_s = max(end_s for end_s in (*ends_s, until_s) if end_s < until_s + CLOSED_AFTER_S)
        catalogue.note_deleted(int(nearby_s // 60) + 1)
        levels.drop_minutes(store, catalogue, int(until_s // 60))
        batches.drop_stops(store, position)
        save_catalogue(store, catalogue)


def forget_totals(store: Connection) -> None:
    """For recordings, whose sightings and links may be taken back. A live site's totals can't be made again."""
    if not load_catalogue(store).deleted:
        erase_totals(store)


def _is_behind(catalogue: Catalogue, position: int, link: int) -> bool:
    return catalogue.position < position or catalogue.link < link or bool(catalogue.recounts or catalogue.rolling)


def _take_records(store: Connection, catalogue: Catalogue, markings: Mapping[str, Markings], last: int) -> TotalsByKind:
    traces = list(map(decode_trace, batches.records_between(store, catalogue.position, last)))
    watched: dict[int, list[Span]] = defaultdict(list)
    heard = catalogue.named(LabelKind.CAMERA).keys() | {trace.camera for trace in traces}
    for camera, from_s, until_s in batches.beats_between(store, catalogue.position, last):
        # One of no length says nothing of a camera that has been heard from, and that any other is down.
        if from_s < until_s:
            watched[catalogue.number(Label(LabelKind.CAMERA, camera))].append((from_s, until_s))
        elif camera not in heard:
            watched.setdefault(catalogue.number(Label(LabelKind.CAMERA, camera)), [])
    add_watched(store, {camera: spans for camera, spans in watched.items() if spans})
    catalogue.position = last
    catalogue.with_heartbeats |= watched.keys()
    passes = passes_of(traces, markings, catalogue)
    catalogue.extend_eras(np.r_[passes.ends_s, passes.crossings.times_s], list(chain.from_iterable(watched.values())))
    return sighting_totals(passes)


@dataclass(frozen=True, slots=True)
class _StoredJourneys:
    journeys: Journeys
    traces: list[Trace]
    links: Indices
    positions: Indices
    stopped: Mask


def _journeys(store: Connection, after: int, last: int) -> _StoredJourneys | None:
    if not (rows := batches.journeys_with_links(store, after, last)):
        return None
    names, steps, numbers, positions, records = zip(*rows, strict=True)
    links = np.array(numbers)
    stopped = np.isin(links, batches.stopped_links(store, int(links[links > 0].min(initial=last)), last))
    journeys = Journeys(np.cumsum([0, *map(str.__ne__, names, names[1:])]), np.array(steps), links > after)
    return _StoredJourneys(journeys, list(map(decode_trace, records)), links, np.array(positions), stopped)


def _take_links(store: Connection, catalogue: Catalogue, markings: Mapping[str, Markings], newest: int) -> TotalsByKind:
    after = max(catalogue.link, batches.first_link(store) - 1)
    catalogue.link = min(after + BATCH, newest)
    count, doubt = batches.doubt_between(store, after, catalogue.link)
    catalogue.links, catalogue.doubt = catalogue.links + count, catalogue.doubt + doubt
    if not (found := _journeys(store, after, catalogue.link)):
        return []
    passes, rows = passes_of(found.traces, markings, catalogue), found.journeys.new_links()
    if len(rows):
        found.stopped[rows], recent = stopping.stopped(stopping.load_recent(store), hops_of(found.journeys, passes))
        stopping.save_recent(store, recent)
        rows = rows[found.stopped[rows]]
        batches.add_stops(store, found.links[rows].tolist(), found.positions[rows].tolist())
    return link_totals(found.journeys, passes, found.stopped)


def _count_again(store: Connection, catalogue: Catalogue, recount: Recount) -> TotalsByKind:
    """The newest first: what the new markings give, less what the old ones gave."""
    changed = {camera for camera in recount.old | recount.new if recount.old.get(camera) != recount.new.get(camera)}
    records = batches.records_between(store, recount.position - BATCH, recount.position, changed)
    traces, found = list(map(decode_trace, records)), _journeys(store, max(recount.link - BATCH, 0), recount.link)

    def totals_by(texts: dict[str, str]) -> TotalsByKind:
        markings = parsed(texts)
        linked = (
            link_totals(found.journeys, passes_of(found.traces, markings, catalogue), found.stopped) if found else []
        )
        passes = passes_of(traces, markings, catalogue)
        # A new line may be crossed before any sighting has ended.
        catalogue.extend_eras(passes.crossings.times_s, [])
        return sighting_totals(passes) + linked

    recount.position, recount.link = max(recount.position - BATCH, 0), max(recount.link - BATCH, 0)
    if recount.position < max(batches.first_position(store), 1) and recount.link < max(batches.first_link(store), 1):
        catalogue.recounts.remove(recount)
    return totals_by(recount.new) + [(kind, -totals) for kind, totals in totals_by(recount.old)]
