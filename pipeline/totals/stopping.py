"""Tells a vehicle that stopped on the way from one in a jam: it is overtaken, and it is alone in being slow.

In a jam vehicles keep their order, however long they take. In a jammed lane they are overtaken, but not alone.
"""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from pipeline.store.totals import load_note, save_note
from topology.arrays import Floats, Indices, Mask, joined, taken

PEERS = 20
"""A vehicle is compared with so many that came the same way just before it."""
OVERTAKEN_BY_S, LEAST_OVERTAKERS = 120.0, 2
"""So many of them must have set out this much later. A missed green light costs one cycle, which is seldom longer."""
AS_SLOW_SHARE, MOST_AS_SLOW = 0.7, 1
FORGOTTEN_S = 3600.0


@dataclass(frozen=True, slots=True)
class Hops:
    ways: Indices
    """The same for vehicles that go from one camera to another, and through that one in the same direction."""
    left_s: Floats
    arrived_s: Floats


def stopped(earlier: Hops, new: Hops) -> tuple[Mask, Hops]:
    """Which of the new ones stopped, and the hops that later ones will be compared with."""
    every = joined(earlier, new)
    order = np.lexsort((every.arrived_s, every.ways))
    hops = taken(every, order)
    took_s, (overtakers, as_slow) = hops.arrived_s - hops.left_s, np.zeros((2, len(order)), np.intp)
    for back in range(1, PEERS + 1):
        is_peer = hops.ways[back:] == hops.ways[:-back]
        overtakers[back:] += is_peer & (hops.left_s[:-back] > hops.left_s[back:] + OVERTAKEN_BY_S)
        as_slow[back:] += is_peer & (took_s[:-back] > AS_SLOW_SHARE * took_s[back:])
    found = np.zeros(len(order), bool)
    found[order] = (overtakers >= LEAST_OVERTAKERS) & (as_slow <= MOST_AS_SLOW)
    kept = hops.arrived_s > np.median(new.arrived_s) - FORGOTTEN_S
    kept[:-PEERS] &= hops.ways[PEERS:] != hops.ways[:-PEERS]
    return found[len(earlier.ways) :], taken(hops, kept)


def load_recent(store: Connection) -> Hops:
    ways, left_s, arrived_s = load_note(store, "recent hops", list[bytes]) or [b""] * 3
    return Hops(np.frombuffer(ways, "<i8"), np.frombuffer(left_s, "<f8"), np.frombuffer(arrived_s, "<f8"))


def save_recent(store: Connection, hops: Hops) -> None:
    save_note(store, "recent hops", [column.tobytes() for column in (hops.ways, hops.left_s, hops.arrived_s)])
