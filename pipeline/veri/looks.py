"""Each picture's embedding and pose: from a network, or from a file that any program can write."""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from pipeline.console import progress_bars
from pipeline.pictures import read_picture
from pipeline.veri.folder import Split, file_name
from topology.arrays import Embeddings, Floats, Indices, unit_rows
from topology.sighting import MAX_EMBEDDING_LENGTH, POSES
from workers.boxes import Image
from workers.engines.engine import WHOLE_FRAME, Engine
from workers.errors import InputError

BATCH = 32


@dataclass(frozen=True, slots=True)
class Looks:
    model: str
    embeddings: Embeddings
    """Of unit length."""
    poses: Floats | None = None
    keypoints: Floats | None = None
    """As an engine gives them. They are not saved."""

    def __getitem__(self, rows: Indices | slice) -> "Looks":
        poses, keypoints = (None if each is None else each[rows] for each in (self.poses, self.keypoints))
        return Looks(self.model, self.embeddings[rows], poses, keypoints)

    def in_turn(self, groups: list[Indices]) -> Generator["Looks", None, None]:
        return (self[rows] for rows in groups)

    def whole(self) -> "Looks":
        return self


Network = Callable[[list[Image]], Looks]


@dataclass(frozen=True, slots=True)
class Describer:
    """Looks that a network has yet to make."""

    network: Network
    paths: list[Path]
    cores: int

    def in_turn(self, groups: list[Indices]) -> Generator[Looks, None, None]:
        with ThreadPoolExecutor(self.cores) as pool:
            yield from pool.map(lambda rows: self.network([read_picture(self.paths[row]) for row in rows]), groups)

    def whole(self) -> Looks:
        batches = np.split(np.arange(len(self.paths)), range(BATCH, len(self.paths), BATCH))
        with progress_bars() as bars, closing(self.in_turn(batches)) as described:
            parts = list(bars.track(described, len(batches), description="Describing"))
        poses, keypoints = _joined([part.poses for part in parts]), _joined([part.keypoints for part in parts])
        embeddings = np.concatenate([part.embeddings for part in parts])
        return Looks(parts[0].model, embeddings, poses, keypoints)


Source = Looks | Describer


def kpev(engine: Engine) -> Network:
    def describe(pictures: list[Image]) -> Looks:
        described = engine.describe([engine.crop(engine.load(picture), WHOLE_FRAME)[0] for picture in pictures])
        return Looks(engine.weights.model, described.embeddings, described.poses, described.keypoints)

    return describe


def picture_paths(splits: list[Split]) -> list[Path]:
    paths = [split.folder / name for split in splits for name in split.names]
    if missing := [path for path in paths if not path.is_file()]:
        raise InputError(
            f"{len(missing):,} of {len(paths):,} pictures are missing, such as {missing[0]}. "
            "Restore them from the download, or give --embeddings."
        )
    return paths


def save_looks(path: Path, splits: list[Split], looks: Looks) -> None:
    arrays = {"names": np.array([name for split in splits for name in split.names]), "embeddings": looks.embeddings}
    save_arrays(
        path, arrays | {"model": np.array(looks.model)} | ({} if looks.poses is None else {"poses": looks.poses})
    )


def read_looks(path: Path, splits: list[Split]) -> Looks:
    arrays = read_arrays(path)
    names, embeddings, poses = arrays.get("names"), arrays.get("embeddings"), arrays.get("poses")
    if names is None or embeddings is None or names.ndim != 1 or names.dtype.kind not in "SU":
        raise InputError(f"{path} needs the arrays `names`, of text, and `embeddings`. See docs/veri.md.")
    if not _is_table(embeddings, len(names)) or not 0 < embeddings.shape[1] <= MAX_EMBEDDING_LENGTH:
        raise InputError(f"{path}: give each name a row of up to {MAX_EMBEDDING_LENGTH:,} finite `embeddings`.")
    if poses is not None and not (
        _is_table(poses, len(names)) and poses.shape[1] == len(POSES) and poses.min() >= 0 and poses.any(1).all()
    ):
        raise InputError(f"{path}: give each name a row of `poses`, the shares of {', '.join(POSES)}, or leave it out.")
    places = {file_name(name): row for row, name in enumerate(names.astype(str).tolist())}
    wanted = [name for split in splits for name in split.names]
    if missing := [name for name in wanted if name not in places]:
        folders = " and ".join(split.folder.name for split in splits)
        raise InputError(f"{path} lacks {len(missing):,} pictures, such as {missing[0]}. Give it all of {folders}.")
    rows, model = np.array([places[name] for name in wanted]), str(arrays.get("model", path.name))[:100]
    shares = None if poses is None else poses[rows] / poses[rows].sum(1, keepdims=True)
    return Looks(model or path.name, unit_rows(embeddings[rows].astype(np.float32)), shares)


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        try:
            return dict(np.lib.npyio.NpzFile(file))
        except (BadZipFile, ValueError):
            raise InputError(f"{path} is not an .npz file of plain arrays. Write it with numpy.savez.") from None


def save_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    partial.replace(path)


def _joined(parts: list[Floats | None]) -> Floats | None:
    known = [part for part in parts if part is not None]
    return np.concatenate(known) if known else None


def _is_table(array: np.ndarray, rows: int) -> bool:
    return array.ndim == 2 and len(array) == rows and array.dtype.kind in "fiu" and bool(np.isfinite(array).all())
