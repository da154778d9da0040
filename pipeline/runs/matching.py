"""Runs the matcher over a stored log: in two passes for final journeys, or in one as a live site would."""

import math
import time

import msgspec
from sqlalchemy import Connection

from pipeline.console import progress_bars
from pipeline.store import log
from pipeline.store.journeys import add_links, forget_links, load_snapshot, save_snapshot
from pipeline.store.settings import get_setting, set_setting
from topology.graph import Hint
from topology.sighting import event_time
from topology.watermark import WRONG_CLOCK_S
from workers.matcher import Matcher
from workers.snapshots import restore, snapshot

SNAPSHOT_EVERY_S = 5.0
"""Of wall time. Links become visible, and safe from a kill, with each snapshot."""
LIVE = "one pass"


def is_final(store: Connection, hints: list[Hint]) -> bool:
    return get_setting(store, "matched") == _two_passes(hints)


def _two_passes(hints: list[Hint]) -> str:
    return f"two passes with hints {msgspec.json.encode(hints).decode()}"


def match_in_two_passes(store: Connection, hints: list[Hint], *, quiet: bool = False) -> None:
    """Learn the graph from all sightings, then link them all. The links change in one commit."""
    if is_final(store, hints):
        return
    forget_links(store)
    total, matcher = log.count_sightings(store), Matcher(hints, links=False, ordered=True)
    with progress_bars(hidden=quiet) as bars:
        for description in ("Learning the routes", "Linking"):
            bar = bars.add_task(description, total=total + 1)
            for page in log.in_time_order(store):
                add_links(store, matcher.consume(page))
                bars.advance(bar, len(page))
            add_links(store, matcher.finish())
            bars.advance(bar)
            matcher = matcher.second_pass()
    set_setting(store, "matched", _two_passes(hints))
    store.commit()


def match_live(store: Connection, speed: float | None) -> None:
    """Links and the matcher's place in the log are committed together, so a restart carries on exactly."""
    if get_setting(store, "matched") == LIVE:
        return
    resumed, state = load_snapshot(store)
    if state is None:
        forget_links(store)
    matcher, pace = restore(state, Matcher) if state else Matcher(), _Pace(speed)
    saved_at, links = time.monotonic(), []
    with progress_bars() as bars:
        bar = bars.add_task("Linking", total=log.last_position(store), completed=resumed)
        for position, record in log.in_log_order(store, resumed):
            pace.wait_for(event_time(record))
            links += matcher.consume([record])
            if position % 100 == 0 or speed:
                bars.update(bar, completed=position)
            if time.monotonic() - saved_at > SNAPSHOT_EVERY_S:
                add_links(store, links)
                save_snapshot(store, position, snapshot(matcher))
                store.commit()
                saved_at, links = time.monotonic(), []
        add_links(store, links + matcher.finish())
        bars.update(bar, completed=log.last_position(store))
    set_setting(store, "matched", LIVE)
    store.commit()


class _Pace:
    """Lets event time pass so many times faster than the wall clock."""

    def __init__(self, speed: float | None) -> None:
        self._speed = speed
        self._event_s, self._wall_s = -math.inf, 0.0

    def wait_for(self, event_s: float) -> None:
        """A jump of more than a day is a wrong clock or a break in the survey, and isn't waited for."""
        if abs(event_s - self._event_s) > WRONG_CLOCK_S:
            self._event_s, self._wall_s = event_s, time.monotonic()
        elif self._speed and event_s > self._event_s:
            self._event_s, self._wall_s = event_s, self._wall_s + (event_s - self._event_s) / self._speed
            time.sleep(max(0.0, self._wall_s - time.monotonic()))
