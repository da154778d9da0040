"""Travel times between any two cameras or lines, however many lie between. A vehicle counts when it arrives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.clocks import ClockHistory
from pipeline.answers.percentiles import percentiles
from pipeline.answers.question import Question
from pipeline.answers.reader import TotalsReader, share, unknown_name
from pipeline.totals.catalogue import Catalogue, Label, LabelKind
from pipeline.totals.table import Kind, Totals
from topology.arrays import Indices, Mask

TARGETS_AT_ONCE = 8


@dataclass(frozen=True, slots=True)
class TravelTime:
    from_s: float
    until_s: float
    source: str
    source_line: str
    target: str
    target_line: str
    """Cameras, and their lines. With no line, a time runs from or to the end of the sighting."""
    vehicles: int
    """The sample size."""
    median_s: float
    p85_s: float
    p95_s: float
    reliability: float | None
    """p95 over the median: 1 where all take equally long."""
    stopped: int
    """Vehicles that were left out, as they stopped on the way."""
    verified: bool
    """Whether the median is good to a tenth. Only then are the times corrected for the clocks."""
    clock_error_s: float | None
    """What was taken off the times, if they are verified."""
    coverage: float | None
    """The lesser of the two cameras'."""


def travel_times(
    store: Connection,
    question: Question,
    source: str | None = None,
    target: str | None = None,
    *,
    direct: bool = False,
    lines_only: bool = False,
) -> Iterator[TravelTime]:
    """Some days at a time: pair by pair, and interval by interval. One with no vehicles has no row.

    `source` and `target` are a camera, or CAMERA/LINE. Without them, cameras are paired with cameras and lines with
    lines, among the question's cameras. `direct` takes only the vehicles that passed no other camera between.
    """
    reader = TotalsReader.open(store, question)
    kinds, cameras = [Kind.HOPS] if direct else [Kind.HOPS, Kind.REACHES], _cameras_of(reader.catalogue)
    is_line = cameras != np.arange(len(cameras))
    sources, targets = (_places(reader, name) & (is_line | (not lines_only)) for name in (source, target))
    only_source = int(sources.argmax()) if source else None
    arrivals = sorted(set(cameras[targets].tolist()), key=reader.catalogue.name)
    for edges in reader.windows(len(arrivals)):
        for group in _groups(arrivals):
            totals = Totals.joined([reader.read(kind, edges, group, only_source) for kind in kinds])
            wanted = sources[totals.sources] & targets[totals.targets]
            if not (source and target):
                wanted &= is_line[totals.sources] == is_line[totals.targets]
            yield from _rows(reader, cameras, edges, totals.where(wanted))


def _groups(targets: list[int]) -> Iterator[list[int]]:
    """They start small, so that the first rows come soon."""
    size = 1
    while targets:
        yield targets[:size]
        targets, size = targets[size:], min(2 * size, TARGETS_AT_ONCE)


def _rows(reader: TotalsReader, cameras: Indices, edges: Indices, totals: Totals) -> Iterator[TravelTime]:
    found, edges_s, names = percentiles(totals), (edges * 60.0).tolist(), reader.catalogue.labels
    if not found:
        return
    history = ClockHistory(reader.store, edges_s[0], edges_s[-1])
    camera_of = cameras.tolist()
    used = list({camera_of[place] for each in found for place in (each.source, each.target)})
    coverage = dict(zip(used, reader.coverage(used, edges).tolist(), strict=True))
    rows = []
    for each in found:
        (source, source_line), (target, target_line) = _named(names[each.source]), _named(names[each.target])
        from_s, until_s = edges_s[each.interval : each.interval + 2]
        error_s = each.clock_error_s(history.at(until_s - 1), source, target)
        median_s, p85_s, p95_s = (round(at - (error_s or 0), 1) for at in (each.median_s, each.p85_s, each.p95_s))
        covered = (coverage[camera_of[place]][each.interval] for place in (each.source, each.target))
        rows.append(
            TravelTime(
                *(from_s, until_s, source, source_line, target, target_line, each.vehicles, median_s, p85_s, p95_s),
                reliability=round(p95_s / median_s, 2) if median_s > 0 else None,
                stopped=each.stopped,
                verified=error_s is not None,
                clock_error_s=None if error_s is None else round(error_s, 1) + 0.0,
                coverage=min((part for part in map(share, covered) if part is not None), default=None),
            )
        )
    yield from sorted(rows, key=lambda row: (row.target, row.target_line, row.source, row.source_line, row.from_s))


def _named(place: Label) -> tuple[str, str]:
    return (place.camera, place.name) if place.kind is LabelKind.LINE else (place.name, "")


def _cameras_of(catalogue: Catalogue) -> Indices:
    """For each label, that of its camera if it is a line, and otherwise itself."""
    cameras = catalogue.named(LabelKind.CAMERA)
    return np.array(
        [
            cameras.get(label.camera, 0) if label.kind is LabelKind.LINE else at
            for at, label in enumerate(catalogue.labels)
        ]
    )


def _places(reader: TotalsReader, name: str | None) -> Mask:
    """For each label, whether it is meant."""
    labels = reader.catalogue.labels
    if name is None:
        return np.isin(_cameras_of(reader.catalogue), reader.cameras)
    places = {f"{label.camera}/{label.name}": at for at, label in enumerate(labels) if label.kind is LabelKind.LINE}
    if name not in (places := places | reader.catalogue.named(LabelKind.CAMERA)):
        raise unknown_name("camera or CAMERA/LINE", name, places)
    return np.arange(len(labels)) == places[name]
