"""What a run found, in a screenful."""

import shlex
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import networkx as nx
import numpy as np
from sqlalchemy import Connection, func, select

from pipeline.console import printable, results, say
from pipeline.reports.text import CLOCKS_NOTE, duration, table
from pipeline.store.graphs import load_graph
from pipeline.store.journeys import count_journeys, hop_rows
from pipeline.store.log import count_sightings
from pipeline.store.schema import heartbeats, sightings
from pipeline.store.stretches import stored_stretches
from topology.clocks import median_shares, verified_s
from topology.learning import SURE
from workers.camera.messages import Effort


def print_summary(store: Connection, folder: Path, notes: list[str]) -> None:
    results.print(table(("Camera", ">Watched", ">Sightings"), _cameras(store)))
    if hops := _hops(store):
        results.print(table(("From", "To", ">Vehicles", ">Median time", "Status"), hops))
        results.print(CLOCKS_NOTE, soft_wrap=True)
    else:
        results.print("No links. A route is found once about fifteen vehicles, with embeddings, have taken it.")
    for note in notes + [problem for each in stored_stretches(store) for problem in each.problems]:
        results.print(printable(note), soft_wrap=True)
    results.print(
        f"{count_sightings(store):,} sightings, and {count_journeys(store):,} journeys past two or more cameras."
    )
    results.print(
        printable(f"Next: crosscam export {shlex.quote(str(folder))} journeys --to journeys.csv"), soft_wrap=True
    )


def print_speed(effort: Effort, elapsed_s: float) -> None:
    if not effort.frames_decoded:
        say("No footage needed watching: the stored sightings were used.")
        return
    say(
        f"Watched {duration(effort.footage_s)} of footage in {elapsed_s:.1f} s: "
        f"{effort.frames_decoded / elapsed_s:,.0f} frames a second, "
        f"of which the detector examined {effort.frames_examined / effort.frames_decoded:.0%}."
    )


def _cameras(store: Connection) -> list[tuple[str, str, str]]:
    counts = dict(store.execute(select(sightings.c.camera, func.count()).group_by("camera")).all())
    span_s = func.sum(heartbeats.c.watched_until - heartbeats.c.watched_from)
    watched_s = dict(store.execute(select(heartbeats.c.camera, span_s).group_by("camera")).all())
    return [
        (camera, duration(watched_s[camera]) if camera in watched_s else "unknown", f"{counts.get(camera, 0):,}")
        for camera in sorted(counts.keys() | watched_s.keys())
    ]


def _hops(store: Connection) -> list[tuple[str, ...]]:
    """The busiest first."""
    spaces, hops = (load_graph(store, "graph") or {}).values(), []
    clocks = nx.compose_all([nx.DiGraph(), *(known.clocks() for known in spaces)])
    for (source, target), rows in groupby(hop_rows(store), key=itemgetter(0, 1)):
        times_s, confidence = np.array([row[2:] for row in rows]).T
        bracket_s = np.quantile(times_s, median_shares(len(times_s), np.mean(confidence > SURE)))
        time_s = verified_s(clocks, source, target, len(times_s), bracket_s)
        shown = (f"{bracket_s[1]:.1f} s", "unverified") if time_s is None else (f"{time_s:.1f} s", "verified")
        hops.append((-len(times_s), source, target, shown))
    return [(source, target, f"{-count:,}", *shown) for count, source, target, shown in sorted(hops)]
