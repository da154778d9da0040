"""Which cameras are down, judged from the log alone: a silence that a red light or a quiet hour wouldn't explain."""

import numpy as np

from topology.arrays import Floats, Mask
from topology.linking.window import Window

MIN_SILENCE_S, MIN_MISSING = 130.0, 15.0
RECOVERY_S = 90.0
"""A camera counts as down for this long after its return, while the vehicles that it missed are still on their way."""


def dark_cameras(window: Window, passes: Floats, since_s: float) -> Mask:
    """Those that fell silent for a part of the time since then. `passes` gives each one's usual share of the site."""
    order = np.argsort(window.ends_s, kind="stable")
    ends_s, cameras, everyone = window.ends_s[order], window.cameras[order], np.arange(len(passes))
    # Each camera's places in the log, between two that stand for the window's ends.
    keys = np.sort(
        np.r_[cameras, everyone, everyone] * len(order)
        + np.r_[: len(order), 0 * everyone, 0 * everyone + len(order) - 1]
    )
    cameras, places = divmod(keys, len(order))
    silent = np.diff(ends_s[places]) > MIN_SILENCE_S
    missing = np.diff(places) * (passes / passes.sum())[cameras[1:]] > MIN_MISSING
    return np.bincount(cameras[1:], silent & missing & (ends_s[places[1:]] > since_s - RECOVERY_S), len(passes)) > 0
