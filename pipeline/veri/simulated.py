"""Writes a folder in VeRi-776's layout from the simulator, with the quirks of the real download."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline.console import progress_bars
from pipeline.pictures import write_picture
from pipeline.simulator.portrait import portray
from pipeline.simulator.streets import LANE_M, Streets
from pipeline.simulator.traffic import STEP_S, Trip, drive
from pipeline.simulator.vehicles import Vehicle
from pipeline.simulator.viewpoint import Light
from pipeline.training.degrade import degrade
from pipeline.veri.folder import FRAMES_PER_S
from pipeline.veri.keypoints import ORIENTATIONS, Marks
from pipeline.veri.passes import PASS_GAP_S
from workers.boxes import Image
from workers.engines.resizing import cut_out, whole_pixels
from workers.errors import InputError

BLOCK_M, PER_LANE_HOUR = 160.0, 120
PICTURE_PX, PICTURES_PER_PASS, PICTURE_EVERY_S = 112, 6, 2 * STEP_S
MISSED_SHARE, RETURNING_SHARE, TEST_EVERY = 0.08, 0.15, 3
ANTICLOCKWISE = ("front", "left front", "left", "left rear", "rear", "right rear", "right", "right front")


@dataclass(frozen=True, slots=True)
class Camera:
    number: int
    along_m: float
    """Where it sees the street."""
    eye: tuple[float, float, float]
    light: Light
    backdrop: Image

    def photograph(self, vehicle: Vehicle, place: list[float], rng: np.random.Generator) -> tuple[Image, Marks]:
        east, north, up = np.subtract(self.eye, (*place[:2], 0))
        bearing, level_m = np.arctan2(north, east) - place[2], np.hypot(east, north)
        portrait = portray(vehicle, self.backdrop, bearing, np.arctan2(up, level_m), np.hypot(up, level_m), self.light)
        low, high = whole_pixels(portrait.box + rng.normal(0, 2, 4), np.array([PICTURE_PX, PICTURE_PX]))
        crop = degrade(cut_out(portrait.picture, np.r_[low, high]), rng, rng.uniform(0.5, 1))
        pixels = np.where(portrait.visible[:, None], (portrait.keypoints - low).clip(0), -1)
        return crop, Marks(pixels, ORIENTATIONS.index(ANTICLOCKWISE[round(bearing / (np.pi / 4)) % 8]))


def write_folder(folder: Path, camera_count: int, duration_s: float, seed: int) -> int:
    """Returns the number of pictures. Cameras stand along one street, one before and one after each junction."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give a new folder.")
    rng = np.random.default_rng(seed)
    cameras = [_camera(place, int(number), rng) for place, number in enumerate(rng.permutation(camera_count) + 1)]
    trips = drive(Streets((camera_count + 1) // 2, 1, BLOCK_M), rng, duration_s, PER_LANE_HOUR)
    seen = [
        (trip, passes)
        for trip in sorted(trips, key=lambda trip: trip.times_s[0])
        if (passes := _passes(trip, cameras, rng))
    ]
    owners = _owners([trip for trip, _ in seen], rng)
    tracks: dict[str, list[list[str]]] = {"train": [], "test": []}
    marks: dict[str, Marks] = {}
    with progress_bars() as bars:
        for (trip, passes), (number, vehicle) in zip(
            bars.track(seen, description="Photographing"), owners, strict=True
        ):
            part = "train" if number % TEST_EVERY else "test"
            for camera, times_s in passes:
                names = [f"{number:04}_c{camera.number:03}_{round(at * FRAMES_PER_S):08}_0.jpg" for at in times_s]
                tracks[part].append(names)
                for name, time_s in zip(names, times_s, strict=True):
                    picture, marks[name] = camera.photograph(vehicle, trip.place_at(time_s), rng)
                    write_picture(folder / f"image_{part}" / name, picture)
    _write_lists(folder, cameras, tracks, marks)
    return len(marks)


def _camera(place: int, number: int, rng: np.random.Generator) -> Camera:
    along_m = BLOCK_M * (place // 2 + (place % 2 - 0.5) * rng.uniform(0.4, 0.8))
    ahead, aside = rng.choice([-1, 1], 2) * rng.uniform((18, 4), (30, 12))
    backdrop = np.full((PICTURE_PX, PICTURE_PX, 3), rng.uniform(70, 140) + rng.normal(0, 6, 3)).astype(np.uint8)
    return Camera(number, along_m, (along_m + ahead, aside, rng.uniform(6, 11)), Light.random(rng), backdrop)


def _owners(trips: list[Trip], rng: np.random.Generator) -> list[tuple[int, Vehicle]]:
    """Each trip's vehicle and its number. Some trips go to a vehicle that has finished its own."""
    owners, idle = [], dict[int, Trip]()
    for number, trip in zip((rng.permutation(len(trips)) + 1).tolist(), trips, strict=True):
        finished = [other for other, earlier in idle.items() if earlier.times_s[-1] + PASS_GAP_S < trip.times_s[0]]
        if finished and rng.random() < RETURNING_SHARE:
            returning = int(rng.choice(finished))
            owners.append((returning, idle.pop(returning).vehicle))
        else:
            owners.append((number, trip.vehicle))
            idle[number] = trip
    return owners


def _passes(trip: Trip, cameras: list[Camera], rng: np.random.Generator) -> list[tuple[Camera, list[float]]]:
    """As in the data set, a trip that only one camera sees is left out."""
    passes = []
    for camera in cameras:
        step = np.abs(trip.places[:, 0] - camera.along_m).argmin()
        times_s = trip.times_s[step] + PICTURE_EVERY_S * (np.arange(PICTURES_PER_PASS) - PICTURES_PER_PASS // 2)
        near = (np.abs(trip.places[step, :2] - (camera.along_m, 0)) < 2 * LANE_M).all()
        if (
            near
            and max(trip.times_s[0], 0) <= times_s[0] < times_s[-1] < trip.times_s[-1]
            and rng.random() > MISSED_SHARE
        ):
            passes.append((camera, times_s.tolist()))
    return passes if len(passes) > 1 else []


def _numbers(marks: Marks) -> str:
    return " ".join(f"{number:.0f}" for number in [*marks.pixels.flat, marks.orientation])


def _write_lists(
    folder: Path, cameras: list[Camera], tracks: dict[str, list[list[str]]], marks: dict[str, Marks]
) -> None:
    def write(name: str, lines: list[str]) -> None:
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="gb2312", newline="\r\n")

    (folder / "image_query").mkdir(parents=True)
    names = {part: sorted(name for track in each for name in track) for part, each in tracks.items()}
    for part, listed in names.items():
        items = [f'<Item imageName="{name}" vehicleID="{name[:4]}" cameraID="{name[5:9]}" />' for name in listed]
        head = ['<?xml version="1.0" encoding="gb2312" ?>', "<!-- 模拟 -->", f'<Items number="{len(items)}">']
        write(f"{part}_label.xml", [*head, *items, "</Items>"])
    names["query"] = sorted({name[:9]: name for name in reversed(names["test"])}.values())
    for name in names["query"]:
        (folder / "image_query" / name).write_bytes((folder / "image_test" / name).read_bytes())
    for part, listed in names.items():
        write(f"name_{part}.txt", listed)
    write("test_track.txt", [" ".join(track) + " " for track in sorted(tracks["test"])])
    for part in tracks:
        write(f"keypoint_{part}.txt", [f"VeRi/image_{part}/{name} {_numbers(marks[name])}" for name in names[part]])
    write("camera_ID.txt", ["\t".join(str(camera.number) for camera in cameras)])
    rows = [[max(round(other.along_m - camera.along_m), 0) for other in cameras] for camera in cameras]
    write("camera_Dist.txt", ["\t".join(map(str, row)) for row in rows])
