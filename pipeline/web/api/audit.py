"""The audit: samples to judge, the user's verdicts, and what they say of the whole site."""

import base64
from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Depends

from pipeline.audit import estimates, judgements, samples
from pipeline.search.pictures import picture_engine
from pipeline.store.browsing import find_sightings
from pipeline.web.api.paging import Model, Moment, Name, Text
from pipeline.web.api.vehicles import Seen
from pipeline.web.footage import footage_of, frames_of
from pipeline.web.served import Shared
from workers.sources.stretch import Stretch

router = APIRouter(prefix="/audit", tags=["Audit"])


class Lineup(Model):
    sighting: Seen
    earlier: list[Seen]
    """The one that it is linked to, or else its best candidates."""


class LinkVerdict(Model):
    sighting: Text
    previous: Text
    same: bool | None
    """Null if the pictures don't tell."""


class UnlinkedVerdict(Model):
    sighting: Text
    found: bool | None
    """Whether one of the candidates is the same vehicle. Null if the pictures don't tell."""


class CountVerdict(Model):
    camera: Text
    line: Text
    from_s: Moment
    vehicles: int | None
    """Null if it can't be counted."""


class Frame(Model):
    time_s: float
    """Since the minute began."""
    picture: str
    """A JPEG, in base64."""


@router.get("")
def results(site: Shared) -> estimates.Audit:
    """Link precision, missed links and count error, with 95% confidence intervals. Null means not audited."""
    with site.store.reading() as store:
        return estimates.audit(store)


@router.get("/link")
def next_link(site: Shared) -> Lineup | None:
    """The next link of a random sample, or null if none is left that has thumbnails."""
    with site.store.reading() as store:
        if (item := samples.next_link(store)) is None:
            return None
        seen = find_sightings(store, [item.sighting, item.previous])
    return Lineup(sighting=Seen.of(seen[item.sighting]), earlier=[Seen.of(seen[item.previous])])


@router.post("/link", status_code=204)
def judge_link(site: Shared, verdict: LinkVerdict) -> None:
    """Says whether its two sightings are one vehicle. A second verdict replaces the first."""
    with site.store.editing() as store:
        judgements.judge_link(store, judgements.LinkItem(verdict.sighting, verdict.previous), verdict.same)


@router.get("/unlinked")
def next_unlinked(site: Shared) -> Lineup | None:
    """The next of a random sample of the sightings that begin a journey, with its best candidates."""
    with site.store.reading() as store:
        if (item := samples.next_unlinked(store)) is None:
            return None
        seen = find_sightings(store, [item.sighting, *item.candidates])
    return Lineup(sighting=Seen.of(seen[item.sighting]), earlier=[Seen.of(seen[each]) for each in item.candidates])


@router.post("/unlinked", status_code=204)
def judge_unlinked(site: Shared, verdict: UnlinkedVerdict) -> None:
    """Says whether it was among them."""
    with site.store.editing() as store:
        judgements.judge_unlinked(store, verdict.sighting, verdict.found)


@router.get("/count")
def next_count(site: Shared) -> judgements.CountItem | None:
    """The next of a random sample of minutes, or null if the run has no recording left to count."""
    with site.store.reading() as store:
        return samples.next_count(store)


@router.post("/count", status_code=204)
def judge_count(site: Shared, verdict: CountVerdict) -> None:
    """Gives the user's count of it."""
    item = judgements.CountItem(verdict.camera, verdict.line, verdict.from_s, verdict.from_s + judgements.COUNTED_S)
    with site.store.editing() as store:
        judgements.judge_count(store, item, verdict.vehicles)


def _minute(site: Shared, camera: Name, from_s: Moment) -> Stretch:
    with site.store.reading() as store:
        return footage_of(store, camera, from_s, from_s + judgements.COUNTED_S)


@router.get("/footage")
def footage(site: Shared, minute: Annotated[Stretch, Depends(_minute)]) -> Iterable[Frame]:
    """A minute of a recording, as JSON lines: six small pictures a second, in which no plate is legible."""
    for time_s, picture in frames_of(minute, picture_engine(site.weights)):
        yield Frame(time_s=time_s, picture=base64.b64encode(picture).decode())
