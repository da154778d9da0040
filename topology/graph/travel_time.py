"""Travel times as smoothed histograms, which keep the several peaks that signals make.

They are differences of two cameras' own clocks, so they can be negative, and hold whatever the offsets turn out to be.
"""

import numpy as np

from topology.arrays import Floats, Indices, Singles

MAX_TRAVEL_S = 900.0
MAX_OFFSET_S = 60.0
"""Between two clocks. A larger one passes for travel time, or hides the route."""
# Bins widen with the time: 0.6 s at first, 4 s at a minute and a half.
KNEE_S, BIN_GROWTH = 15.0, 0.04
ZERO_BIN, _AFTER_ZERO = (int(np.log1p(limit_s / KNEE_S) / BIN_GROWTH) + 1 for limit_s in (MAX_OFFSET_S, MAX_TRAVEL_S))
BINS = ZERO_BIN + _AFTER_ZERO
_STEPS = np.arange(-ZERO_BIN, _AFTER_ZERO + 1)
EDGES_S = np.sign(_STEPS) * KNEE_S * np.expm1(BIN_GROWTH * np.abs(_STEPS))
CENTRES_S, WIDTHS_S = (EDGES_S[1:] + EDGES_S[:-1]) / 2, np.diff(EDGES_S)

UNUSUAL_SHARE, UNUSUAL_SPREAD_BINS = 0.05, 8.0
"""The share of vehicles that is expected to stray far from the times seen so far."""
DELAYED_SHARE, DELAYED_BINS = 0.03, 25.0
"""The share that is expected to take far longer. It is by these that a sudden jam is found."""
SPREADS_BINS = (0.9, 2.0, 4.5)
SPREADS_FIT_COUNTS = (400.0, 50.0, 5.0)


def bins_of(gaps_s: Floats) -> Indices:
    steps = np.sign(gaps_s) * np.log1p(np.abs(gaps_s) / KNEE_S) / BIN_GROWTH
    return np.clip(steps + ZERO_BIN, 0, BINS - 1).astype(np.intp)


TICKS_PER_S = 10
BIN_OF_TICK = bins_of(np.arange(-MAX_OFFSET_S, MAX_TRAVEL_S + 1, 1 / TICKS_PER_S) + 0.5 / TICKS_PER_S).astype(np.uint8)
"""`bins_of` as a table for compiled loops: index it by (gap + MAX_OFFSET_S) * TICKS_PER_S."""


def _kernel(spread_bins: float) -> Floats:
    later = np.arange(BINS) - np.arange(BINS)[:, None]
    parts = (
        (1 - UNUSUAL_SHARE - DELAYED_SHARE, np.exp(-0.5 * (later / spread_bins) ** 2)),
        (UNUSUAL_SHARE, np.exp(-0.5 * (later / UNUSUAL_SPREAD_BINS) ** 2)),
        (DELAYED_SHARE, np.exp(-np.abs(later) / DELAYED_BINS) * (later >= 0)),
    )
    return np.sum([share * part / part.sum(1, keepdims=True) for share, part in parts], 0) + 1e-12


_KERNELS = np.concatenate([_kernel(spread) for spread in SPREADS_BINS]).astype(np.float32)


def smoothed_shares(counts: Floats | Singles) -> Singles:
    """The share of future vehicles in each bin, along the last axis. The fewer were counted, the wider each spreads."""
    totals = counts.sum(-1, keepdims=True) + 1e-12
    scarcity, fits = -np.log(totals), -np.log(SPREADS_FIT_COUNTS)
    weights = [(np.interp(scarcity, fits, chosen) / totals).astype(np.float32) for chosen in np.eye(len(fits))]
    return np.concatenate([counts.astype(np.float32) * weight for weight in weights], -1) @ _KERNELS


def quantiles_s(counts: Floats | Singles, shares: Floats | list[float]) -> Floats:
    """Histograms x shares. Each share is between 0 and 1, and an empty histogram is taken to be even."""
    cumulative = (counts + 1e-9).cumsum(1, dtype=float)
    rows = np.arange(len(counts))[:, None]
    # Each histogram gets a stretch of one rising curve, so that one interpolation serves all.
    curve = np.c_[0 * rows, cumulative / cumulative[:, -1:]] + 2 * rows
    wanted = 2 * rows + np.asarray(shares)
    return np.interp(wanted, curve.ravel(), np.tile(EDGES_S, len(counts))) if len(counts) else wanted


def histograms(groups: Indices, gaps_s: Floats, weights: Floats, count: int) -> Singles:
    """Groups x bins."""
    return np.bincount(groups * BINS + bins_of(gaps_s), weights, count * BINS).reshape(-1, BINS).astype(np.float32)
