"""Travel times as smoothed histograms, which keep the several peaks that signals make."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from topology.arrays import Floats, Indices

MAX_TRAVEL_S = 900.0
# Bins widen with the time: 0.4 s at first, 4 s at a minute and a half.
KNEE_S, BIN_GROWTH = 10.0, 0.04
BINS = int(np.log1p(MAX_TRAVEL_S / KNEE_S) / BIN_GROWTH) + 1
EDGES_S = KNEE_S * np.expm1(BIN_GROWTH * np.arange(BINS + 1))
UNUSUAL_SHARE, UNUSUAL_SPREAD_BINS = 0.1, 10.0
"""The share of vehicles that is expected to stray far from the times seen so far."""


def bins_of(gaps_s: Floats) -> Indices:
    return np.minimum(np.log1p(gaps_s / KNEE_S) / BIN_GROWTH, BINS - 1).astype(np.intp)


def smoothed_shares(counts: Floats) -> Floats:
    """The share of future vehicles in each bin. The fewer were counted, the wider each is spread."""
    usual = gaussian_filter1d(counts, 1 + 10 / np.sqrt(1 + counts.sum()))
    shares = (1 - UNUSUAL_SHARE) * usual + UNUSUAL_SHARE * gaussian_filter1d(counts, UNUSUAL_SPREAD_BINS, truncate=3)
    return shares / max(shares.sum(), 1e-12)


def quantile_s(counts: Floats, share: float) -> float:
    return float(np.interp(share * counts.sum(), np.r_[0, counts.cumsum()], EDGES_S))
