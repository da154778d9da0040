"""Travel times between any two cameras or lines, however many lie between. A vehicle counts when it arrives."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from pipeline.answers.clocks import ClockHistory
from pipeline.answers.percentiles import percentiles
from pipeline.answers.question import Question
from pipeline.answers.reader import TotalsReader, least, share, unknown_name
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
    """Vehicles that stopped on the way. They are in no other figure, so the links number `vehicles` plus these."""
    verified: bool
    """Whether the median is good to within 10%. Only then are the times corrected for the clocks."""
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
    kinds, cameras = [Kind.HOPS] if direct else [Kind.HOPS, Kind.LONG_HOPS], _cameras_of(reader.catalogue)
    is_line = cameras != np.arange(len(cameras))
    sources, targets = _places(reader, source), _places(reader, target)
    if lines_only:
        sources, targets = sources & is_line, targets & is_line
    only_source = int(sources.argmax()) if source else None
    arrivals = sorted(set(cameras[targets].tolist()), key=reader.catalogue.name)
    for edges in reader.windows_with_traffic(len(arrivals)):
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


def _rows(reader: TotalsReader, cameras: Indices, edges: Indices, totals: Totals) -> list[TravelTime]:
    if not (found := percentiles(totals)):
        return []
    edges_s, history = (edges * 60.0).tolist(), ClockHistory(reader.store, edges[0] * 60.0, edges[-1] * 60.0)
    clocks = [history.at(until_s - 1) for until_s in edges_s[1:]]
    places = list({place for each in found for place in (each.source, each.target)})
    names = {place: _named(reader.catalogue.labels[place]) for place in places}
    shares = reader.coverage(cameras[places].tolist(), edges).tolist()
    coverage = {place: list(map(share, row)) for place, row in zip(places, shares, strict=True)}
    rows = []
    for each in sorted(found, key=lambda each: (names[each.target], names[each.source], each.interval)):
        (source, source_line), (target, target_line) = names[each.source], names[each.target]
        error_s = each.clock_error_s(clocks[each.interval], source, target)
        median_s, p95_s = round(each.median_s - (error_s or 0), 1), round(each.p95_s - (error_s or 0), 1)
        rows.append(
            TravelTime(
                from_s=edges_s[each.interval],
                until_s=edges_s[each.interval + 1],
                source=source,
                source_line=source_line,
                target=target,
                target_line=target_line,
                vehicles=each.vehicles,
                median_s=median_s,
                p85_s=round(each.p85_s - (error_s or 0), 1),
                p95_s=p95_s,
                reliability=round(p95_s / median_s, 2) if median_s > 0 else None,
                stopped=each.stopped,
                verified=error_s is not None,
                # Adding zero turns -0.0 into 0.0.
                clock_error_s=None if error_s is None else round(error_s, 1) + 0.0,
                coverage=least(coverage[each.source][each.interval], coverage[each.target][each.interval]),
            )
        )
    return rows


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
