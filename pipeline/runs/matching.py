"""Runs the matcher over a stored log: in two passes for final journeys, or in one as a live site would."""

import time

import msgspec
from sqlalchemy import Connection

from pipeline.console import progress_bars
from pipeline.store import log
from pipeline.store.journeys import add_links, forget_links, load_snapshot, save_snapshot
from pipeline.store.settings import get_setting, set_setting
from topology.graph import Hint
from workers.matcher import Matcher
from workers.snapshots import restore, snapshot

SNAPSHOT_EVERY_S = 5.0
"""Of wall time. Links become visible, and safe from a kill, with each snapshot."""
LIVE = "one pass"


def match_in_two_passes(store: Connection, hints: list[Hint], *, quiet: bool = False) -> None:
    """Learn the graph from all sightings, then link them all. The links change in one commit."""
    method = {"two passes": msgspec.json.encode(hints).decode()}
    if get_setting(store, "matched") == method:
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
    set_setting(store, "matched", method)
    store.commit()


def match_live(store: Connection, speed: float | None) -> None:
    """Links and the matcher's place in the log are committed together, so a restart carries on exactly."""
    if get_setting(store, "matched") == LIVE:
        return
    position, state = load_snapshot(store)
    if state is None:
        forget_links(store)
    matcher, pace = restore(state, Matcher) if state else Matcher(), _Pace(speed)
    saved_at, links, done = time.monotonic(), [], log.count_sightings(store, position)
    with progress_bars() as bars:
        entries = log.in_log_order(store, position)
        for position, sighting in bars.track(entries, log.count_sightings(store), done, description="Linking"):
            pace.wait_for(sighting.end)
            links += matcher.consume([sighting])
            if time.monotonic() - saved_at > SNAPSHOT_EVERY_S:
                add_links(store, links)
                save_snapshot(store, position, snapshot(matcher))
                store.commit()
                saved_at, links = time.monotonic(), []
    add_links(store, links + matcher.finish())
    set_setting(store, "matched", LIVE)
    store.commit()


class _Pace:
    """Lets event time pass so many times faster than the wall clock."""

    def __init__(self, speed: float | None) -> None:
        self._speed = speed
        self._began: tuple[float, float] | None = None

    def wait_for(self, event_s: float) -> None:
        if self._speed:
            wall_s, first_s = self._began = self._began or (time.monotonic(), event_s)
            time.sleep(max(0.0, wall_s + (event_s - first_s) / self._speed - time.monotonic()))
