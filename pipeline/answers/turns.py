"""Turning counts, from arm to arm, at the cameras that have arms."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from sqlalchemy import Connection

from pipeline.answers.question import Question
from pipeline.answers.reader import TotalsReader
from pipeline.answers.series import Series, Way, by_camera, classes_in
from pipeline.answers.volumes import peak_minutes_s
from pipeline.site.markings import UNASSIGNED
from pipeline.totals.catalogue import Label, LabelKind
from pipeline.totals.markings import BLANK, stored_markings
from pipeline.totals.table import Kind


@dataclass(frozen=True, slots=True)
class Turn:
    """The fields that it shares with a `Count` mean the same."""

    from_s: float
    until_s: float
    camera: str
    from_arm: str
    to_arm: str
    """The same arm for a U-turn, and "unassigned" where the path doesn't reach one."""
    vehicle_class: str | None
    vehicles: int | None
    coverage: float | None
    in_peak_hour: bool


def turns(store: Connection, question: Question, *, by_class: bool = True) -> Iterator[Turn]:
    """Every pair of arms in every interval, and the unassigned where there are any."""
    reader, markings = TotalsReader.open(store, question), stored_markings(store)
    catalogue = reader.catalogue
    marked = {label.camera for label in catalogue.labels if label.kind is LabelKind.ARM}
    marked |= {camera for camera, drawn in markings.items() if drawn.arms}
    cameras = [camera for camera in reader.cameras if catalogue.name(camera) in marked]
    ever = by_camera(reader.ever(Kind.PASSES, cameras))

    def way_of(from_arm: int, to_arm: int, _: int) -> Way:
        return catalogue.name(from_arm) or UNASSIGNED, catalogue.name(to_arm) or UNASSIGNED

    for edges in reader.windows(len(cameras)) if cameras else []:
        turned, peaks_s = by_camera(reader.read(Kind.TURNS, edges, cameras)), peak_minutes_s(reader, cameras, edges)
        for camera, coverage in zip(cameras, reader.coverage(cameras, edges), strict=True):
            name, series = catalogue.name(camera), Series(reader, edges, by_class)
            series.add(turned[camera], way_of)
            arms = {arm: catalogue.find(Label(LabelKind.ARM, arm, name)) or 0 for arm in markings.get(name, BLANK).arms}
            expected = {
                way: reader.coverage_since_drawn(camera, [arms[arm] for arm in way], edges, coverage)
                for way in product(arms, arms)
            }
            cells = series.cells(expected, classes_in(reader, ever[camera]), coverage, peaks_s[name])
            for from_s, until_s, (from_arm, to_arm), vehicle_class, vehicles, covered, in_peak_hour in cells:
                yield Turn(from_s, until_s, name, from_arm, to_arm, vehicle_class, vehicles, covered, in_peak_hour)
