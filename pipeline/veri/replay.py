"""`crosscam replay DIR`: a VeRi-776 split as camera streams. Vehicle ids cut the passes and score the journeys."""

from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np

from pipeline.bus import Bus
from pipeline.console import progress_bars, results
from pipeline.evaluation.truth import best_pairing, links_of
from pipeline.runs.replay import Replay, replay_sightings
from pipeline.store.folder import reading
from pipeline.store.journeys import journey_rows
from pipeline.veri.folder import Split, Veri
from pipeline.veri.looks import Looks, Source
from pipeline.veri.passes import TRIP_GAP_S, Passes, trips_of
from topology.arrays import Indices, unit_rows
from topology.sighting import Sighting, sighting_id

FRAME_0_S = 946_684_800
"""The data set has no dates, so its first frame is put at the start of the year 2000."""


def replay_split(veri: Veri, split: Split, source: Source, folder: Path, options: Replay) -> None:
    passes = Passes.labelled(split)
    groups = np.split(np.argsort(passes.of_picture, kind="stable"), np.bincount(passes.of_picture).cumsum()[:-1])
    groups.sort(key=lambda rows: rows[-1])
    blanks = _blank_sightings(veri, split, groups)
    looks = source.in_turn(groups)
    with closing(looks), closing(_through_bus(map(_described, blanks, looks), len(groups))) as sightings:
        replay_sightings(sightings, folder, options)
    with reading(folder) as store:
        journey_of = {row.sighting: row.journey for row in journey_rows(store)}
    ends = np.array([rows[-1] for rows in groups])
    vehicles = split.vehicles[ends]
    _print_score([journey_of[each.id] for each in blanks], vehicles, trips_of(split.pictures[ends], vehicles))


def _blank_sightings(veri: Veri, split: Split, groups: list[Indices]) -> list[Sighting]:
    sightings, begun = [], Counter[tuple[str, float]]()
    for rows in groups:
        camera = f"c{veri.camera_numbers[split.pictures.cameras[rows[0]]]:03}"
        start, end = (FRAME_0_S + split.pictures.times_s[rows[[0, -1]]]).round(3).tolist()
        name = sighting_id(camera, start, begun[camera, start])
        sightings.append(Sighting(v=1, id=name, camera=camera, start=start, end=end))
        begun[camera, start] += 1
    return sightings


def _described(blank: Sighting, looks: Looks) -> Sighting:
    embedding = unit_rows(looks.embeddings.mean(0, keepdims=True)).astype("<f2").tobytes()
    pose = None if looks.poses is None else tuple(looks.poses.mean(0).round(3).tolist())
    return msgspec.structs.replace(blank, pose=pose, model=looks.model, embedding=embedding)


def _through_bus(sightings: Iterator[Sighting], total: int) -> Generator[Sighting, None, None]:
    """The cameras publish on a thread of their own, while the caller stores."""
    bus: Bus[Sighting] = Bus()

    def publish() -> None:
        with closing(bus):
            for sighting in sightings:
                bus.publish(sighting)

    with ThreadPoolExecutor(1, "cameras") as pool, progress_bars() as bars, closing(bus):
        publishing, bar = pool.submit(publish), bars.add_task("Describing passes", total=total)
        while (entries := bus.take(wait_s=0.25)) is not None:
            bars.advance(bar, len(entries))
            yield from entries
        publishing.result()


def _print_score(journeys: list[str], vehicles: Indices, trips: list[Indices]) -> None:
    by_vehicle = best_pairing(Counter(zip(journeys, vehicles.tolist(), strict=True)))
    by_trip = best_pairing(Counter((journeys[row], number) for number, trip in enumerate(trips) for row in trip))
    found, true = links_of(journeys), {link for trip in trips for link in pairwise(trip.tolist())}
    right = sum(vehicles[earlier] == vehicles[later] for earlier, later in found)
    results.print(
        f"IDF1 {100 * by_vehicle / len(journeys):.1f} over {len(set(vehicles.tolist())):,} vehicles, and "
        f"{100 * by_trip / len(journeys):.1f} over their {len(trips):,} trips, which end where one goes unseen for "
        f"{TRIP_GAP_S / 60:.0f} minutes.\n{right:,} of {len(found):,} links join one vehicle's passes. "
        f"{len(found & true):,} of the trips' {len(true):,} links were found."
    )
