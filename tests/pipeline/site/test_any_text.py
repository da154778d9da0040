"""Whatever is typed or named, each parser gives a sound result or an InputError."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit
from zoneinfo import ZoneInfo

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipeline.site.addresses import address
from pipeline.site.file import read_site
from pipeline.site.grouping import group_cameras
from pipeline.site.recordings import Recording
from pipeline.site.slices import cut, parse_moment
from pipeline.site.stamps import stamp_in_name
from pipeline.site.timeline import lay_out
from workers.errors import InputError
from workers.sources.stream import shown
from workers.sources.stretch import Piece, Stretch
from workers.sources.video import VideoFacts

LONDON = ZoneInfo("Europe/London")


def texts(*words, most=8):
    return st.lists(st.sampled_from(words) | st.characters(), max_size=most).map("".join)


TIMES = ("2026-10-25", "20260329", "0001-01-01", "9999-12-31", "T", " ", "01", "30", ":", "Z", "+01:00", "-23:59", "PM")
NAMES = texts(*TIMES, "2026-10-25_01-30-00", "_", ".", "cam", "part", "1772434812", "0002", " (2)", "\u0663", "\xb2")


@given(NAMES)
def test_name(stem):
    if stamp := stamp_in_name(stem):
        assert 1900 <= stamp.moment.year < 2100


@given(texts(*TIMES, "90", "m", "h", ".", "\u0663", most=6))
def test_moment_of_a_slice(text):
    with suppress(InputError):
        assert abs(parse_moment(text, 1.79e9, 1.8e9, LONDON)) < 1e12


@given(st.lists(st.integers(1, 50), min_size=1, max_size=4), st.integers(-10, 210))
def test_two_slices_that_meet_are_the_whole(lengths_s, at_s):
    pieces = [Piece("", "", sum(lengths_s[:place]), 0, length_s, True) for place, length_s in enumerate(lengths_s)]
    stretch = Stretch("a", 0, tuple(pieces))
    parts = filter(None, (cut(stretch, -99, at_s), cut(stretch, at_s, 999)))
    assert sum(part.duration_s for part in parts) == sum(lengths_s)


@given(st.sets(st.tuples(st.sampled_from(["a", "a/DCIM", "b/a", "c/b/a", "a (2)"]), NAMES), max_size=6), st.booleans())
def test_every_file_is_in_one_camera_and_no_moment_is_used_twice(names, are_loose):
    facts = VideoFacts(64, 48, 25, 600, None, is_bare=False)
    recordings = [
        Recording(Path("/survey", folder, f"x{stem.replace('/', '')}.mp4"), facts, str(number), stamp_in_name(stem))
        for number, (folder, stem) in enumerate(sorted(names))
    ]
    cameras = group_cameras(recordings, []) if are_loose else group_cameras([], recordings)
    assert sorted(each.fingerprint for files in cameras.values() for each in files) == [
        each.fingerprint for each in recordings
    ]
    for camera, files in cameras.items():
        with suppress(InputError):
            stretches = lay_out(camera, files, LONDON, None).stretches
            edges_s = [at for each in stretches for at in (each.start_s, each.start_s + each.duration_s)]
            assert edges_s == sorted(edges_s)


@given(st.text("@#/?:=&[] a1.", max_size=8), st.text("@#/?:=&[] a1.", max_size=8))
def test_password_reaches_the_camera_and_no_message(before, after):
    password = f"{before}hunter2{after}"
    url = address(f"rtsp://viewer:{password}@192.0.2.10/main")
    assert "hunter2" not in shown(url)
    assert (unquote(urlsplit(url).password), urlsplit(url).hostname) == (password, "192.0.2.10")


YAML_WORDS = ("cameras:", "\n", "\n  ", " a: ", "source: ", "<<: ", "&x ", "*x", "? ", "- ", "!!", "%YAML 1.", "---")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts(*YAML_WORDS, *"[]{},'\"|>\\", "\\U", "ffff", "timezone: ", "../", most=14))
def test_site_file(tmp_path, text):
    (tmp_path / "site.yaml").write_bytes(text.encode(errors="surrogatepass"))
    with suppress(InputError):
        assert read_site(tmp_path / "site.yaml").cameras
