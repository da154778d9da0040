import pytest

from topology.watermark import PATIENCE_S, Watermark


@pytest.mark.parametrize(
    ("heard_until", "expected"),
    [
        pytest.param({"a": 1000, "b": 990}, 990, id="waits for the slowest"),
        pytest.param({"a": 1000, "b": 5}, 1000 - PATIENCE_S, id="gives up on a silent camera"),
        pytest.param({"a": 1000, "b": 1000, "c": 1e9}, 1000, id="ignores a clock that is years ahead"),
    ],
)
def test_watermark(heard_until, expected):
    assert Watermark(heard_until).time_s() == expected
