import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topology.graph.travel_time import (
    MAX_OFFSET_S,
    MAX_TRAVEL_S,
    WIDTHS_S,
    bins_of,
    histograms,
    quantiles_s,
    smoothed_shares,
)


@given(st.lists(st.floats(-MAX_OFFSET_S, MAX_TRAVEL_S), min_size=1, max_size=41).filter(lambda times: len(times) % 2))
def test_histogram_keeps_the_median_to_within_its_bin_and_rules_no_time_out(times_s):
    counts = histograms(np.ones(len(times_s), int), np.array(times_s), np.ones(len(times_s)), 2)
    median_s = np.median(times_s, keepdims=True)
    assert quantiles_s(counts, [0.5])[1] == pytest.approx(median_s, abs=WIDTHS_S[bins_of(median_s)][0])
    assert smoothed_shares(counts[1]).sum() == pytest.approx(1, abs=1e-4)
    assert smoothed_shares(counts[1]).min() > 0
