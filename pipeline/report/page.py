"""Fills in the report's template."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from importlib.metadata import version
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import Connection

from pipeline.answers.od import broken_share
from pipeline.answers.question import QUARTER_S, Question
from pipeline.answers.reader import TotalsReader, extent
from pipeline.audit.estimates import audit
from pipeline.console import printable
from pipeline.report import sections
from pipeline.report.charts import Axis
from pipeline.store.settings import is_unfinished
from pipeline.totals.markings import refuse_while_recounting
from pipeline.units import DAY_S
from workers.errors import InputError

CHART_INTERVALS = {
    60: "minute",
    300: "5 minutes",
    QUARTER_S: "15 minutes",
    3600: "hour",
    DAY_S: "day",
    7 * DAY_S: "week",
}
MOST_POINTS, FEW_POINTS = 200, 30
"""Intervals of under 15 minutes are noisy, so only a short survey's charts have them."""
MOST_CLASSES = 6
PEAK_CAMERA_DAYS = 2000
"""Peak hours need every quarter, so a large report takes them from its last days."""


def report(store: Connection, question: Question, title: str) -> str:
    """The question's interval plays no part."""
    refuse_while_recounting(store)
    scope = _scope(store, question)
    rows, direct, zone = sections.camera_rows(scope), sections.routes(scope), scope.axis.zone
    classes = sum((by_class for row in rows for by_class in row.ways.values()), Counter[str]())
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,.0f}".format, "percent": "{:.0%}".format, "tenths": "{:.1%}".format}
    peak_days = round((scope.axis.until_s - scope.peaks_from_s) / DAY_S)
    by_day = scope.axis.until_s - scope.axis.from_s > DAY_S
    return templates.get_template("page.html").render(
        title=printable(title),
        period=_period(scope.axis.from_s, scope.axis.until_s, zone),
        zone=zone.key,
        question=question,
        provisional=is_unfinished(store),
        version=version("crosscam"),
        interval=CHART_INTERVALS[scope.charted.interval_s or QUARTER_S],
        hour=lambda peak: _period(peak.from_s, peak.until_s, zone, "{0.day} {0:%b}, " if by_day else ""),
        peak_days=peak_days if scope.peaks_from_s > scope.axis.from_s else None,
        audit=audit(store),
        cameras=rows,
        classes=[name for name, _ in classes.most_common(MOST_CLASSES)] if len(classes) > 1 else [],
        count_charts=sections.count_charts(scope, rows),
        junctions=sections.junctions(scope),
        routes=direct,
        most_rows=sections.MOST_ROWS,
        longer_routes=sections.longer_routes(scope, direct),
        route_charts=sections.route_charts(scope, direct),
        network=sections.network_map(scope, direct),
        matrix=sections.matrix(scope),
        broken_share=broken_share(TotalsReader.open(store, question).catalogue),
    )


def _scope(store: Connection, question: Question) -> sections.Scope:
    stored = extent(store)
    if stored.from_s is None or stored.until_s is None:
        raise InputError("This run holds nothing yet. Make the report once it has sightings.")
    from_s, until_s = max(question.from_s or 0, stored.from_s), min(question.until_s or stored.until_s, stored.until_s)
    if from_s >= until_s:
        raise InputError("This run holds nothing from that time. Give another `from` or `until`.")
    reader = TotalsReader.open(store, replace(question, from_s=from_s, until_s=until_s, interval_s=None))
    from_s, until_s = (next(reader.windows()) * 60.0).tolist()
    fitting = [
        length_s
        for length_s in CHART_INTERVALS
        if until_s - from_s <= length_s * (MOST_POINTS if length_s >= QUARTER_S else FEW_POINTS)
        and (length_s >= QUARTER_S or from_s >= stored.minutes_from_s)
    ]
    charted = replace(reader.question, interval_s=min(fitting, default=max(CHART_INTERVALS)))
    if until_s >= stored.until_s and until_s - from_s > 60:
        # The vehicles that are in view when the footage ends all count in its last minute, which would look a surge.
        charted = replace(charted, until_s=until_s - 60)
    peaks_from_s = max(from_s, until_s - max(PEAK_CAMERA_DAYS // len(reader.cameras), 7) * DAY_S)
    return sections.Scope(store, reader.question, charted, Axis(from_s, until_s, reader.zone), peaks_from_s)


def _period(from_s: float, until_s: float, zone: ZoneInfo, day: str = "{0:%a} {0.day} {0:%b %Y}, ") -> str:
    first, last = (datetime.fromtimestamp(at_s, zone) for at_s in (from_s, until_s))
    first_day, last_day = day.format(first), day.format(last)
    return f"{first_day}{first:%H:%M} to {'' if last_day == first_day else last_day}{last:%H:%M}"
