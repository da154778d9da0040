"""Times answers and exports on the store that big_store.py builds, while another process writes as a matcher does.

What it writes stays in the store.
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from multiprocessing.synchronize import Event
from pathlib import Path
from statistics import median

from msgspec.structs import replace
from sqlalchemy import Connection, select

from benchmarks.big_store import CAMERAS, DAY_S, DAYS, FIRST_S, LOOKS_DAYS, SINGLE_DAYS, TILE_S, TILES_A_DAY
from benchmarks.measure import CROSSCAM, measure
from pipeline.answers.counts import counts
from pipeline.answers.od import flows
from pipeline.answers.question import Question
from pipeline.answers.reader import extent
from pipeline.answers.routes import route_states, usual_times
from pipeline.answers.travel_times import travel_times
from pipeline.answers.turns import turns
from pipeline.answers.volumes import volumes
from pipeline.audit.samples import next_link, next_unlinked
from pipeline.store import log, schema
from pipeline.store.database import open_store
from pipeline.store.journeys import add_links
from pipeline.store.selections import Selection
from pipeline.totals.updating import update_totals
from topology.journey import Link

END_S = FIRST_S + DAYS * DAY_S
REPEATS, WRITTEN_A_SECOND = 5, 200


def keep_writing(folder: Path, under_way: Event) -> None:
    """The last six hours of the year again, a batch a second, after all that is stored."""
    run = open_store(folder)
    with run.reading() as store:
        shift_s = (extent(store).until_s - END_S) // 3600 * 3600 + 3600 + TILE_S
        sightings = [each for page in log.in_time_order(store, Selection(END_S - TILE_S, END_S)) for each in page]
        query = select(*schema.links.c[Link._fields]).where(
            schema.links.c.sighting.between(*(f"{DAYS * TILES_A_DAY - 1}{sign}" for sign in "-."))
        )
        links = {row.sighting: row for row in store.execute(query)}
    tag, took_s = f"{shift_s:.0f}+", []
    for first in range(0, len(sightings), WRITTEN_A_SECOND):
        batch = sightings[first : first + WRITTEN_A_SECOND]
        with run.editing() as store:
            log.append(
                store,
                [replace(each, id=tag + each.id, start=each.start + shift_s, end=each.end + shift_s) for each in batch],
            )
            rows = [links[each.id] for each in batch if each.id in links]
            add_links(store, [(tag + one, tag + other, tag + origin, *rest) for one, other, origin, *rest in rows])
            began = time.process_time()
            update_totals(store)
            took_s.append(time.process_time() - began)
        if len(took_s) == 10:
            print(
                f"update_totals, for {WRITTEN_A_SECOND} sightings and their links: {median(took_s) * 1000:.0f} ms",
                flush=True,
            )
        under_way.set()
        time.sleep(1)


def questions(store: Connection) -> dict[str, Callable[[Connection], Iterable[object]]]:
    route = max(route_states(store, END_S - 3600), key=lambda state: state.usual.vehicles if state.usual else 0)
    pair, junction = (route.source, route.target), (next(turns(store, Question(END_S - 900, END_S))).camera,)
    # These ends fall inside a day, so every level of the totals is read.
    year, day = (FIRST_S + 33_300, END_S - 33_300), (END_S - 100 * DAY_S, END_S - 99 * DAY_S)
    return {
        "every route at one moment": lambda store: route_states(store, day[0] + 30_000),
        "a route's day, by 15 minutes": lambda store: travel_times(store, Question(*day), *pair),
        "a route's usual times for a day": lambda store: usual_times(store, *pair, *day),
        "a route's year, as a whole": lambda store: travel_times(store, Question(*year, None), *pair),
        "a route's year, by day": lambda store: travel_times(store, Question(*year, DAY_S), *pair),
        "a camera's counts for a day": lambda store: counts(store, Question(*day, cameras=pair[:1])),
        "a camera's counts for a year, by day": lambda store: counts(store, Question(*year, DAY_S, pair[:1])),
        "a junction's turns for a year": lambda store: turns(store, Question(*year, None, junction)),
        "every camera's total for a year": lambda store: volumes(store, Question(*year, None)),
        "origins and destinations for a day": lambda store: flows(store, Question(*day, None)),
        "origins and destinations for a year": lambda store: flows(store, Question(*year, None)),
        "the audit's next two samples": lambda store: [next_link(store), next_unlinked(store)],
    }


def time_answers(folder: Path) -> None:
    run = open_store(folder)
    with run.reading() as store:
        asked = questions(store)
        began = time.process_time()
        store.exec_driver_sql("SELECT camera, count(*) FROM sightings GROUP BY camera").all()
        baseline_s = time.process_time() - began
    print(f"Baseline, each camera's total for 30 days from the sightings themselves: {baseline_s * 1000:.0f} ms")
    for name, answer in asked.items():
        took = []
        for _ in range(REPEATS):
            began = time.monotonic(), time.process_time()
            with run.reading() as store:
                rows = sum(1 for _ in answer(store))
            took.append((time.monotonic() - began[0], time.process_time() - began[1]))
        wall_s, cpu_s = map(median, zip(*took, strict=True))
        print(
            f"{name:40}{rows:7,} rows {wall_s * 1000:5.0f} ms, CPU {cpu_s * 1000:4.0f} ms, x{cpu_s / baseline_s:.2f}",
            flush=True,
        )


def time_exports(folder: Path) -> None:
    """The memory of a short one and a long one should be the same."""
    for what, spans_h in (("counts", (24, 168)), ("travel-times", (24, 48)), ("journeys", (24, 96))):
        for hours in spans_h:
            span = [datetime.fromtimestamp(at_s, UTC).isoformat() for at_s in (END_S - hours * 3600, END_S)]
            to = folder / ".export"
            took = measure(CROSSCAM, "export", folder, what, "--from", span[0], "--until", span[1], "--to", to)
            with to.open("rb") as file:
                rows = sum(1 for _ in file)
            to.unlink()
            print(f"export {what}, {hours} h: {rows:,} rows, {took.seconds:.0f} s, {took.peak_mb:.0f} MB", flush=True)


def print_disk(folder: Path) -> None:
    """Tables with their indexes. Run it before anything is added."""
    with open_store(folder).reading() as store:
        pages = "dbstat('main', 1) JOIN sqlite_schema USING (name)"
        query = f"SELECT tbl_name, sum(pageno) * 16384 FROM {pages} GROUP BY tbl_name"
        sizes = dict(store.exec_driver_sql(query).all())
        minutes = store.exec_driver_sql("SELECT sum(length(content)) FROM totals WHERE level = 0").scalar()
        beats = store.exec_driver_sql("SELECT count(*) FROM heartbeats").scalar()
        recent = next(log.in_time_order(store, Selection(END_S - 3600, END_S)))
        each_day = log.count_sightings(store) / CAMERAS / SINGLE_DAYS
    looks = each_day * sum(len(each.embedding) + len(each.thumbnail) for each in recent) / len(recent)
    singles = (sizes["sightings"] + sizes["links"] + minutes - looks * CAMERAS * LOOKS_DAYS) / CAMERAS / SINGLE_DAYS
    totals = (sizes["totals"] - minutes) / CAMERAS / DAYS
    parts = {"looks": looks, "single rows": singles, "heartbeats": sizes["heartbeats"] / beats * 8640, "totals": totals}
    print(f"{sum(sizes.values()) / 1e9:.1f} GB in all. For one camera and a day of {each_day:,.0f} sightings:")
    print(", ".join(f"{name} {size / 1e3:,.0f} kB" for name, size in parts.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", choices=["disk", "answers", "exports"])
    arguments = parser.parse_args()
    if arguments.part != "disk":
        under_way = multiprocessing.Event()
        multiprocessing.Process(target=keep_writing, args=[arguments.folder, under_way], daemon=True).start()
        if not under_way.wait(300):
            raise SystemExit("The writer didn't start.")
    {"disk": print_disk, "answers": time_answers, "exports": time_exports}[arguments.part](arguments.folder)
