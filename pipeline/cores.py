"""How many cores there are, and keeping libraries from starting threads of their own on them."""

import gc
import os

import cv2
from threadpoolctl import threadpool_limits


def claim_cores(wanted: int | None = None) -> int:
    """Our own threads fill the cores, so any others would only compete."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
    # OpenCV's count heeds affinity and a container's quota, and Python's doesn't.
    return wanted or min(cv2.getNumberOfCPUs(), os.cpu_count() or 1)


def collect_seldom() -> None:
    """A matcher would otherwise spend a tenth of its time searching young sightings for cycles that they don't have."""
    gc.set_threshold(100_000)
