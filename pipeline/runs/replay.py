"""`crosscam replay`: journeys from a file of sightings."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from zoneinfo import ZoneInfo

import msgspec

from pipeline.runs.matching import match_in_two_passes, match_live, set_start
from pipeline.runs.summary import print_summary
from pipeline.store import log
from pipeline.store.folder import claim, writing
from pipeline.store.settings import set_setting
from topology.parts import Part
from topology.sighting import Sighting
from workers.matcher import Graph


@dataclass(frozen=True, slots=True)
class Replay:
    zone: ZoneInfo | None = None
    live: bool = False
    speed: float | None = None
    graph: Graph | None = None
    without: Sequence[Part] = ()


def replay_sightings(sightings: Iterable[Sighting], folder: Path, options: Replay) -> None:
    """All are checked and stored in one transaction, so a bad one leaves the run as it was."""
    sightings, digest, read = iter(sightings), hashlib.sha256(), 0
    with writing(folder) as store:
        while page := list(islice(sightings, log.PAGE)):
            log.append(store, page)
            digest.update(msgspec.msgpack.encode(page))
            read += len(page)
        claim(store, folder, f"the sightings with checksum {digest.hexdigest()[:12]}")
        set_start(store, options.graph, options.without)
        if options.zone:
            set_setting(store, "timezone", options.zone.key)
        store.commit()
        if options.live:
            match_live(store, options.speed)
        else:
            match_in_two_passes(store, [])
        repeats = read - log.count_sightings(store)
        print_summary(store, folder, [f"{repeats:,} lines repeat an earlier id, and were dropped."] if repeats else [])
