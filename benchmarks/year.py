"""Times the commands that read the store of big_store.py, and says what its disk goes to.

The baseline is SQLite reading a day's sightings. web.py times the same answers through the API.
"""

import argparse
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import select

from benchmarks.big_store import CAMERAS, DAY_S, DAYS, FIRST_S, LOOKS_DAYS, SINGLE_DAYS
from benchmarks.measure import CROSSCAM, measure
from pipeline.store import log, schema
from pipeline.store.database import open_store
from pipeline.store.selections import Selection

END_S = FIRST_S + DAYS * DAY_S
EXPORTS = (
    ("counts", "csv", (24, 168)),
    ("counts", "json", (24,)),
    ("counts", "geojson", (24,)),
    ("counts", "sumo", (24,)),
    ("turns", "csv", (24,)),
    ("peak-hours", "csv", (168,)),
    ("travel-times", "csv", (6, 24)),
    ("od", "csv", (24 * DAYS,)),
    ("journeys", "csv", (24, 96)),
    ("sightings", "jsonl", (24,)),
)
"""With their last hours. A short one and a long one should take the same memory."""


def time_commands(folder: Path) -> None:
    with open_store(folder).reading() as store:
        began, day = time.monotonic(), Selection(END_S - DAY_S, END_S)
        rows = sum(1 for _ in store.execute(select(schema.sightings).where(*day.conditions())))
        baseline_s = time.monotonic() - began
        sighting = next(log.in_time_order(store, Selection(END_S - 3600, END_S)))[0].id
    print(f"Baseline: {rows:,} rows in {baseline_s:.1f} s")
    with tempfile.TemporaryDirectory() as scratch:
        to = Path(scratch, "written")

        def show(name: str, *arguments: object) -> None:
            to.write_bytes(b"")
            took = measure(CROSSCAM, *arguments)
            with to.open("rb") as file:
                lines = sum(1 for _ in file)
            ratio = took.seconds / baseline_s
            print(f"{name:32}{lines:10,} lines {took.seconds:5.1f} s  x{ratio:<5.1f}{took.peak_mb:5.0f} MB", flush=True)

        for what, form, spans_h in EXPORTS:
            for hours in spans_h:
                first, last = (datetime.fromtimestamp(at_s, UTC).isoformat() for at_s in (END_S - hours * 3600, END_S))
                options = ("--format", form, "--from", first, "--until", last, "--to", to)
                show(f"{what}, {form}, {hours} h", "export", folder, what, *options)
        show("report, a year", "report", folder, "--to", to)
        show("search", "search", folder, sighting)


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
    parser.add_argument("part", choices=["disk", "commands"])
    arguments = parser.parse_args()
    {"disk": print_disk, "commands": time_commands}[arguments.part](arguments.folder)
