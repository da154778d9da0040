"""Keeps appending to a store, as a live matcher would."""

import time
from pathlib import Path
from uuid import uuid4

from msgspec.structs import replace
from sqlalchemy import select

from pipeline.store import log, schema
from pipeline.store.browsing import links_into
from pipeline.store.database import open_store
from pipeline.store.journeys import add_links
from pipeline.totals.updating import update_totals
from topology.sighting import Heartbeat

WRITTEN_PER_S, WRITTEN = 40, 20_000


def keep_writing(run: Path) -> None:
    """The run's latest sightings come again with their links, as if later: ten times as fast as big_store's came."""
    opened = open_store(run)
    while True:
        with opened.reading() as store:
            query = select(schema.sightings.c.record).order_by(schema.sightings.c.end.desc()).limit(WRITTEN)
            latest = list(map(log.decode_sighting, store.scalars(query)))[::-1]
            links = links_into(store, [each.id for each in latest])
        ids, shift_s = {each.id: uuid4().hex for each in latest}, latest[-1].end - latest[0].end
        for at in range(0, len(latest), WRITTEN_PER_S):
            batch = latest[at : at + WRITTEN_PER_S]
            later = [
                replace(each, id=ids[each.id], start=each.start + shift_s, end=each.end + shift_s) for each in batch
            ]
            linked = [links[each.id] for each in batch if each.id in links and links[each.id].journey in ids]
            with opened.editing() as store:
                log.append(store, [*later, *(Heartbeat(each.camera, each.start, each.end) for each in later)])
                add_links(store, [(ids[one], ids[other], ids[first], *rest) for one, other, first, *rest in linked])
                update_totals(store)
            time.sleep(1)
