"""Runs the matcher over a stored log: in two passes for final journeys, or in one as a live site would."""

import time
from collections.abc import Callable, Sequence
from itertools import islice

import msgspec
from sqlalchemy import Connection

from pipeline.answers.reader import extent
from pipeline.console import progress_bars, say
from pipeline.runs.annotated import remove_annotated
from pipeline.runs.tempo import Tempo
from pipeline.store import log
from pipeline.store.database import OTHERS_TURN_S, Store
from pipeline.store.folder import holding
from pipeline.store.graphs import load_graph, save_graph
from pipeline.store.journeys import add_links, forget_links
from pipeline.store.settings import get_setting, set_setting, stored_hints
from pipeline.store.states import load_state, save_state
from pipeline.store.totals import save_note
from pipeline.totals.markings import ignored_areas, ignores_other_areas
from pipeline.totals.passes import is_ignored
from pipeline.totals.updating import finish_totals, forget_totals, update_totals
from topology.hints import Hint
from topology.parts import Part
from topology.sighting import Record, Sighting, event_time
from workers.matcher import FIRST_PASS, LIVE, Graph, Matcher, Pace
from workers.snapshots import SnapshotSchedule, restore, snapshot

SNAPSHOT_EVERY_S = 5.0
"""Of wall time. Links become visible, and safe from a kill, with each snapshot."""
ONE_PASS, TWO_PASSES = "one pass", "two passes"


def set_start(store: Connection, graph: Graph | None, without: Sequence[Part] = ()) -> None:
    """Say what the run's matcher starts from, and which parts it leaves out. A change takes back the links."""
    state, parts = None if graph is None else snapshot(graph), sorted(set(without))
    if (load_state(store, "starting graph"), get_setting(store, "without") or []) != (state, parts):
        save_state(store, "starting graph", state)
        set_setting(store, "without", parts)
        forget_links(store)


def new_matcher(store: Connection, hints: list[Hint], pace: Pace = LIVE) -> Matcher:
    without = list(map(Part, get_setting(store, "without") or []))
    return Matcher(hints, pace, without).start_from(load_graph(store, "starting graph") or {})


def is_final(store: Connection, hints: list[Hint]) -> bool:
    return (
        get_setting(store, "matched") == TWO_PASSES and stored_hints(store) == hints and not ignores_other_areas(store)
    )


def apply_markings(run: Store) -> None:
    """Bring the totals into line with the markings, and a finished run's journeys too. It may take minutes."""
    with run.reading() as store:
        how = get_setting(store, "matched") if ignores_other_areas(store) else None
    if how and run.folder:
        with holding(run.folder), run.writing() as store:
            forget_links(store)
            remove_annotated(run.folder, set(extent(store).cameras))
            if how == ONE_PASS:
                match_live(store, None)
            else:
                match_in_two_passes(store, stored_hints(store), quiet=True)
    waiting = True
    while waiting:
        with run.editing() as store:
            waiting = update_totals(store)
        time.sleep(OTHERS_TURN_S * waiting)


def match_in_two_passes(store: Connection, hints: list[Hint], *, quiet: bool = False) -> None:
    """Learn the graph from all sightings, then start from it and link them all. The links change in one commit."""
    if is_final(store, hints):
        finish_totals(store)
        store.commit()
        return
    forget_links(store)
    forget_totals(store)
    total, matcher = log.count_sightings(store), new_matcher(store, hints, FIRST_PASS)
    to_match = _filter_for_matching(store)
    with progress_bars(hidden=quiet) as bars:
        for description, is_last in (("Learning the routes", False), ("Linking", True)):
            bar = bars.add_task(description, total=total + 1)
            matcher = matcher.second_pass() if is_last else matcher
            for page in log.in_time_order(store):
                links = matcher.consume(filter(to_match, page))
                add_links(store, links if is_last else [])
                bars.advance(bar, len(page))
            links = matcher.finish()
            add_links(store, links if is_last else [])
            bars.advance(bar)
    _conclude(store, matcher, TWO_PASSES)


def match_live(store: Connection, speed: float | None) -> None:
    """Links and the matcher's place in the log are committed together, so a restart carries on exactly."""
    if get_setting(store, "matched") == ONE_PASS:
        return
    if state := load_state(store, "snapshot"):
        matcher, position = restore(state, Matcher), get_setting(store, "consumed")
    else:
        forget_links(store)
        forget_totals(store)
        matcher, position = new_matcher(store, []), 0
    del state
    to_match = _filter_for_matching(store)
    records, tempo, snapshots = log.in_log_order(store, position), Tempo(speed), SnapshotSchedule(SNAPSHOT_EVERY_S)
    with progress_bars() as bars:
        bar = bars.add_task("Linking", total=log.last_position(store), completed=position)
        while page := list(islice(records, 1 if speed else log.PAGE)):
            position, last = page[-1]
            time.sleep(tempo.time_until(event_time(last)))
            add_links(store, matcher.consume(record for _, record in page if to_match(record)))
            bars.update(bar, completed=position)
            if snapshots.is_due:
                with snapshots.taking():
                    _commit_snapshot(store, matcher, position)
        add_links(store, matcher.finish())
        bars.update(bar, completed=log.last_position(store))
    _conclude(store, matcher, ONE_PASS)


def _commit_snapshot(store: Connection, matcher: Matcher, position: int) -> None:
    save_state(store, "snapshot", snapshot(matcher))
    set_setting(store, "consumed", position)
    save_graph(store, matcher.graph())
    finish_totals(store)
    store.commit()


def _filter_for_matching(store: Connection) -> Callable[[Record], bool]:
    """It holds back the cameras whose clocks are far out, and the sightings in ignored areas."""
    strays, ignored = {stray.camera for stray in log.stray_cameras(store) if stray.left_out}, ignored_areas(store)
    save_note(store, "ignored when matched", ignored)

    def is_matched(record: Record) -> bool:
        if record.camera in strays:
            return False
        return not (record.camera in ignored and isinstance(record, Sighting) and is_ignored(record, ignored))

    return is_matched


def _conclude(store: Connection, matcher: Matcher, how: str) -> None:
    graph, start = matcher.graph(), load_graph(store, "starting graph")
    if start is not None and (cold := graph.keys() - Matcher().start_from(start).spaces.keys()):
        say(f"The graph from --graph has no routes for {min(cold)}, so those sightings had a cold start.")
    save_graph(store, graph)
    save_state(store, "snapshot", None)
    set_setting(store, "hints", msgspec.to_builtins(matcher.hints))
    set_setting(store, "late", matcher.late)
    set_setting(store, "matched", how)
    finish_totals(store)
    store.commit()
