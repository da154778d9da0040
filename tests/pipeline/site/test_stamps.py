from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.site.stamps import stamp_in_name


@pytest.mark.parametrize(
    ("stem", "moment", "label"),
    [
        ("north_2026-03-02_07-15-30", "2026-03-02T07:15:30", "north"),
        ("20260302T071530Z", "2026-03-02T07:15:30Z", ""),
        ("2026-03-02T07-15-30-0500 gate", "2026-03-02T07:15:30-05:00", "gate"),
        ("ch1_20260302071530_20260302081530", "2026-03-02T07:15:30", "ch1"),
        ("PXL_20260302_071530123", "2026-03-02T07:15:30", "PXL"),
        ("20260302_071530-0001", "2026-03-02T07:15:30", "0001"),
        ("2026_0302_071530_001", "2026-03-02T07:15:30", "001"),
        ("2026-03-02 07h15", "2026-03-02T07:15", ""),
        ("Clip 2026-03-02 at 7.15.30 PM", "2026-03-02T19:15:30", "Clip"),
        ("04254_01_1489023129378", "2017-03-09T01:32:09.378Z", "04254_01"),
    ],
)
def test_time_in_a_name(stem, moment, label):
    stamp = stamp_in_name(stem)
    assert (stamp.moment, stamp.before + stamp.after) == (datetime.fromisoformat(moment), label)


@pytest.mark.parametrize("stem", ["GX010042", "20260302_0001", "2026-13-40_07-00-00", "02-03-2026 07.00", "2026-03-02"])
def test_name_without_a_sure_time_has_none(stem):
    assert stamp_in_name(stem) is None


@given(
    st.datetimes(datetime.fromisoformat("2001-01-01"), datetime.fromisoformat("2099-01-01")),
    st.sampled_from(["%Y%m%d%H%M%S", "%Y-%m-%d_%H-%M-%S", "%Y.%m.%d %H.%M.%S", "%Y%m%dT%H%M%S"]),
    st.sampled_from(["{}", "cam2_{}", "{}_east", "Straße 12 {}"]),
)
def test_written_time_is_read_back(moment, pattern, name):
    assert stamp_in_name(name.format(moment.strftime(pattern))).moment == moment.replace(microsecond=0)
