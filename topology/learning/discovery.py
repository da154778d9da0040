"""Finds routes with no labels: between linked gates, look-alike pairs pile up at the travel time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numba
import numpy as np

from topology.arrays import Floats, Indices, Mask, Singles, taken
from topology.graph.gates import WAYS, Gates
from topology.graph.routes import GATE_BITS, Routes, route_keys
from topology.graph.travel_time import BIN_OF_TICK, BINS, MAX_OFFSET_S, MAX_TRAVEL_S, TICKS_PER_S, bins_of, quantiles_s
from topology.hints import Hint
from topology.learning.loose_ends import LooseEnds
from topology.learning.neighbours import Lead, leads, neighbours
from topology.linking.candidates import MIN_RETURN_S
from topology.linking.window import Window

SAMPLE_PER_GATE = 140
CELL = 2
"""Delays are tallied in cells of this many bins."""
CELLS = -(-BINS // CELL)
WIDTHS_CELLS = (2, 5, 11)
MIN_SIGMAS, SIGMAS_PER_DOUBLING = 6.0, 0.25
"""The more exits are searched, the more chance peaks there are, so beyond one camera's worth the bar rises."""
MIN_LINKS = 4.0
# A pair's evidence is the square of how far, in standard deviations, its similarity is inside this range.
EVIDENCE_FROM, EVIDENCE_UNTIL = 1.0, 3.5
EVIDENCE_PER_LINK = 2.5
MAX_SHARE = 0.8
BACKWARD_S = -2.0


@dataclass(frozen=True, slots=True)
class Guesses:
    """New routes, or new travel times on known ones, for learning to refine."""

    keys: Indices
    counts: Singles


def discover(
    window: Window, ends: LooseEnds, gates: Gates, known: Routes, offsets_s: Floats, hints: list[Hint], budget: int
) -> Guesses:
    """Each camera is compared with a bounded number of others."""
    keys, counts = [], []
    hinted, spread = leads(hints, gates, known), ends.spread()
    for camera, others in neighbours(window, ends, gates, known, hinted, budget).items():
        for search in ends.searches(camera, others):
            for source, target, guess in _search(ends, spread, *search, hinted.get(camera, [])):
                keys.append(source << GATE_BITS | target)
                counts.append(guess)
    guesses = Guesses(np.array(keys, np.intp), np.array(counts, np.float32).reshape(-1, BINS))
    return taken(guesses, _forward(guesses, gates, known.keys, offsets_s))


def _search(
    ends: LooseEnds, spread: float, entries: list[Indices], departures: Indices, departed: Singles, hinted: list[Lead]
) -> Iterator[tuple[int, int, Floats]]:
    """`entries` has the rows to look at for each entry of one camera. `departures` are grouped by exit."""
    window = ends.window
    exits, starts = np.unique(window.exits[departures], return_index=True)
    starts, leaving = np.r_[starts, len(departures)], np.array([window.ends_s[departures], ends.journeys[departures]])
    least_s = np.where(exits // WAYS == window.entries[entries[0][0]] // WAYS, MIN_RETURN_S, -MAX_OFFSET_S)
    needed = np.full((len(exits), CELLS), MIN_SIGMAS + SIGMAS_PER_DOUBLING * np.log2(max(len(exits) / WAYS, 1)))
    places = {gate: place for place, gate in enumerate(exits.tolist())}
    for lead in hinted:
        first, last = bins_of(np.array([lead.least_s, lead.most_s])) // CELL
        cells = [places[gate] for gate in lead.exits.tolist() if gate in places], slice(first, last + 1)
        needed[cells] = np.minimum(needed[cells], lead.sigmas)
    samples = [rows[-SAMPLE_PER_GATE:] for rows in entries]
    all_sigmas = (ends.arriving(np.concatenate(samples)) / spread) @ departed.T
    parts = np.split(all_sigmas, np.cumsum([len(sample) for sample in samples[:-1]], dtype=int))
    for rows, sample, sigmas in zip(entries, samples, parts, strict=True):
        target, arriving = int(window.entries[rows[0]]), np.array([window.ends_s[sample], ends.journeys[sample]])
        tally = _tally(sigmas, leaving, arriving, starts, least_s)
        links = _surplus(tally, needed) / EVIDENCE_PER_LINK * len(rows) / len(sample)
        for place in np.flatnonzero(links.sum(1) >= MIN_LINKS).tolist():
            most = MAX_SHARE * min(len(rows), starts[place + 1] - starts[place])
            guess = links[place].repeat(CELL)[:BINS] / CELL * min(1, most / links[place].sum())
            yield int(exits[place]), target, guess


def _forward(guesses: Guesses, gates: Gates, known: Indices, offsets_s: Floats) -> Mask:
    """Every route also shows backwards, at minus its travel time. The true one reaches further from zero."""
    sources, targets = divmod(guesses.keys, 1 << GATE_BITS)
    shifts_s = offsets_s[targets // WAYS] - offsets_s[sources // WAYS]
    first_s, last_s = quantiles_s(guesses.counts, [0.1, 0.9]).T - shifts_s
    middle_s, exits = (first_s + last_s) / 2, gates.usual_exits()
    forward, kept = middle_s > BACKWARD_S, set(known.tolist())
    for guess in np.argsort(-middle_s, kind="stable").tolist():
        if first_s[guess] < 0 and int(guesses.keys[guess]) not in kept:
            mirrors = route_keys(exits[targets[guess]], np.flatnonzero(exits == sources[guess]))
            forward[guess] &= kept.isdisjoint(mirrors.tolist())
        if forward[guess]:
            kept.add(int(guesses.keys[guess]))
    return forward


@numba.njit(nogil=True, cache=True, fastmath=True)
def _tally(sigmas: Singles, leaving: Floats, arriving: Floats, starts: Indices, least_s: Floats) -> Floats:
    """Exits x cells x (pairs, their evidence, its squares). `leaving` and `arriving` are times, and then journeys."""
    tally = np.zeros((len(least_s), CELLS, 3))
    for row in range(len(sigmas)):
        for source in range(len(least_s)):
            for column in range(starts[source], starts[source + 1]):
                gap_s = arriving[0, row] - leaving[0, column]
                if least_s[source] < gap_s < MAX_TRAVEL_S and arriving[1, row] != leaving[1, column]:
                    cell = BIN_OF_TICK[int((gap_s + MAX_OFFSET_S) * TICKS_PER_S)] // CELL
                    evidence = (min(max(sigmas[row, column], EVIDENCE_FROM), EVIDENCE_UNTIL) - EVIDENCE_FROM) ** 2
                    tally[source, cell, 0] += 1
                    tally[source, cell, 1] += evidence
                    tally[source, cell, 2] += evidence**2
    return tally


@numba.njit(nogil=True, cache=True, fastmath=True)
def _surplus(tally: Floats, needed_sigmas: Floats) -> Floats:
    """For each exit and cell, the evidence beyond chance, in those stretches of delay where it is significant."""
    surplus, totals = np.zeros(needed_sigmas.shape), np.zeros((len(tally), CELLS + 1, 3))
    for source in range(len(tally)):
        for cell in range(CELLS):
            for kind in range(3):
                totals[source, cell + 1, kind] = totals[source, cell, kind] + tally[source, cell, kind]
    all_pairs = totals[:, CELLS, 0].sum() + 1
    usual = max(totals[:, CELLS, 1].sum() / all_pairs, 1e-9)
    variance = max(totals[:, CELLS, 2].sum() / all_pairs - usual**2, 0.05)
    for source in range(len(tally)):
        for width in WIDTHS_CELLS:
            for first in range(CELLS - width + 1):
                pairs = totals[source, first + width, 0] - totals[source, first, 0]
                evidence = totals[source, first + width, 1] - totals[source, first, 1]
                # Two gates may look alike at every delay, so the other delays set the level.
                other_pairs = totals[source, CELLS, 0] - pairs + 20
                level = (totals[source, CELLS, 1] - evidence + 20 * usual) / other_pairs
                spread = variance * max(level / usual, 1)
                noise = np.sqrt((pairs + 10) * spread * (1 + pairs / other_pairs))
                if evidence - pairs * level > needed_sigmas[source, first + width // 2] * noise:
                    for cell in range(first, first + width):
                        pairs, evidence = tally[source, cell, 0], tally[source, cell, 1]
                        beyond = evidence - pairs * level - 0.7 * np.sqrt(pairs * spread)
                        surplus[source, cell] = max(surplus[source, cell], beyond)
    return surplus
