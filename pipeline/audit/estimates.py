"""What the audit's judgements say of the whole site, with 95% confidence intervals."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from pipeline.answers.counts import counts
from pipeline.answers.question import Question
from pipeline.answers.reader import TotalsReader, extent
from pipeline.answers.volumes import volumes
from pipeline.audit.judgements import COUNTED_S, Task, still_drawn, stored_judgements
from pipeline.store.schema import judgements, links, sightings
from pipeline.totals.catalogue import load_catalogue
from pipeline.totals.markings import stored_markings
from pipeline.totals.table import Kind

Z = 1.96
LEAST_COUNTED_MINUTES = 2


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float
    judged: int
    """The sample size."""


@dataclass(frozen=True, slots=True)
class Audit:
    """An estimate is None where that part is not audited."""

    link_precision: Estimate | None
    """The share of links that join one vehicle's sightings."""
    missed_links: Estimate | None
    """Those that should have been made and weren't, as a share of those and the ones that were."""
    count_error: Estimate | None
    """The counts over the user's, less one: negative where vehicles are missed."""
    judged: dict[Task, int]
    unsure: dict[Task, int]
    """Of those, the ones that couldn't be told. They are in no estimate."""


def audit(store: Connection) -> Audit:
    """A judgement of a link or a line that has changed since is left out."""
    stored = {task: stored_judgements(store, task) for task in Task}
    markings = stored_markings(store)
    stored[Task.COUNT] = {name: each for name, each in stored[Task.COUNT].items() if still_drawn(markings, each)}
    sure = {task: {name: each for name, each in stored[task].items() if each["verdict"] is not None} for task in Task}
    query = select(sightings.c.id, links.c.previous).outerjoin(links, links.c.sighting == sightings.c.id)
    now = dict(store.execute(query.where(sightings.c.id.in_(select(judgements.c.subject)))).all())
    erased = bool(load_catalogue(store).deleted)

    def verdicts(task: Task) -> list[bool]:
        return [
            each["verdict"]
            for name, each in sure[task].items()
            if (now[name] == each.get("previous") if name in now else erased)
        ]

    return Audit(
        proportion(verdicts(Task.LINK)),
        _missed_links(store, proportion(verdicts(Task.UNLINKED))),
        ratio_error([pair for each in sure[Task.COUNT].values() if (pair := _both_counts(store, each))]),
        {task: len(stored[task]) for task in Task},
        {task: len(stored[task]) - len(sure[task]) for task in Task},
    )


def proportion(verdicts: list[bool]) -> Estimate | None:
    """With Wilson's interval."""
    if not (judged := len(verdicts)):
        return None
    value, weight = sum(verdicts) / judged, Z**2 / judged
    centre, reach = value + weight / 2, math.sqrt(weight * value * (1 - value) + weight**2 / 4)
    return Estimate(value, max((centre - reach) / (1 + weight), 0), min((centre + reach) / (1 + weight), 1), judged)


def ratio_error(pairs: list[tuple[int, int]]) -> Estimate | None:
    """From pairs of our count and the true one, by the ratio estimator.

    The variance takes in one error more than was found, as a few minutes without any don't show that there are none.
    """
    ours, true = np.array(pairs).reshape(-1, 2).T
    if len(pairs) < LEAST_COUNTED_MINUTES or not true.sum():
        return None
    from scipy.special import stdtrit  # It is slow to import, and most reports have no audit.

    ratio = ours.sum() / true.sum()
    variance = (((ours - ratio * true) ** 2).sum() + 1) * len(pairs) / (len(pairs) - 1)
    reach = stdtrit(len(pairs) - 1, 0.975) * math.sqrt(variance) / true.sum()
    return Estimate(float(ratio - 1), float(max(ratio - reach, 0) - 1), float(ratio + reach - 1), len(pairs))


def _missed_links(store: Connection, found: Estimate | None) -> Estimate | None:
    """`found` is the share of journeys' first sightings that did have one before."""
    if found is None:
        return None
    reader = TotalsReader.open(store, Question())
    journeys, seen = (int(reader.ever(kind, reader.cameras).counts.sum()) for kind in (Kind.TRIPS, Kind.PASSES))
    value, low, high = (
        share * journeys / max(share * journeys + seen - journeys, 1) for share in (found.value, found.low, found.high)
    )
    return Estimate(value, low, high, found.judged)


def _both_counts(store: Connection, count: dict[str, Any]) -> tuple[int, int] | None:
    """Ours, and the user's."""
    camera, line, from_s, verdict = (count[name] for name in ("camera", "line", "from_s", "verdict"))
    if camera not in extent(store).cameras:
        return None
    minute = Question(from_s, from_s + COUNTED_S, None, (camera,))
    rows = (
        [each for each in counts(store, minute, by_class=False) if each.line == line]
        if line
        else list(volumes(store, minute))
    )
    return None if any(row.vehicles is None for row in rows) else (sum(row.vehicles or 0 for row in rows), verdict)
