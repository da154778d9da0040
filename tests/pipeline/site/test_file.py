from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipeline.site.file import read_site
from topology.hints import KnownRoute
from workers.errors import InputError

SITE = """\
timezone: Europe/London
cameras:
  no:
    source: a.mp4
    location: [51.5, -0.14]
    bearing:
  007:
    source: Straße 1/
    start: 2026-03-02 07:00:00
links:
  - {from: no, to: 007, seconds: [20, 90]}
"""


def read(tmp_path, content):
    (tmp_path / "site.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_site(tmp_path / "site.yaml")


def test_names_stay_as_typed(tmp_path):
    site = read(tmp_path, SITE)
    assert list(site.cameras) == ["no", "007"]
    assert site.cameras["007"].start == datetime.fromisoformat("2026-03-02T07:00")
    assert site.hints()[0] == KnownRoute("no", "007", 20, 90)


def test_start_as_a_spreadsheet_writes_it_reads_the_same(tmp_path):
    assert read(tmp_path, SITE.replace("2026-03-02 07:00:00", "2026/3/2 7:00")) == read(tmp_path, SITE)


@pytest.mark.parametrize("time", ["08:00:00+01:00", "08:00 +01:00", "07:00:00Z"])
def test_start_may_have_an_offset(tmp_path, time):
    start = read(tmp_path, SITE.replace("07:00:00", time)).cameras["007"].start
    assert start == datetime.fromisoformat("2026-03-02T07:00Z")


def test_no_break_space_may_stand_in_a_name_or_a_comment(tmp_path):
    assert list(read(tmp_path, '# note:\xa0a\ncameras: {"a\xa0b": {source: a.mp4}}').cameras) == ["a\xa0b"]


@pytest.mark.parametrize("camera", ["rtsp://me:hunter@host/a: {}", "a: {source: rtsp://me:ab,hunter@host/a}"])
def test_address_in_the_wrong_place_is_refused_without_its_password(tmp_path, camera):
    with pytest.raises(InputError) as refusal:
        read(tmp_path, f"cameras:\n  {camera}")
    assert "hunter" not in str(refusal.value)


def test_cameras_may_share_settings_by_a_merge(tmp_path):
    site = read(tmp_path, "cameras:\n a: &usual {source: a.mp4, bearing: 90}\n b: {<<: *usual, source: b.mp4}")
    assert (site.cameras["b"].source, site.cameras["b"].bearing) == ("b.mp4", 90)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    assert read(tmp_path, SITE.replace("\n", "\r\n").encode(encoding)) == read(tmp_path, SITE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "`cameras` is missing"),
        ("- a.mp4", "must hold settings"),
        (SITE.replace("bearing", "baering").replace("baering:", "baering: 9"), "`cameras.no.baering` is not a setting"),
        (SITE.replace("London", "Lundon"), "time zone's name"),
        (SITE.replace("Europe/London", "Europe"), "time zone's name"),
        (SITE.replace("51.5", "151.5"), "location"),
        (SITE.replace("2026-03-02 07:00:00", "0700"), "a date and a time"),
        (SITE.replace("2026-03-02", "02/03/2026"), "a date and a time"),
        (SITE.replace("  007:", "  no:"), "line 7: that name is there already"),
        (SITE.replace("to: 007", "to: 7"), "camera '7'"),
        (SITE.replace("    source: a", "\tsource: a"), "line 4.*tab"),
        (SITE.encode("latin-1"), "UTF-8"),
        ("[" * 5000, "nested too deeply"),
        (SITE.replace("a.mp4", r'"C:\Users\a.mp4"'), "line 4.*Windows path"),
        (SITE.replace("a.mp4", r'"D:\videos\a.mp4"'), "line 4.*Windows path"),
        (SITE.replace("a.mp4", "\u201ca.mp4\u201d"), "line 4.*curly quotes"),
        (SITE.replace("  ", "\xa0\xa0"), "no-break spaces"),
        (SITE + "retention: {looks_hours:24}", "`retention` holds something.*space after each colon"),
        (SITE.replace("bearing:", "baering:"), "`cameras.no.baering` is not a setting"),
        (SITE.replace("  no:", "  !north gate:"), "line 3.*single quotes"),
        (SITE.replace("2026-03-02", "1926-03-02"), "a year from 1971"),
        ("a: &a 1\nb: &a 2", "line 2.*anchor is there already"),
        ("a: &a [*a]", "aliases stand for more"),
        ("a0: &a0 text\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "aliases stand"),
        ("#" * 3_000_000, "larger than"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_wrong_site_file_names_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.integers(0, len(SITE) + 20), st.integers(0, 6), st.text(" \n\t:-[]{}#&*!'\"%a1", max_size=4))
def test_any_slip_of_the_keyboard_gives_a_site_or_a_message_without_the_password(tmp_path, at, removed, typed):
    text = SITE.replace("a.mp4", "rtsp://me:hunter2@host/a")
    try:
        outcome = str(list(read(tmp_path, text[:at] + typed + text[at + removed :]).cameras))
    except InputError as error:
        outcome = str(error)
    assert "hunter2" not in outcome
