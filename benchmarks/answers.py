"""Travel times and origin-destination tables against the truth of simulated cities, through `replay` and `export`."""

import argparse
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np

from benchmarks.junction import exported, geh
from benchmarks.matcher import SITES
from benchmarks.measure import CROSSCAM, measure
from pipeline.simulator import city as cities
from pipeline.simulator.city import City, Passage
from pipeline.simulator.sensing import EPOCH_S, Sensing, sense

STOPPING_SHARE, STOP_S = 0.02, (180, 600)
"""Of hops."""
INTERVAL_S, LEAST_VEHICLES, BUSY_PER_HOUR = 900, 20, 30
RIGHT_CLOCKS = {"faults, with right clocks": (SITES["faults"][0], replace(SITES["faults"][1], clock_error_s=0))}


def with_stoppers(city: City) -> tuple[list[list[Passage]], set[Passage]]:
    """Each vehicle's passages, and those that follow a stop. The city's own stops leave no record, so we make ours."""
    with patch.object(cities, "STOPPING_SHARE", 0):
        passages = cities.drive(city)
    rng, journeys, after_stops, delays_s = np.random.default_rng(city.seed), defaultdict(list), set(), Counter()
    for passage in passages:
        stops = passage.vehicle in journeys and rng.random() < STOPPING_SHARE
        delay_s = delays_s[passage.vehicle] = delays_s[passage.vehicle] + stops * rng.uniform(*STOP_S)
        passage = passage._replace(start_s=passage.start_s + delay_s, end_s=passage.end_s + delay_s)
        if passage.end_s < passages[-1].end_s:
            journeys[passage.vehicle].append(passage)
            after_stops |= {passage} if stops else set()
    return list(journeys.values()), after_stops


def name(passage: Passage) -> str:
    return f"c{passage.camera:02}"


def true_times(journeys: list[list[Passage]], after_stops: set[Passage], *, direct: bool) -> dict[tuple, list[float]]:
    """Of the vehicles that didn't stop, by their cameras and the interval of their arrival."""
    times_s = defaultdict(list)
    for journey in journeys:
        for place, last in enumerate(journey):
            met = set()
            for first, following in reversed(list(pairwise(journey[: place + 1]))):
                if following in after_stops or last.camera in met or (direct and met):
                    break
                if first.camera not in met:
                    times_s[name(first), name(last), last.end_s // INTERVAL_S].append(last.end_s - first.end_s)
                met.add(first.camera)
    return {cell: each for cell, each in times_s.items() if len(each) >= LEAST_VEHICLES}


def score_times(run: Path, true: dict[tuple, list[float]], *options: str) -> str:
    rows = {
        (row["from"], row["to"], (datetime.fromisoformat(row["start"]).timestamp() - EPOCH_S) // INTERVAL_S): row
        for row in exported(run, "travel-times", *options)
    }

    def within(cells: list[tuple], column: str, share: float) -> str:
        near = [
            cell in rows and abs(float(rows[cell][column]) / np.quantile(true[cell], share) - 1) <= 0.1
            for cell in cells
        ]
        return f"{np.mean(near or [np.nan]):.1%}"

    verified = [cell for cell in true if cell in rows and rows[cell]["verified"] == "true"]
    return (
        f"{len(true)} cells; within 10%: median {within(list(true), 'median_s', 0.5)}, "
        f"p95 {within(list(true), 'p95_s', 0.95)}, {len(verified)} verified medians {within(verified, 'median_s', 0.5)}"
    )


def score_od(run: Path, journeys: list[list[Passage]], per_hour: float, column: str) -> str:
    true = Counter((name(each[0]), name(each[-1])) for each in journeys if len(each) > 1)
    found = Counter({(row["origin"], row["destination"]): float(row[column]) for row in exported(run, "od")})
    good = {cell: geh(found[cell] * per_hour, true[cell] * per_hour) < 5 for cell in true | found}
    busy = [good[cell] for cell in true if true[cell] * per_hour >= BUSY_PER_HOUR]
    error = sum(abs(found[cell] - true[cell]) for cell in good) / true.total()
    return (
        f"GEH under 5 in {np.mean(list(good.values())):.1%} of {len(good)} cells and {np.mean(busy):.1%} of "
        f"{len(busy)} busy ones; absolute error {error:.1%}"
    )


def score_site(folder: Path, city: City, sensing: Sensing) -> None:
    journeys, after_stops = with_stoppers(city)
    sensed = sense(sorted((each for journey in journeys for each in journey), key=lambda each: each.end_s), sensing)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sightings.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(sensed.sightings))
    measure(CROSSCAM, "replay", folder / "sightings.jsonl", "--out", run := folder / "run")
    print("  next camera:", score_times(run, true_times(journeys, after_stops, direct=True), "--direct"))
    print("  any two:    ", score_times(run, true_times(journeys, after_stops, direct=False)))
    print("  as found:   ", score_od(run, journeys, 60 / city.minutes, "vehicles"))
    print("  corrected:  ", score_od(run, journeys, 60 / city.minutes, "corrected"), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the runs here")
    parser.add_argument("--seeds-from", type=int, default=0, help="1000 gives the cities that constants are fitted on")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for site, parts in (SITES | RIGHT_CLOCKS).items():
            print(site)
            city, sensing = (replace(part, seed=part.seed + arguments.seeds_from) for part in parts)
            score_site((arguments.work or Path(scratch)) / site, city, sensing)
