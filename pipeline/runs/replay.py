"""`crosscam replay`: journeys from a file of sightings."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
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
from workers.errors import InputError
from workers.matcher import Graph

MAX_LINE_CHARACTERS = 1_000_000


@dataclass(frozen=True, slots=True)
class Replay:
    zone: ZoneInfo | None = None
    live: bool = False
    speed: float | None = None
    graph: Graph | None = None
    without: Sequence[Part] = ()


def replay(path: Path, folder: Path, options: Replay) -> None:
    sightings = read_sightings(path)
    # A file that is wrong from its first line makes no folder.
    replay_sightings(chain([next(sightings)], sightings), folder, options)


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


def read_sightings(path: Path) -> Iterator[Sighting]:
    """At least one."""
    decode, number, is_empty = msgspec.json.Decoder(Sighting, strict=False).decode, 0, True
    with path.open(encoding="utf-8-sig") as file:
        try:
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                if len(line) > MAX_LINE_CHARACTERS:
                    limit = f"longer than {MAX_LINE_CHARACTERS:,} characters"
                    raise InputError(f"{path}, line {number}: {limit}. Put one sighting on each line.")
                if line.strip():
                    is_empty = False
                    yield decode(line)
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text. Give a file of sightings, saved as UTF-8.") from None
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}: {error}. Each line must be one sighting; see docs/formats.md."
            ) from None
    if is_empty:
        raise InputError(f"{path} holds no sightings. Give a file with one JSON object on each line.")
