"""Counts and turning counts from video of a simulated, queued four-arm junction, against the simulator's truth."""

import argparse
import csv
import io
import json
import math
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.measure import CROSSCAM, measure
from benchmarks.street import record
from pipeline.simulator import junction
from pipeline.simulator.film import Film
from pipeline.simulator.viewpoint import Light

FPS = 10


def geh(found: float, true: float) -> float:
    """Of hourly flows."""
    return math.sqrt(2 * (found - true) ** 2 / (found + true or 1))


def exported(run: Path, *arguments: object) -> list[dict[str, str]]:
    return list(csv.DictReader(io.StringIO(measure(CROSSCAM, "export", run, *arguments).output)))


def main(folder: Path, seed: int, minutes: int) -> None:
    town = junction.town(seed, minutes * 60)
    if not (site := folder / "site.yaml").exists():
        film = Film(town, junction.MAST, Light(), junction.SIZE)
        record(film, "mast", minutes * 60, FPS, {folder / "videos": lambda picture, *_: picture})
    site.write_text(
        json.dumps({"cameras": {"mast": {"source": "videos", **junction.markings().model_dump(exclude_none=True)}}})
    )
    measure(CROSSCAM, "run", site, "--out", run := folder / "run", "--cores", 1)
    whole = ("--interval", "all", "--all-classes")
    true, per_hour = junction.true_turns(town.trips, 0, minutes * 60), 60 / minutes
    found = Counter({(row["from_arm"], row["to_arm"]): int(row["vehicles"]) for row in exported(run, "turns", *whole)})
    print(f"{'from':11}{'to':11} true found   GEH")
    for turn in sorted(true | found):
        statistic = geh(found[turn] * per_hour, true[turn] * per_hour)
        print(f"{turn[0]:11}{turn[1]:11}{true[turn]:5}{found[turn]:6}{statistic:6.1f}")
    print(f"\n{'line':11}{'direction':11} true found error")
    lines = exported(run, "counts", *whole)
    for row in lines:
        crossed = sum(count for turn, count in true.items() if turn[row["direction"] == "out"] == row["line"])
        error = int(row["vehicles"]) / crossed - 1
        print(f"{row['line']:11}{row['direction']:11}{crossed:5}{row['vehicles']:>6}{error:6.1%}")
    print(f"All lines: {sum(int(row['vehicles']) for row in lines) / (2 * true.total()) - 1:+.1%}")
    print(f"With no line: {found.total() / true.total() - 1:+.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the video and the run here")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--minutes", type=int, default=15)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.work or Path(scratch), arguments.seed, arguments.minutes)
