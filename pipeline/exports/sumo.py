"""SUMO's data files: edge counts and turn counts for routeSampler, and zone relations for od2trips."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

from sqlalchemy import Connection

from pipeline.answers.counts import Count
from pipeline.answers.od import Flow
from pipeline.answers.question import local_day, minute_of
from pipeline.answers.reader import TotalsReader, extent
from pipeline.answers.turns import Turn
from pipeline.answers.volumes import WHOLE_SHARE
from pipeline.console import say
from pipeline.exports.formats import Export
from pipeline.exports.tables import Request, answers
from pipeline.site.markings import UNASSIGNED
from workers.errors import InputError

SLACK_S = 3.0
XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_IN_IDS = re.compile(r"""^:|[\0-\x20|\\'";,<>&*!?%/\ufffe\uffff]""")
"""What SUMO refuses, and the two signs that we use."""


def sumo_data(store: Connection, what: Export, request: Request) -> Iterator[str]:
    """SUMO has no empty cell, and would take a part of a count for the whole, so those are left out."""
    stored, asked = extent(store), request.question
    if stored.from_s is None or stored.until_s is None:
        raise InputError("This run holds nothing yet. Export it once it has sightings.")
    # Footage seldom begins or ends with a whole minute.
    first_s, last_s = math.ceil((stored.from_s - SLACK_S) / 60) * 60, math.floor((stored.until_s + SLACK_S) / 60) * 60
    from_s, until_s = max(asked.from_s or 0, first_s), min(asked.until_s or last_s, last_s)
    if from_s >= until_s:
        raise InputError("This run has no whole minute in that time. Give another `from` or `until`.")
    asked = replace(asked, from_s=from_s, until_s=until_s)
    reader, written, left_out = TotalsReader.open(store, asked), 0, 0
    day = local_day(int(from_s // 60), reader.zone)
    midnight_s = minute_of(day, reader.zone) * 60
    windows = (replace(asked, from_s=int(edges[0]) * 60, until_s=int(edges[-1]) * 60) for edges in reader.windows())
    yield XML_DECLARATION + f"<!-- Seconds since midnight on {day}, {reader.zone.key}. -->\n<data>\n"
    for window in windows:
        rows = answers(store, what, replace(request, question=window, by_class=False))[1]
        for span_s, group in groupby(sorted(rows, key=attrgetter("from_s")), attrgetter("from_s", "until_s")):
            every = [row for row in group if not (isinstance(row, Turn) and UNASSIGNED in (row.from_arm, row.to_arm))]
            whole = [row for row in every if row.coverage is None or row.coverage >= WHOLE_SHARE]
            written, left_out = written + len(whole), left_out + len(every) - len(whole)
            if not whole:
                continue
            elements = "".join(f"        {_element(row, request.sumo_ids)}\n" for row in whole)
            begin, end = (round(at_s - midnight_s) for at_s in span_s)
            # od2trips takes an interval's id for the type of its vehicles.
            yield f'    <interval id="DEFAULT_VEHTYPE" begin="{begin}" end="{end}">\n{elements}    </interval>\n'
    note = f"{left_out:,} counts are left out, as under {WHOLE_SHARE:.0%} of their time was watched."
    if not written:
        raise InputError(
            f"{note} Choose another time or interval." if left_out else f"This run has no {what} to export."
        )
    if left_out:
        say(note)
        yield f"    <!-- {note} -->\n"
    yield "</data>\n"


def _element(row: Count | Turn | Flow, ids: dict[str, str]) -> str:
    def named(*parts: str) -> str:
        ours = "/".join(_NOT_IN_IDS.sub(lambda found: quote(found[0], safe=""), part) for part in parts if part)
        return quoteattr(ids.get(ours, ours))

    if isinstance(row, Count):
        return f'<edge id={named(row.camera, row.line, row.direction)} entered="{row.vehicles}"/>'
    if isinstance(row, Turn):
        way_in, way_out = named(row.camera, row.from_arm, "in"), named(row.camera, row.to_arm, "out")
        return f'<edgeRelation from={way_in} to={way_out} count="{row.vehicles}"/>'
    return f'<tazRelation from={named(row.origin)} to={named(row.destination)} count="{row.corrected:.0f}"/>'
