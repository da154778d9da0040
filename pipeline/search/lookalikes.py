"""From a picture to the sightings that look most like it. A picture has no time or place, so only looks can tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge, nlargest
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, select

from pipeline.answers.reader import extent, unknown_name
from pipeline.search.spaces import Space
from pipeline.store.log import decode_sighting
from pipeline.store.schema import sightings
from topology.appearance import embeddings_of
from topology.arrays import unit_rows
from topology.sighting import LATEST_S, Sighting
from workers.boxes import Image
from workers.devices import Decoder, Device
from workers.engines.engine import WHOLE_FRAME, Engine
from workers.engines.weights import SHIPPED_WEIGHTS, Weights
from workers.errors import InputError
from workers.matcher import space_of
from workers.rig import Setup, start

AMONG = 20_000
SHORTLIST, PAGE = 400, 10_000


@dataclass(frozen=True, slots=True)
class Scope:
    """The `among` sightings that are nearest to a time, or else the latest, at one camera or at all."""

    near_s: float | None = None
    camera: str | None = None
    among: int = AMONG


@dataclass(frozen=True, slots=True)
class Lookalikes:
    ranked: list[tuple[Sighting, float]]
    """With the log-odds of their looks."""
    compared: int
    from_s: float
    until_s: float


def picture_engine(weights: Path | None) -> Engine:
    return start(Setup(1, Weights(weights or SHIPPED_WEIGHTS), Device.CPU, Decoder.OPENCV)).engine


def described(engine: Engine, picture: Image) -> Sighting:
    """The picture of one vehicle, as a sighting of no camera."""
    description = engine.describe(engine.crop(engine.load(picture), WHOLE_FRAME))
    front, rear, left, right = description.poses[0].tolist()
    embedding, pose = description.embeddings[0].astype("<f2").tobytes(), (front, rear, left, right)
    return Sighting(
        v=1, id="picture", camera="picture", start=0, end=0, pose=pose, model=engine.weights.model, embedding=embedding
    )


def lookalikes(store: Connection, spaces: list[Space], picture: Sighting, scope: Scope, limit: int) -> Lookalikes:
    """Plain cosines make a shortlist, and the site's own model of looks ranks it."""
    if scope.camera is not None and scope.camera not in (cameras := extent(store).cameras):
        raise unknown_name("camera", scope.camera, cameras)
    shortlists: list[tuple[Space, list[Sighting]]] = [(space, []) for space in _fitting(spaces, picture)]
    ends_s = []
    for page in _pages(store, scope):
        for space, shortlist in shortlists:
            held = list(filter(space.holds, page))
            ends_s += [each.end for each in held]
            shortlist[:] = _most_alike(space, picture, shortlist + held)
    if not ends_s:
        raise InputError("No sighting there has an embedding, or none any longer. Give another camera or time.")
    ranked: list[tuple[Sighting, float]] = []
    for space, shortlist in shortlists:
        likeness = space.likeness(space.window([picture, *shortlist]), 0)
        ranked += zip(shortlist, likeness[1:].tolist(), strict=True)
    return Lookalikes(nlargest(limit, ranked, key=itemgetter(1)), len(ends_s), min(ends_s), max(ends_s))


def _fitting(spaces: list[Space], picture: Sighting) -> list[Space]:
    if not spaces:
        raise InputError("The matcher has learned nothing of this site yet. Search again once it has.")
    if not (fitting := [space for space in spaces if space.name == space_of(picture)]):
        raise InputError(
            f"The run's embeddings are of {spaces[0].name}, and the picture's of {space_of(picture)}. "
            "Give the --weights that made the run, or search by a sighting."
        )
    return fitting


def _pages(store: Connection, scope: Scope) -> Iterator[list[Sighting]]:
    near_s, end = LATEST_S if scope.near_s is None else scope.near_s, sightings.c.end
    query = select(end, sightings.c.record).limit(scope.among).execution_options(yield_per=1000)
    if scope.camera is not None:
        query = query.where(sightings.c.camera == scope.camera)
    with (
        store.execute(query.where(end <= near_s).order_by(end.desc())) as earlier,
        store.execute(query.where(end > near_s).order_by(end)) as later,
    ):
        nearest = islice(merge(earlier, later, key=lambda row: abs(row[0] - near_s)), scope.among)
        while page := [decode_sighting(record) for _, record in islice(nearest, PAGE)]:
            yield page


def _most_alike(space: Space, picture: Sighting, others: list[Sighting]) -> list[Sighting]:
    usual = space.known.usual
    centred = unit_rows(embeddings_of([*others, picture]) - usual.sums.sum(0) / np.float32(usual.counts.sum()))
    return [others[row] for row in np.argsort(-centred[:-1] @ centred[-1], kind="stable")[:SHORTLIST]]
