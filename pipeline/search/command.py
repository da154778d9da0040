"""What `crosscam search` does and prints."""

import getpass
import json
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, func, select

from pipeline.console import results, say
from pipeline.cores import claim_cores
from pipeline.printing.text import moment, table
from pipeline.search.following import Found, follow
from pipeline.search.lookalikes import AMONG, Lookalikes, Scope, lookalikes
from pipeline.search.spaces import load_spaces
from pipeline.store.database import open_store
from pipeline.store.schema import sightings
from pipeline.store.searches import log_search
from pipeline.store.settings import time_zone
from topology.sighting import Sighting


@dataclass(frozen=True, slots=True)
class Picture:
    path: Path
    camera: str | None
    near: str | None
    among: int | None
    weights: Path | None


def run_search(run: str, wanted: str | Picture, limit: int, *, as_json: bool) -> None:
    """A picture's best look-alike is then searched for in its turn."""
    claim_cores()
    with closing(open_store(run)) as opened:
        with opened.editing() as store:
            log_search(
                store,
                f"{getpass.getuser()} at the command line",
                wanted if isinstance(wanted, str) else wanted.path.read_bytes(),
            )
        with opened.reading() as store:
            spaces, zone = load_spaces(store), time_zone(store)
            if isinstance(wanted, Picture):
                query = _described(wanted)
                alike = lookalikes(store, spaces, query, _scope(store, wanted), limit)
                _print_lookalikes(alike, zone, as_json=as_json)
                wanted = alike.ranked[0][0].id
            _print_matches(follow(store, spaces, wanted, limit), zone, as_json=as_json)


def _described(wanted: Picture) -> Sighting:
    """A search by a sighting doesn't wait for these imports."""
    from pipeline.pictures import read_picture
    from pipeline.search.pictures import described, picture_engine

    picture = read_picture(wanted.path)
    return described(picture_engine(wanted.weights), picture)


def _scope(store: Connection, wanted: Picture) -> Scope:
    from pipeline.site.slices import parse_moment

    first_s, last_s = (store.scalar(select(extreme(sightings.c.end))) or 0 for extreme in (func.min, func.max))
    near_s = parse_moment(wanted.near, first_s, last_s, time_zone(store)) if wanted.near else None
    return Scope(near_s, wanted.camera, wanted.among or AMONG)


def _print_lookalikes(alike: Lookalikes, zone: ZoneInfo, *, as_json: bool) -> None:
    span = f"from {moment(alike.from_s, zone)} to {moment(alike.until_s, zone)}"
    say(f"Compared the picture with {alike.compared:,} sightings, {span}.")
    if as_json:
        for sighting, looks in alike.ranked:
            print(json.dumps(_record(None, sighting, score=looks, looks=looks)))
        return
    rows = [(each.id, each.camera, moment(each.end, zone), f"{looks:+.1f}") for each, looks in alike.ranked]
    results.print(table(("Look-alike", "Camera", "Time", ">Looks"), rows, most_rows=None))


def _print_matches(found: Found, zone: ZoneInfo, *, as_json: bool) -> None:
    query = found.query
    say(f"Compared {query.id}, at {query.camera} on {moment(query.end, zone)}, with {found.compared:,} sightings.")
    if as_json:
        for each in found.matches:
            record = _record(query.id, each.sighting, score=each.score, looks=each.looks, path=each.path)
            print(json.dumps(record | {"linked": each.linked, "proposed": [stop.id for stop, _ in each.stops]}))
        return
    rows = [
        (
            each.sighting.id,
            each.sighting.camera,
            moment(each.sighting.end, zone),
            *(f"{nats:+.1f}" for nats in (each.score, each.looks, each.path)),
            " > ".join(stop.camera for stop, _ in each.stops) or "none",
        )
        for each in found.matches
    ]
    headings = ("Sighting", "Camera", "Time", ">Score", ">Looks", ">Path", "Proposed path")
    results.print(table(headings, rows, most_rows=None))
    results.print("Scores are log-odds. Above zero, the same vehicle is likelier than not.")


def _record(query: str | None, sighting: Sighting, **nats: float) -> dict[str, object]:
    record = {"query": query, "sighting": sighting.id, "camera": sighting.camera, "end": sighting.end}
    return record | {name: round(value, 1) for name, value in nats.items()}
