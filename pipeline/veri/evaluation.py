"""`crosscam evaluate veri`: reads and checks every input first, then makes the rows that they allow."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pipeline.console import progress_bars
from pipeline.veri.folder import Veri
from pipeline.veri.keypoints import Marks, orientation_shares, read_marks
from pipeline.veri.looks import Looks, read_looks
from pipeline.veri.ranking import read_ranking
from pipeline.veri.rows import Row, Rows
from topology.arrays import Floats
from workers.errors import InputError

if TYPE_CHECKING:
    from pipeline.veri.shen import ShenScores

MAX_PICTURES, MAX_PAIRS = 25_000, 60_000_000


@dataclass(frozen=True, slots=True)
class Inputs:
    marks: dict[int, Marks] | None
    ranking: tuple[str, Floats] | None
    shen: tuple[str, Callable[[], "ShenScores"]] | None
    """These two come with the name of their weights."""

    @classmethod
    def read(cls, veri: Veri, orientations: Path | None, ranking: Path | None, trained: Path | None) -> Self:
        _check_scorable(veri)
        orientations = orientations or _beside(veri, "keypoint_test.txt")
        ranking = ranking or _beside(veri, "appearance_top36.txt")
        return cls(
            read_marks(orientations, veri.test) if orientations else None,
            (ranking.name, read_ranking(ranking, veri)) if ranking else None,
            _read_trained(trained, veri) if trained else None,
        )


def evaluate(veri: Veri, inputs: Inputs, looks: Looks | None) -> list[Row]:
    rows = Rows(veri)
    groups = [rows.from_time()]
    if inputs.ranking:
        groups.append(rows.from_ranking(*inputs.ranking))
    if inputs.marks:
        groups.append(rows.from_orientations(orientation_shares(inputs.marks, len(veri.test.names)), inputs.ranking))
    if looks:
        groups.append(rows.from_looks(looks))
    with progress_bars() as bars:
        made = [row for group in bars.track(groups, description="Ranking") for row in group]
    if inputs.shen:
        weights, score_all = inputs.shen
        made += rows.from_shen(score_all(), weights)
    return made


def _beside(veri: Veri, name: str) -> Path | None:
    path = veri.folder / name
    return path if path.exists() and veri.test.folder != veri.train.folder else None


def _read_trained(work: Path, veri: Veri) -> tuple[str, Callable[[], "ShenScores"]]:
    from pipeline.veri import shen

    if not (work / shen.NETWORKS_FILE).exists():
        raise InputError(f"{work} has no {shen.NETWORKS_FILE}. Give the --work folder of `crosscam train veri`.")
    looks = read_looks(work / shen.FEATURES_FILE, [veri.test])
    trained = shen.Trained.load(work / shen.NETWORKS_FILE, looks)
    return f"{work.resolve().name} on {looks.model}", partial(shen.score_all, trained, veri, looks)


def _check_scorable(veri: Veri) -> None:
    pictures, queries = len(veri.test.names), veri.queries
    if pictures > MAX_PICTURES or pictures * len(queries) > MAX_PAIRS:
        raise InputError(
            f"{veri.folder} has {len(queries):,} queries and {pictures:,} pictures to rank. "
            f"Give at most {MAX_PICTURES:,} pictures and {MAX_PAIRS:,} pairs."
        )
    vehicles, cameras = veri.test.vehicles, veri.test.pictures.cameras
    if not any((cameras[vehicles == vehicles[query]] != cameras[query]).any() for query in queries):
        raise InputError(f"No query in {veri.folder} has its vehicle at another camera. Give more of the data set.")
    if not veri.train.names:
        raise InputError(f"{veri.folder} has too few training vehicles to hold any out. Leave out --held-out.")
