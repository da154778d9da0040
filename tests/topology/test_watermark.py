import pytest

from topology.watermark import PATIENCE_S, Watermark


def steady(camera, until_s, ahead_s=0):
    return [(time_s, camera, time_s + ahead_s) for time_s in range(0, until_s + 1, 10)]


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        pytest.param(steady("a", 1000) + steady("b", 990), 990, id="waits for the slowest"),
        pytest.param(steady("a", 300) + steady("b", 0), 300 - PATIENCE_S, id="gives up on a silent camera"),
        pytest.param(steady("a", 300) + steady("b", 0) + steady("c", 0), 300 - PATIENCE_S, id="and on most of them"),
        pytest.param(steady("a", 1000) + steady("b", 1000) + steady("c", 1000, 1e9), 1000, id="a clock years ahead"),
        pytest.param(steady("a", 1000) + steady("b", 1000, 3600), 1000, id="one of two clocks an hour ahead"),
        pytest.param(steady("a", 400) + steady("b", 1000, 3600), 940, id="even while the other is silent"),
        pytest.param([*steady("a", 1000), (505, "a", 4000)], 1000, id="one record an hour ahead"),
    ],
)
def test_watermark(log, expected):
    watermark = Watermark()
    for _, camera, time_s in sorted(log):
        watermark.hear(camera, time_s, 0)
    assert watermark.time_s() == expected
