"""How well a search by sighting ranks a vehicle's other sightings, on simulated cities or on labelled folders."""

import argparse
import csv
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.matcher import SITES, simulate
from benchmarks.measure import CROSSCAM, measure
from pipeline.search.following import follow
from pipeline.search.spaces import load_spaces
from pipeline.store.browsing import journey_through
from pipeline.store.folder import reading

QUERIES, EVERYTHING = 200, 100_000


def average_precision(ranked: list[str], wanted: set[str]) -> float:
    ranks = np.flatnonzero([name in wanted for name in ranked]) + 1
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / len(wanted))


def scores(folder: Path, run: Path) -> str:
    """The stored journey is ranked outwards from the query. Looks alone rank the sightings that the search read."""
    vehicles = defaultdict(set)
    with (folder / "truth.csv").open() as file:
        for row in csv.DictReader(file):
            vehicles[row["vehicle"]].add(row["sighting"])
    others = {name: names - {name} for names in vehicles.values() for name in names if len(names) > 1}
    figures = []
    with reading(run) as store:
        spaces = load_spaces(store)
        for name in random.Random(0).sample(sorted(others), QUERIES):
            found, wanted = follow(store, spaces, name, EVERYTHING), others[name]
            journey = [stop.sighting for stop in journey_through(store, name) if stop.sighting.id != name]
            rankings = (
                [each.sighting.id for each in found.matches],
                [each.id for each in sorted(journey, key=lambda each: abs(each.end - found.query.end))],
                [each.sighting.id for each in sorted(found.matches, key=lambda each: -each.looks)],
            )
            figures.append([rankings[0][0] in wanted, *(average_precision(each, wanted) for each in rankings)])
    return " ".join(f"{100 * figure:12.1f}" for figure in np.mean(figures, 0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="each with sightings.jsonl and truth.csv")
    print(f"{'':16}{'rank-1':>12} {'mAP':>12} {'its journey':>12} {'looks alone':>12}")
    with tempfile.TemporaryDirectory() as scratch:
        for folder in parser.parse_args().folders or (simulate(Path(scratch, name), *SITES[name]) for name in SITES):
            measure(CROSSCAM, "replay", folder / "sightings.jsonl", "--out", run := Path(scratch, f"run-{folder.name}"))
            print(f"{folder.name:16}{scores(folder, run)}", flush=True)


if __name__ == "__main__":
    main()
