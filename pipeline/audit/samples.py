"""Draws the random samples that the user judges."""

import math
from collections.abc import Iterator

import numpy as np
from sqlalchemy import Connection, select

from pipeline.answers.question import Question
from pipeline.answers.reader import extent
from pipeline.answers.travel_times import travel_times
from pipeline.audit.judgements import (
    COUNTED_S,
    CountItem,
    LinkItem,
    Task,
    UnlinkedItem,
    minute_name,
    still_drawn,
    stored_judgements,
)
from pipeline.store.batches import first_position
from pipeline.store.log import decode_sighting, last_position
from pipeline.store.schema import links, sightings
from pipeline.store.settings import get_setting
from pipeline.store.stretches import stored_stretches
from pipeline.totals.markings import BLANK, ignored_areas, stored_markings
from pipeline.totals.passes import is_ignored
from topology.arrays import unit_rows
from topology.graph.travel_time import MAX_TRAVEL_S
from topology.sighting import Sighting
from workers.matcher import space_of

DRAWS, DRAWS_AT_ONCE = 5000, 100
CANDIDATES, MOST_RIVALS = 6, 2000


def next_link(store: Connection) -> LinkItem | None:
    """None if there is nothing left that has pictures."""
    for sighting, previous in _drawn(store, Task.LINK):
        record = previous and store.scalar(select(sightings.c.record).where(sightings.c.id == previous))
        if previous and record and decode_sighting(record).thumbnail:
            return LinkItem(sighting.id, previous)
    return None


def next_unlinked(store: Connection) -> UnlinkedItem | None:
    """One with no candidates is as much a part of the sample as any: judge it as "none"."""
    ignored = ignored_areas(store)
    decided_s = np.inf if get_setting(store, "matched") else (extent(store).until_s or 0) - MAX_TRAVEL_S
    for sighting, previous in _drawn(store, Task.UNLINKED):
        if not previous and sighting.embedding and sighting.end < decided_s and not is_ignored(sighting, ignored):
            return UnlinkedItem(sighting.id, _candidates(store, sighting))
    return None


def next_count(store: Connection) -> CountItem | None:
    """None on a run that has no recordings, or no whole minute of them left."""
    markings = stored_markings(store)
    done = {name for name, each in stored_judgements(store, Task.COUNT).items() if still_drawn(markings, each)}
    minutes = list(_recorded_minutes(store))
    rng = _random(Task.COUNT, len(done))
    for camera, from_s in (minutes[place] for place in rng.permutation(len(minutes))):
        if minute_name(camera, from_s) not in done:
            lines = list(markings.get(camera, BLANK).lines) or [""]
            return CountItem(camera, lines[rng.integers(len(lines))], from_s, from_s + COUNTED_S)
    return None


def _recorded_minutes(store: Connection) -> Iterator[tuple[str, int]]:
    """Each whole one's camera and start."""
    for each in stored_stretches(store):
        start_s, watched_s = each.stretch.start_s, each.stretch.duration_s if each.finished else each.done_s
        for minute in range(math.ceil(start_s / COUNTED_S), math.floor((start_s + watched_s) / COUNTED_S)):
            yield each.stretch.camera, minute * COUNTED_S


def _random(task: Task, judged: int) -> np.random.Generator:
    """Asking again gives the same item, so a hard one can't be passed over without saying so."""
    return np.random.default_rng([list(Task).index(task), judged])


def _drawn(store: Connection, task: Task) -> Iterator[tuple[Sighting, str | None]]:
    """Sightings that have a picture and aren't judged, each as likely as any other, with the one before each."""
    done, first = stored_judgements(store, task), first_position(store)
    count = last_position(store) - first + 1
    positions = (first + _random(task, len(done)).choice(count, min(count, DRAWS), replace=False)).tolist()
    query = select(sightings.c.position, sightings.c.record, links.c.previous).outerjoin(
        links, links.c.sighting == sightings.c.id
    )
    for at in range(0, len(positions), DRAWS_AT_ONCE):
        batch = positions[at : at + DRAWS_AT_ONCE]
        rows = {row.position: row for row in store.execute(query.where(sightings.c.position.in_(batch)))}
        for row in (rows[position] for position in batch if position in rows):
            if (sighting := decode_sighting(row.record)).thumbnail and sighting.id not in done:
                yield sighting, row.previous


def _candidates(store: Connection, sighting: Sighting) -> list[str]:
    """The sightings that look most like it, of those that left a camera before this one at about the right time."""
    around = Question(max(sighting.end - 3600, 0), sighting.end + 3600, None)
    rivals, looks = [], []
    for route in travel_times(store, around, target=sighting.camera, direct=True):
        # Only wrong clocks make a usual time negative.
        least_s = route.median_s / 3 if route.median_s > 0 else route.median_s - 20
        from_s, until_s = sighting.end - 1.5 * route.p95_s - 60, sighting.end - least_s
        query = select(sightings.c.record).where(
            sightings.c.camera == route.source, sightings.c.end.between(from_s, until_s)
        )
        seen = [
            each
            for each in map(decode_sighting, store.scalars(query.limit(MOST_RIVALS)))
            if each.thumbnail and each.id != sighting.id and space_of(each) == space_of(sighting)
        ]
        rivals += seen
        looks += [each.looks() for each in seen]
    if not rivals:
        return []
    every = unit_rows(np.array([sighting.looks(), *looks]))
    every = unit_rows(every - every.mean(0)) if len(every) > CANDIDATES else every
    return [rivals[place].id for place in np.argsort(-every[1:] @ every[0], kind="stable")[:CANDIDATES]]
