"""Keeps the totals in step with the stored sightings, heartbeats and links. Each is added once, whenever it comes."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from statistics import median

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.keeping import shelves, stoppers
from pipeline.answers.keeping.chains import Chains, hops_of, link_tallies, sighting_tallies
from pipeline.answers.keeping.ledger import Label, Ledger, Recount, Sort, load_ledger, save_ledger
from pipeline.answers.keeping.passes import Trace, decode_trace, passes_of
from pipeline.answers.keeping.tally import Kind, Tallies, Tally
from pipeline.answers.markings import parsed, stored_markings
from pipeline.site.markings import Markings
from pipeline.store import pages
from pipeline.store.journeys import last_link
from pipeline.store.log import last_position
from pipeline.store.totals import Span, add_watched, erase_totals
from topology.arrays import Indices, Mask
from workers.errors import InputError

PAGE = 20_000
"""One call takes so many records and so many links, which holds its transaction to about a second."""
CLOSED_AFTER_S = 2 * 3600
"""By then a period gets few late records, and is rolled up."""
VOTERS = 101
"""So many of the sightings that are deleted say what time that is, so that one wrong clock doesn't."""


def update_totals(store: Connection) -> bool:
    """Add a page of what is new, and count a page again if markings have changed. Returns whether more is waiting."""
    ledger, position, link = load_ledger(store), last_position(store), last_link(store)
    if not _is_behind(ledger, position, link):
        return False
    markings, tallies = stored_markings(store), []
    if ledger.position < position:
        tallies += _take_records(store, ledger, markings, min(ledger.position + PAGE, position))
    if ledger.position == position and ledger.link < link:
        tallies += _take_links(store, ledger, markings, link)
    if ledger.recounts:
        tallies += _count_again(store, ledger, ledger.recounts[0])
    for kind in Kind:
        shelves.add(store, ledger, kind, Tally.joined([tally for its_kind, tally in tallies if its_kind is kind]))
    if ledger.eras and (ledger.position, ledger.link) == (position, link):
        shelves.roll_up(store, ledger, int(min(ledger.eras[-1][1], time.time()) - CLOSED_AFTER_S) // 60)
    save_ledger(store, ledger)
    return _is_behind(ledger, position, link)


def finish_totals(store: Connection) -> None:
    """All that is waiting, in the caller's transaction."""
    while update_totals(store):
        pass


def is_recounting(store: Connection) -> bool:
    """Whether some totals still go by markings that have since changed."""
    return bool(load_ledger(store).recounts)


def refuse_while_recounting(store: Connection) -> None:
    """For files that would go on showing half-counted lines after the counting is done."""
    if is_recounting(store):
        raise InputError("Markings have changed, and the run is being counted again. Try again when that is done.")


def settle_totals(store: Connection, position: int) -> None:
    """The rows up to that position of the log are about to be deleted. Their totals stay, by the quarter of an hour."""
    ledger, wanted = load_ledger(store), min(position, last_position(store))
    while ledger.position < wanted or ledger.link < last_link(store):
        update_totals(store)
        ledger = load_ledger(store)
    if ends_s := pages.ends_up_to(store, position, VOTERS):
        until_s = min(median(ends_s), time.time())
        nearby_s = max(end_s for end_s in (*ends_s, until_s) if end_s < until_s + CLOSED_AFTER_S)
        ledger.note_deleted(int(nearby_s // 60) + 1)
        shelves.drop_minutes(store, ledger, int(until_s // 60))
        pages.drop_stops(store, position)
        save_ledger(store, ledger)


def forget_totals(store: Connection) -> None:
    """For recordings, whose sightings and links may be taken back. A live site's totals can't be made again."""
    if not load_ledger(store).deleted:
        erase_totals(store)


def _is_behind(ledger: Ledger, position: int, link: int) -> bool:
    return ledger.position < position or ledger.link < link or bool(ledger.recounts or ledger.rolling)


def _take_records(store: Connection, ledger: Ledger, markings: Mapping[str, Markings], last: int) -> Tallies:
    traces = list(map(decode_trace, pages.records_between(store, ledger.position, last)))
    watched: dict[int, list[Span]] = defaultdict(list)
    heard = ledger.named(Sort.CAMERA).keys() | {trace.camera for trace in traces}
    for camera, from_s, until_s in pages.beats_between(store, ledger.position, last):
        # One of no length says nothing of a camera that has been heard from, and that any other is down.
        if from_s < until_s:
            watched[ledger.number(Label(Sort.CAMERA, camera))].append((from_s, until_s))
        elif camera not in heard:
            watched.setdefault(ledger.number(Label(Sort.CAMERA, camera)), [])
    add_watched(store, {camera: spans for camera, spans in watched.items() if spans})
    ledger.position, ledger.beating = last, ledger.beating | watched.keys()
    passes = passes_of(traces, markings, ledger)
    ledger.extend_eras(np.r_[passes.ends_s, passes.crossings.times_s], list(chain.from_iterable(watched.values())))
    return sighting_tallies(passes)


@dataclass(frozen=True, slots=True)
class _Journeys:
    chains: Chains
    traces: list[Trace]
    links: Indices
    positions: Indices
    stopped: Mask


def _journeys(store: Connection, after: int, last: int) -> _Journeys | None:
    if not (rows := pages.journeys_with_links(store, after, last)):
        return None
    names, steps, numbers, positions, records = zip(*rows, strict=True)
    journeys = np.cumsum([0, *map(str.__ne__, names, names[1:])])
    links = np.array(numbers)
    stopped = np.isin(links, pages.stopped_links(store, int(links[links > 0].min(initial=last)), last))
    chains = Chains(journeys, np.array(steps), links > after)
    return _Journeys(chains, list(map(decode_trace, records)), links, np.array(positions), stopped)


def _take_links(store: Connection, ledger: Ledger, markings: Mapping[str, Markings], newest: int) -> Tallies:
    after = max(ledger.link, pages.first_link(store) - 1)
    ledger.link = min(after + PAGE, newest)
    count, doubt = pages.doubt_between(store, after, ledger.link)
    ledger.links, ledger.doubt = ledger.links + count, ledger.doubt + doubt
    if not (found := _journeys(store, after, ledger.link)):
        return []
    passes, rows = passes_of(found.traces, markings, ledger), found.chains.new_links()
    if len(rows):
        found.stopped[rows], recent = stoppers.stopped(stoppers.load_recent(store), hops_of(found.chains, passes))
        stoppers.save_recent(store, recent)
        rows = rows[found.stopped[rows]]
        pages.add_stops(store, list(map(pages.Stop, found.links[rows].tolist(), found.positions[rows].tolist())))
    return link_tallies(found.chains, passes, found.stopped)


def _count_again(store: Connection, ledger: Ledger, recount: Recount) -> Tallies:
    """The newest first: what the new markings give, less what the old ones gave."""
    changed = {camera for camera in recount.old | recount.new if recount.old.get(camera) != recount.new.get(camera)}
    records = pages.records_between(store, recount.position - PAGE, recount.position, changed)
    traces, found = list(map(decode_trace, records)), _journeys(store, max(recount.link - PAGE, 0), recount.link)

    def tallies(texts: dict[str, str]) -> Tallies:
        markings = parsed(texts)
        linked = link_tallies(found.chains, passes_of(found.traces, markings, ledger), found.stopped) if found else []
        passes = passes_of(traces, markings, ledger)
        # A new line may be crossed before any sighting has ended.
        ledger.extend_eras(passes.crossings.times_s, [])
        return sighting_tallies(passes) + linked

    recount.position, recount.link = max(recount.position - PAGE, 0), max(recount.link - PAGE, 0)
    if recount.position < max(pages.first_position(store), 1) and recount.link < max(pages.first_link(store), 1):
        ledger.recounts.remove(recount)
    return tallies(recount.new) + [(kind, -tally) for kind, tally in tallies(recount.old)]
