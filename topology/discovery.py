"""Finds routes with no labels: between linked gates, look-alike pairs pile up at the travel time."""

from collections.abc import Iterator

import numba
import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from topology.arrays import Embeddings, Floats, Indices
from topology.gates import Gates
from topology.graph import Hint, Route
from topology.travel_time import BINS, EDGES_S, MAX_TRAVEL_S, bins_of
from topology.window import Window

SAMPLE_PER_GATE, BLOCK = 320, 32
WIDTHS_BINS = (5, 11, 23)
MIN_SIGMAS, MIN_HINTED_SIGMAS = 6.0, 2.5
MIN_LINKS = 4.0
# A pair's evidence is the square of how far, in standard deviations, its similarity is inside this range.
EVIDENCE_FROM, EVIDENCE_UNTIL = 1.0, 3.5
EVIDENCE_PER_LINK = 2.5
FIRST_GUESS_SIGMAS = 2.5
_STEPS_PER_S = 10
_BIN_OF_STEP = bins_of((np.arange(int(MAX_TRAVEL_S * _STEPS_PER_S)) + 0.5) / _STEPS_PER_S)


def discover(window: Window, looks: Embeddings, spread: float, gates: Gates, hints: list[Hint]) -> Iterator[Route]:
    """First guesses, for learning to refine. A route joins two different cameras."""
    for target in np.unique(window.entries).tolist():
        camera, arrivals = gates.known[target].camera, np.flatnonzero(window.entries == target)
        tally = np.zeros((len(gates), BINS, 3))
        blocks = np.array_split(arrivals, -(-len(arrivals) // BLOCK))
        sampled = blocks[:: -(-len(arrivals) // SAMPLE_PER_GATE)]
        for rows in sampled:
            near = slice(int(np.searchsorted(window.ends_s, window.ends_s[rows[0]] - MAX_TRAVEL_S)), rows[-1])
            sigmas = looks[rows] / np.float32(spread) @ looks[near].T
            _count(tally, sigmas, window.ends_s[rows], window.ends_s[near], window.exits[near], _BIN_OF_STEP)
        tally[gates.by_camera[camera]] = 0
        needed = np.full((len(gates), BINS), MIN_SIGMAS)
        for hint in hints:
            if hint.target == camera:
                plausible = (EDGES_S[1:] > hint.least_s) & (EDGES_S[:-1] < hint.most_s)
                needed[np.ix_(gates.by_camera.get(hint.source, []), plausible)] = MIN_HINTED_SIGMAS
        counts = _surplus(tally, needed) / EVIDENCE_PER_LINK * len(blocks) / len(sampled)
        for source in np.flatnonzero(counts.sum(1) >= MIN_LINKS).tolist():
            most = 0.8 * min(len(arrivals), int((window.exits == source).sum()))
            travel_counts = counts[source] * min(1, most / counts[source].sum())
            yield Route(source, target, travel_counts, min(FIRST_GUESS_SIGMAS * spread, 0.8))


def _surplus(tally: Floats, needed_sigmas: Floats) -> Floats:
    """For each exit and travel time, the evidence beyond chance, in those stretches of time where it is significant."""
    pairs, evidence, squares = tally.transpose(2, 0, 1)
    usual = evidence.sum() / (pairs.sum() + 1)
    variance = max(squares.sum() / (pairs.sum() + 1) - usual**2, 0.05)
    surplus = np.zeros_like(pairs)
    for width in WIDTHS_BINS:
        near_pairs, near_evidence = (
            width * uniform_filter1d(each, width, mode="constant") for each in (pairs, evidence)
        )
        # Two gates may look alike at every delay, so the other delays set the level.
        other_pairs = pairs.sum(1, keepdims=True) - near_pairs + 20
        level = (evidence.sum(1, keepdims=True) - near_evidence + 20 * usual) / other_pairs
        noise = np.sqrt(
            (near_pairs + 10) * variance * np.maximum(level / max(usual, 1e-9), 1) * (1 + near_pairs / other_pairs)
        )
        significant = maximum_filter1d(near_evidence - near_pairs * level > needed_sigmas * noise, width // 2)
        surplus = np.maximum(surplus, significant * (near_evidence - near_pairs * level) / width)
    return surplus


@numba.njit(nogil=True, cache=True, fastmath=True)
def _count(
    tally: Floats, sigmas: Embeddings, arrivals_s: Floats, departures_s: Floats, exits: Indices, bin_of_step: Indices
) -> None:
    """Add each pair to its exit and travel time: one for the pair, its evidence, and the square of that."""
    for row in range(len(arrivals_s)):
        for column in range(len(departures_s)):
            step = (arrivals_s[row] - departures_s[column]) * _STEPS_PER_S
            if 0 < step < len(bin_of_step):
                evidence = (min(max(sigmas[row, column], EVIDENCE_FROM), EVIDENCE_UNTIL) - EVIDENCE_FROM) ** 2
                source, delay = exits[column], bin_of_step[int(step)]
                tally[source, delay, 0] += 1
                tally[source, delay, 1] += evidence
                tally[source, delay, 2] += evidence**2
