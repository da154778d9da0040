"""`--from` and `--until`: a slice of the footage."""

import re
from dataclasses import replace
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from pipeline.site.timeline import unix_time
from workers.errors import InputError
from workers.sources.stretch import Stretch

_ELAPSED = re.compile(r"(\d{1,7}(?:\.\d+)?) ?(s|m|min|h)?")
_UNIT_S = {None: 1, "s": 1, "m": 60, "min": 60, "h": 3600}


def parse_moment(text: str, first_s: float, last_s: float, zone: ZoneInfo) -> float:
    """Time since the footage begins (90s, 10m, 2h), a time of day (07:15), or a date and time."""
    text = text.strip()
    if elapsed := _ELAPSED.fullmatch(text):
        return first_s + float(elapsed[1]) * _UNIT_S[elapsed[2]]
    try:
        if not re.match(r"\d?\d:", text):
            return unix_time(datetime.fromisoformat(text), zone)
        moment = datetime.combine(
            datetime.fromtimestamp(first_s, zone), time.fromisoformat(re.sub(r"^(\d):", r"0\1:", text))
        )
    except (ValueError, OverflowError):
        raise InputError(
            f"{text!r} is not a time. Write 90s, 10m or 2h, a time of day like 07:15, or 2026-03-02 07:15."
        ) from None
    today_s, tomorrow_s = (unix_time(moment + timedelta(days), zone) for days in (0, 1))
    return tomorrow_s if today_s < first_s - 1 and tomorrow_s <= last_s else today_s


def cut(stretch: Stretch, from_s: float, until_s: float) -> Stretch | None:
    """The part between those Unix times, if there is any."""
    skipped_s, last_s = max(0.0, round(from_s - stretch.start_s, 3)), round(until_s - stretch.start_s, 3)
    pieces = [
        replace(
            piece,
            offset_s=round(piece.offset_s - skipped_s, 3),
            from_s=max(piece.from_s, round(skipped_s - piece.offset_s, 3)),
            until_s=min(piece.until_s, round(last_s - piece.offset_s, 3)),
            runs_to_end=round(last_s - piece.offset_s, 3) >= piece.until_s,
        )
        for piece in stretch.pieces
    ]
    kept = tuple(piece for piece in pieces if piece.until_s > piece.from_s)
    return Stretch(stretch.camera, round(stretch.start_s + skipped_s, 3), kept) if kept else None
