"""Reads a VeRi-776 folder. File names carry every label that is used, so its XML and track lists are not opened."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from topology.arrays import Floats, Indices, Mask
from workers.errors import InputError

FRAMES_PER_S = 25
"""Assumed: the data set doesn't say."""
MAX_CAMERAS = 100
HELD_OUT_EVERY = 3
"""A third of the training vehicles is about as much traffic as the test split."""
NAME = re.compile(r"(\d{1,9})_c(\d{1,9})_(\d{1,9})_\d+\.jpg")
NUMBER = re.compile(r"\d+(\.\d*)?([eE][-+]?\d+)?")


@dataclass(frozen=True, slots=True)
class Pictures:
    """All that a method is told of pictures or passes, besides their looks. Rows are in the order of time."""

    cameras: Indices
    """Places in camera_ID.txt, which lists the cameras along the road."""
    times_s: Floats

    def __len__(self) -> int:
        return len(self.cameras)

    def __getitem__(self, rows: Indices | Mask) -> "Pictures":
        return Pictures(self.cameras[rows], self.times_s[rows])

    @property
    def span_s(self) -> float:
        return max(float(np.ptp(self.times_s)), 1.0)

    def soon_after(self, earlier: Indices, later: Indices, gap_s: float) -> tuple[Indices, Indices]:
        """The pairs of a row from each sorted list in which the second is at most that long after the first."""
        first = np.searchsorted(self.times_s[later], self.times_s[earlier], "left")
        counts = np.searchsorted(self.times_s[later], self.times_s[earlier] + gap_s, "right") - first
        places = np.arange(counts.sum()) + np.repeat(first - counts.cumsum() + counts, counts)
        return earlier.repeat(counts), later[places]


@dataclass(frozen=True, slots=True)
class Split:
    folder: Path
    names: list[str]
    vehicles: Indices
    lines: Indices
    """Each picture's place in the split's list of names."""
    pictures: Pictures

    @property
    def has_pictures(self) -> bool:
        return any(self.folder.glob("*.jpg"))

    def only(self, chosen: Mask) -> "Split":
        names = [self.names[row] for row in np.flatnonzero(chosen).tolist()]
        return Split(self.folder, names, self.vehicles[chosen], self.lines[chosen], self.pictures[chosen])


@dataclass(frozen=True, slots=True)
class Veri:
    folder: Path
    train: Split
    test: Split
    queries: Indices
    """Rows of the test split."""
    camera_numbers: list[int]
    distances_m: Floats

    def held_out(self) -> "Veri":
        """The same task within the training split, for choosing settings."""
        chosen = np.unique(self.train.vehicles, return_inverse=True)[1] % HELD_OUT_EVERY == 0
        test = self.train.only(chosen)
        queries = np.unique(np.c_[test.vehicles, test.pictures.cameras], axis=0, return_index=True)[1]
        return replace(self, train=self.train.only(~chosen), test=test, queries=queries)


def read_veri(folder: Path) -> Veri:
    if not (folder / "camera_ID.txt").exists():
        raise InputError(
            f"{folder} has no camera_ID.txt. Give the VeRi-776 folder that holds it, camera_Dist.txt and image_test."
        )
    numbers, distances_m = _read_cameras(folder)
    train, test = (_read_split(folder, part, numbers) for part in ("train", "test"))
    rows = {name: row for row, name in enumerate(test.names)}
    queries = _read_names(folder, "query")
    if strays := [name for name in queries if name not in rows]:
        raise InputError(f"The query {strays[0]} is not in {folder}'s test split. Restore it from the download.")
    return Veri(folder, train, test, np.array([rows[name] for name in queries]), numbers, distances_m)


def read_lines(path: Path) -> dict[int, list[str]]:
    """The words of each line that has any, by the line's number."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8, or restore it from the download.") from None
    return {number: line.split() for number, line in enumerate(lines, 1) if line.strip()}


def read_numbers(path: Path) -> list[Floats]:
    rows = []
    for number, words in read_lines(path).items():
        if strays := [word for word in words if not NUMBER.fullmatch(word) or float(word) > 1e9]:
            raise InputError(f"{path}, line {number}: {strays[0][:40]!r} is not a number. Put spaces between numbers.")
        rows.append(np.array(words, float))
    return rows


def file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _read_cameras(folder: Path) -> tuple[list[int], Floats]:
    numbers = [int(number) for row in read_numbers(folder / "camera_ID.txt") for number in row]
    if not 2 <= len(set(numbers)) == len(numbers) <= MAX_CAMERAS:
        raise InputError(f"{folder / 'camera_ID.txt'} must list from 2 to {MAX_CAMERAS} camera numbers, each once.")
    rows = read_numbers(folder / "camera_Dist.txt")
    if [len(row) for row in rows] != [len(numbers)] * len(numbers):
        raise InputError(
            f"{folder / 'camera_Dist.txt'} must have {len(numbers)} lines of {len(numbers)} distances, "
            "in the order of camera_ID.txt."
        )
    return numbers, np.maximum(rows, np.transpose(rows))


def _read_names(folder: Path, part: str) -> list[str]:
    listing, pictures = folder / f"name_{part}.txt", folder / f"image_{part}"
    if listing.exists():
        places = {file_name(" ".join(words)): f"{listing}, line {line}" for line, words in read_lines(listing).items()}
    else:
        places = {path.name: str(pictures) for path in sorted(pictures.glob("[!.]*.jpg"))}
    if not places:
        raise InputError(f"{folder} has no names in {listing.name} or {pictures.name}. Restore them from the download.")
    for name, place in places.items():
        if not NAME.fullmatch(name):
            raise InputError(
                f"{place}: {name[:60]!r} is not a name like 0002_c002_00030600_0.jpg. Rename or remove it."
            )
    return list(places)


def _read_split(folder: Path, part: str, numbers: list[int]) -> Split:
    names = _read_names(folder, part)
    vehicles, cameras, frames = np.array(NAME.findall("\n".join(names)), np.intp).T
    if strays := set(cameras.tolist()) - set(numbers):
        raise InputError(f"Camera {min(strays)} has pictures but is not in {folder / 'camera_ID.txt'}. Add it there.")
    places = (cameras[:, None] == numbers).argmax(1)
    # The lists are sorted by vehicle, so their order must not reach a method.
    order = np.lexsort((np.random.default_rng(0).random(len(names)), places, frames))
    pictures = Pictures(places[order], frames[order] / FRAMES_PER_S)
    return Split(folder / f"image_{part}", [names[line] for line in order.tolist()], vehicles[order], order, pictures)
