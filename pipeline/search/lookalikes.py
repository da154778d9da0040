"""From a picture to the sightings that look most like it. A picture has no time or place, so only looks can tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import merge, nlargest
from itertools import chain, islice
from operator import attrgetter, itemgetter

import msgspec
import numpy as np
from sqlalchemy import Connection, ScalarResult, select

from pipeline.answers.reader import extent, unknown_name
from pipeline.search.spaces import Space
from pipeline.store.browsing import find_sightings
from pipeline.store.schema import sightings
from topology.arrays import unit_rows
from topology.sighting import LATEST_S, Sighting
from workers.errors import InputError
from workers.matcher import space_of

AMONG = 200_000
SHORTLIST, PAGE = 400, 4000


class _Looks(msgspec.Struct, gc=False):
    """The part of a sighting that the shortlist needs. It decodes several times faster than the whole."""

    id: str
    camera: str
    end: float
    model: str | None = None
    embedding: bytes = b""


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


def lookalikes(store: Connection, spaces: list[Space], picture: Sighting, scope: Scope, limit: int) -> Lookalikes:
    """Plain cosines make a shortlist, and the site's own model of looks ranks it."""
    if scope.camera is not None and scope.camera not in (cameras := extent(store).cameras):
        raise unknown_name("camera", scope.camera, cameras)
    shortlists: list[tuple[Space, list[_Looks]]] = [(space, []) for space in _fitting(spaces, picture)]
    ends_s, space_key = [], (picture.model, len(picture.embedding or b""))
    for page in _pages(store, scope):
        comparable = [each for each in page if (each.model, len(each.embedding)) == space_key]
        for space, shortlist in shortlists:
            held = [each for each in comparable if each.camera in space.known.gates.cameras]
            ends_s += [each.end for each in held]
            shortlist[:] = _most_alike(picture, shortlist + held)
    if not ends_s:
        raise InputError("No sighting there has an embedding, or none any longer. Give another camera or time.")
    ranked: list[tuple[Sighting, float]] = []
    for space, shortlist in shortlists:
        whole = sorted(find_sightings(store, [each.id for each in shortlist]).values(), key=attrgetter("id"))
        ranked += zip(whole, space.likeness(space.window([picture, *whole]), 0)[1:].tolist(), strict=True)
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


def _pages(store: Connection, scope: Scope) -> Iterator[list[_Looks]]:
    near_s, end = LATEST_S if scope.near_s is None else scope.near_s, sightings.c.end
    query = select(sightings.c.record).limit(scope.among).execution_options(yield_per=1000)
    if scope.camera is not None:
        query = query.where(sightings.c.camera == scope.camera)
    with (
        store.scalars(query.where(end <= near_s).order_by(end.desc())) as earlier,
        store.scalars(query.where(end > near_s).order_by(end)) as later,
    ):
        both = merge(_decoded(earlier), _decoded(later), key=lambda each: abs(each.end - near_s))
        nearest = islice(both, scope.among)
        while page := list(islice(nearest, PAGE)):
            yield page


def _decoded(records: ScalarResult[bytes]) -> Iterator[_Looks]:
    return map(msgspec.msgpack.Decoder(_Looks).decode, chain.from_iterable(records.partitions()))


def _most_alike(picture: Sighting, others: list[_Looks]) -> list[_Looks]:
    """By the cosine, once what they all share is taken off."""
    if len(others) <= SHORTLIST:
        return others
    halves = np.frombuffer(b"".join([each.embedding for each in others]), "<f2").reshape(len(others), -1)
    rows = unit_rows(halves.astype(np.float32))
    usual = rows.mean(0)
    cosines = unit_rows(rows - usual) @ (unit_rows(picture.looks()[None])[0] - usual)
    return [others[row] for row in np.argpartition(-cosines, SHORTLIST)[:SHORTLIST].tolist()]
