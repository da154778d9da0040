import pytest

from pipeline.site.file import read_site
from pipeline.site.markings import Line, Markings
from workers.errors import InputError


def site(tmp_path, camera, rest=""):
    (tmp_path / "site.yaml").write_text(f"cameras:\n  a: {{source: a.mp4, {camera}}}\n{rest}")
    return read_site(tmp_path / "site.yaml")


def test_line_may_be_its_bare_points(tmp_path):
    read = site(tmp_path, "lines: {1: [[0, .5], [1, .5]], no: {points: [[0, 0], [0, 1]], directions: [in, out]}}")
    lines = {"1": Line(points=[(0, 0.5), (1, 0.5)]), "no": Line(points=[(0, 0), (0, 1)], directions=("in", "out"))}
    assert read.markings() == {"a": Markings(lines=lines)}


@pytest.mark.parametrize(
    ("camera", "rest", "message"),
    [
        ("lines: {x: [[0, 540], [1920, 540]]}", "", "not pixels"),
        ("lines: {x: [[0, 1], [0, 1]]}", "", "must differ"),
        ("ignore: [[[0, 0], [1, 1]]]", "", "at least 3"),
        ("arms: {unassigned: [[0, 0], [1, 1]]}", "", "stands for no arm"),
        ("", "zones: {east: [b]}", "not under `cameras`"),
        ("", "zones: {east: [a], west: [a]}", "in two zones"),
    ],
)
def test_bad_marking_is_refused_with_its_cause(tmp_path, camera, rest, message):
    with pytest.raises(InputError, match=message):
        site(tmp_path, camera, rest)
