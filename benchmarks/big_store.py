"""Builds the store of a live site after a year: 200 cameras, ten million sightings in 30 days, and a year of totals.

Six hours of a simulated city are matched, and then repeated. Only the first day is added up: the rest are copies.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from msgspec.structs import replace
from sqlalchemy import Connection, select

from pipeline.runs.matching import match_in_two_passes
from pipeline.simulator.city import City, drive
from pipeline.simulator.sensing import EPOCH_S, Sensing, sense
from pipeline.site.markings import Markings
from pipeline.site.services import Retention
from pipeline.store import log, schema
from pipeline.store.cameras import place_camera
from pipeline.store.folder import writing
from pipeline.store.graphs import load_graph, save_graph
from pipeline.store.journeys import add_links, last_link
from pipeline.store.settings import set_setting
from pipeline.totals import levels
from pipeline.totals.catalogue import LabelKind, load_catalogue, save_catalogue
from pipeline.totals.markings import set_markings, set_zones
from pipeline.totals.updating import finish_totals
from topology.journey import Link
from topology.sighting import Heartbeat, Sighting

CAMERAS, DAYS, SINGLE_DAYS, LOOKS_DAYS = 200, 365, 30, 3
DAY_S, TILE_S, TILES_A_DAY, HEARTBEAT_S = 86_400, 21_600, 4, 10
TILE_SIGHTINGS = 83_400
FIRST_S = EPOCH_S // DAY_S * DAY_S - DAYS * DAY_S
JUNCTION = Markings(
    lines={"middle": [(0, 0.5), (1, 0.5)]},
    arms={
        "north": [(0.3, 0.3), (0.7, 0.3)],
        "east": [(0.7, 0.3), (0.7, 0.7)],
        "south": [(0.7, 0.7), (0.3, 0.7)],
        "west": [(0.3, 0.7), (0.3, 0.3)],
    },
)
"""Every tenth camera has these."""


class Tile:
    """Its sightings have the fields, and so the size, of a camera worker's."""

    def __init__(self) -> None:
        city = City(21, blocks=15, cameras=CAMERAS, minutes=TILE_S / 60 - 5, trips_per_hour=990)
        sensed, rng = sense(drive(city), Sensing(21, length=256, turns=True)), np.random.default_rng(0)
        picture = cv2.resize(rng.integers(0, 255, (8, 12, 3), np.uint8), (48, 36))
        facts = {"pose": (0.9, 0.02, 0.04, 0.04), "box_sizes": [(0.11, 0.12)] * 3, "path_s": [0.0, 1.1, 2.2]}
        facts["thumbnail"] = cv2.imencode(
            ".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
        )[1].tobytes()
        classes = rng.choice(
            ["car", "truck", "bus", "motorcycle"], sensed.vehicles.max() + 1, p=[0.85, 0.08, 0.02, 0.05]
        )
        self.sightings = [
            replace(each, id=f"{row:05}", vehicle_class=name, start=max(each.start, EPOCH_S), **facts)
            for row, (each, name) in enumerate(zip(sensed.sightings, classes[sensed.vehicles].tolist(), strict=True))
        ]
        if len(self.sightings) < TILE_SIGHTINGS:
            raise SystemExit(f"The city gave only {len(self.sightings):,} sightings.")
        self.cameras = [name for name, _ in Counter(each.camera for each in self.sightings).most_common()]
        with tempfile.TemporaryDirectory() as scratch, writing(Path(scratch)) as store:
            log.append(store, self.sightings)
            match_in_two_passes(store, [])
            query = select(*schema.links.c[Link._fields]).order_by(schema.links.c.number)
            self.links, self.graph = [Link(*row) for row in store.execute(query)], load_graph(store, "graph")
        self._bare = [replace(each, embedding=None, thumbnail=None) for each in self.sightings]

    def append(self, store: Connection, number: int, *, looks: bool, heartbeat_s: int = TILE_S) -> None:
        """As the nth six hours of the year."""
        from_s, tag = FIRST_S + number * TILE_S, f"{number:04}-"
        shift_s = from_s - EPOCH_S
        sightings: list[Sighting] = self.sightings if looks else self._bare
        beats = range(from_s, from_s + TILE_S, heartbeat_s)
        log.append(store, [Heartbeat(camera, at, at + heartbeat_s) for at in beats for camera in self.cameras])
        log.append(
            store,
            [replace(each, id=tag + each.id, start=each.start + shift_s, end=each.end + shift_s) for each in sightings],
        )
        add_links(store, [(tag + one, tag + other, tag + first, *rest) for one, other, first, *rest in self.links])


def build(folder: Path) -> None:
    tile, first = Tile(), (DAYS - SINGLE_DAYS) * TILES_A_DAY
    with writing(folder) as store:
        set_setting(store, "timezone", "Europe/London")
        set_setting(store, "retention", Retention().model_dump())
        set_markings(store, dict.fromkeys(tile.cameras[::10], JUNCTION))
        set_zones(store, {f"zone {number}": tile.cameras[number:100:10] for number in range(10)})
        for number, camera in enumerate(tile.cameras):
            place_camera(store, camera, (51.5 + number // 15 * 0.003, -0.14 + number % 15 * 0.004), None)
        for number in range(first, first + TILES_A_DAY):
            tile.append(store, number, looks=False)
        finish_totals(store)
        indexes = [*schema.sightings.indexes, *schema.links.indexes]
        for index in indexes:
            index.drop(store)
        for number in range(first + TILES_A_DAY, DAYS * TILES_A_DAY):
            left = DAYS * TILES_A_DAY - number
            tile.append(
                store, number, looks=left <= LOOKS_DAYS * TILES_A_DAY, heartbeat_s=HEARTBEAT_S if left == 1 else TILE_S
            )
            store.commit()
        for index in indexes:
            index.create(store)
            store.commit()
        save_graph(store, tile.graph)
        _copy_totals(store)
        store.commit()


def _copy_totals(store: Connection) -> None:
    catalogue, first = load_catalogue(store), FIRST_S // 60
    settled, end = (first + days * levels.DAY for days in (DAYS - SINGLE_DAYS, DAYS))
    cameras = list(catalogue.named(LabelKind.CAMERA).values())
    for level in (1, 2):
        levels.fill_level(store, catalogue, level, cameras, catalogue.rolled, settled + levels.DAY)
    store.exec_driver_sql("CREATE TEMP TABLE day AS SELECT * FROM totals WHERE level <= 2")
    store.exec_driver_sql("CREATE TEMP TABLE days (back INTEGER PRIMARY KEY)")
    store.exec_driver_sql("INSERT INTO days VALUES (?)", [(at - settled,) for at in range(first, end, levels.DAY)])
    store.execute(schema.totals.delete())
    for kind, level in store.exec_driver_sql("SELECT DISTINCT kind, level FROM day").all():
        store.exec_driver_sql(
            "INSERT INTO totals SELECT kind, level, camera, minute + back, content FROM day, days "
            "WHERE kind = ? AND level = ? AND (level > 0 OR back >= 0) ORDER BY camera, minute + back",
            (kind, level),
        )
        store.commit()
    store.exec_driver_sql(
        "INSERT INTO clocks SELECT day + back / 1440 - ?, district, content FROM clocks, days WHERE back / 1440 != ?",
        (SINGLE_DAYS - 1, SINGLE_DAYS - 1),
    )
    store.execute(schema.watched.update().values(from_s=first * 60, until_s=end * 60))
    catalogue.position, catalogue.link, catalogue.eras = (
        log.last_position(store),
        last_link(store),
        [(first * 60, end * 60)],
    )
    catalogue.rolled, catalogue.settled, catalogue.deleted = end, settled, settled
    for level in (3, 4):
        levels.fill_level(store, catalogue, level, cameras, 0, end)
    save_catalogue(store, catalogue)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    build(parser.parse_args().folder)
