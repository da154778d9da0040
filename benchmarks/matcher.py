"""How well `replay` links, whole and with each part left out, on simulated cities or on labelled folders."""

import argparse
import csv
import io
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import msgspec
import numpy as np

from benchmarks.measure import CROSSCAM, measure
from pipeline.evaluation.truth import best_pairing, links_of
from pipeline.simulator.city import City, drive
from pipeline.simulator.sensing import Sensing, sense
from topology.parts import Part

SITES = {
    "plain": (City(11, minutes=40), Sensing(11)),
    "faults": (City(12, minutes=40), Sensing(12, missed_share=0.15, clock_error_s=20, outages=3, lateness_s=8)),
    "noisy": (City(13, minutes=40, incidents=3), Sensing(13, length=64, noise=1.2)),
}
INTERVAL_S, MIN_VEHICLES = 300, 20
CONFIDENCE_BANDS = ((0.5, 0.7), (0.85, 0.95), (0.95, 1.01))


def simulate(folder: Path, city: City, sensing: Sensing) -> Path:
    sensed = sense(drive(city), sensing)
    folder.mkdir()
    (folder / "sightings.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(sensed.sightings))
    with (folder / "truth.csv").open("w", newline="") as file:
        rows = zip((each.id for each in sensed.sightings), sensed.vehicles, sensed.true_ends_s, strict=True)
        csv.writer(file).writerows([("sighting", "vehicle", "true_end_s"), *rows])
    return folder


def scores(folder: Path, exported: str) -> str:
    with (folder / "truth.csv").open() as file:
        truth = sorted(csv.DictReader(file), key=lambda row: float(row["true_end_s"]))
    in_journeys = list(csv.DictReader(io.StringIO(exported)))
    by_name, vehicle_of = {row["sighting"]: row for row in in_journeys}, {r["sighting"]: r["vehicle"] for r in truth}
    rows, vehicles = [by_name[row["sighting"]] for row in truth], [row["vehicle"] for row in truth]
    true_links, found = links_of(vehicles), links_of([row["journey"] for row in rows])

    def times(links: set[tuple[int, int]]) -> dict[object, list[float]]:
        cells = defaultdict(list)
        for one, other in links:
            left_s, came_s = (float(truth[at]["true_end_s"]) for at in (one, other))
            cells[rows[one]["camera"], rows[other]["camera"], came_s // INTERVAL_S].append(came_s - left_s)
        return cells

    found_times, busy = times(found), [cell for cell in times(true_links).items() if len(cell[1]) >= MIN_VEHICLES]
    figures = (
        best_pairing(Counter(zip((row["journey"] for row in rows), vehicles, strict=True))) / len(rows),
        np.mean([vehicles[one] == vehicles[other] for one, other in found]),
        len(found & true_links) / len(true_links),
        np.mean([abs(median(found_times.get(cell, [0])) / median(true) - 1) <= 0.1 for cell, true in busy]),
    )
    names = [vehicle_of[row["sighting"]] for row in in_journeys]
    confidence, right = np.array([float(row["confidence"] or 0) for row in in_journeys]), names == np.roll(names, 1)
    bands = [right[(confidence >= least) & (confidence < most)].mean() for least, most in CONFIDENCE_BANDS]
    return " ".join(f"{100 * figure:6.1f}" for figure in (*figures, *bands))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="each with sightings.jsonl and truth.csv")
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--graph", metavar="RUN")
    arguments = parser.parse_args()
    options = ["--live"] * arguments.live + (["--graph", arguments.graph] if arguments.graph else [])
    print(f"{'':26}  IDF1   prec. recall  times  right at confidence", *(f"{least}-" for least, _ in CONFIDENCE_BANDS))
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders or (simulate(Path(scratch, name), *site) for name, site in SITES.items()):
            for without in ([], *(["--without", part] for part in Part)):
                measure(
                    CROSSCAM,
                    "replay",
                    folder / "sightings.jsonl",
                    "--out",
                    run := Path(scratch, f"run-{folder.name}"),
                    *options,
                    *without,
                )
                figures = scores(folder, measure(CROSSCAM, "export", run, "journeys").output)
                print(f"{' '.join([folder.name, *without]):26}{figures}", flush=True)


if __name__ == "__main__":
    main()
