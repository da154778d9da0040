"""The matcher reading Kafka, beside `replay --live` on the same sightings, and its memory as the hours pass.

Needs the tests' servers. The file is played again and again, each time later and with new ids.
"""

import argparse
import math
import re
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import msgspec
import psutil

from benchmarks.measure import CROSSCAM, measure
from pipeline.runs.sighting_file import read_sightings
from tests.broker import KafkaServer
from tests.postgres import Postgres
from tests.services import Service, write_site


def lengthen(source: Path, turns: int, path: Path) -> tuple[int, float]:
    """Returns how many sightings it wrote, and the hours that they span."""
    sightings = list(read_sightings(source))
    span_s = math.ceil(max(each.end for each in sightings) - min(each.end for each in sightings))
    with path.open("wb") as file:
        for turn in range(turns):
            shift_s = turn * span_s
            moved = [
                msgspec.structs.replace(
                    each, id=f"{turn}-{each.id}", start=each.start + shift_s, end=each.end + shift_s
                )
                for each in sightings
            ]
            file.write(msgspec.json.Encoder().encode_lines(moved))
    return turns * len(sightings), turns * span_s / 3600


def follow(folder: Path, total: int, *arguments: object) -> tuple[float, float, list[float]]:
    """A whole `crosscam matcher`: its seconds, those of CPU time, and its MB at each eighth of the log."""
    began, matcher, memory_mb = time.monotonic(), Service(folder, "matcher", *arguments), []
    process = psutil.Process(matcher.process.pid)
    while len(memory_mb) < 8:
        time.sleep(0.5 if len(memory_mb) < 7 else 0.2)
        # A matcher that is told to stop first links what it has stored.
        stored = re.search(r"^crosscam_sightings_stored_total\S* (\S+)", matcher.scrape(), re.MULTILINE)
        eighths = int(8 * float(stored[1]) / total) if stored else 0
        memory_mb += [process.memory_info().rss / 1e6] * (eighths - len(memory_mb))
    before_s = children_cpu_s()
    matcher.stop()
    return time.monotonic() - began, children_cpu_s() - before_s, memory_mb


def children_cpu_s() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--sqlite-only", action="store_true", help="Leave out the baseline and PostgreSQL.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        total, hours = lengthen(options.file, options.turns, file := folder / "sightings.jsonl")
        print(f"{total:,} sightings over {hours:.1f} hours")
        (kafka := KafkaServer(folder)).start()
        stack.callback(kafka.kill)
        site = write_site(folder / "site.yaml", kafka=(section := kafka.section()))
        print(
            f"replay --to-kafka: {total / measure(CROSSCAM, 'replay', file, '--to-kafka', site).seconds:,.0f} a second"
        )
        stores, baseline = {"SQLite": (site, "--out", folder / "run")}, None
        if not options.sqlite_only:
            (postgres := Postgres()).start()
            stack.callback(postgres.remove)
            stores["PostgreSQL"] = (write_site(folder / "pg.yaml", kafka=section, store=postgres.new_database()),)
            before_s = children_cpu_s()
            took = measure(CROSSCAM, "replay", file, "--live", "--out", folder / "replay")
            baseline = took.seconds, children_cpu_s() - before_s
            print(f"replay --live: {total / baseline[0]:,.0f} a second, {total / baseline[1]:,.0f} by CPU time")
        for name, arguments in stores.items():
            seconds, cpu_s, memory_mb = follow(folder, total, *arguments)
            print(f"Kafka to {name}: {total / seconds:,.0f} a second, {total / cpu_s:,.0f} by CPU time")
            if baseline:
                print(f"  of replay --live: {baseline[0] / seconds:.2f}, {baseline[1] / cpu_s:.2f} by CPU time")
            print("  MB at each eighth:", *(f"{each:.0f}" for each in memory_mb), flush=True)


if __name__ == "__main__":
    main()
