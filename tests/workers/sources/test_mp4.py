from datetime import UTC, datetime

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.videos import noise_video
from workers.sources.mp4 import MovieHeader, read_header


def test_creation_time_and_length(tmp_path, ffmpeg):
    plain = noise_video(tmp_path / "plain.mp4")
    ffmpeg("-i", plain, "-c", "copy", "-metadata", "creation_time=2026-03-02T07:00:00Z", tmp_path / "dated.mp4")
    assert read_header(tmp_path / "dated.mp4") == MovieHeader(datetime(2026, 3, 2, 7, tzinfo=UTC).timestamp(), 4)
    assert read_header(plain) == MovieHeader(None, 4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([b"", b"\0\0\0\1free", b"\0\0\0\x20moov"]), st.binary(max_size=40))
def test_junk_has_no_header(tmp_path, opening, rest):
    (tmp_path / "junk").write_bytes(opening + rest)
    assert read_header(tmp_path / "junk") == MovieHeader()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([b"", b"\0", b"\1"]), st.binary(max_size=40))
def test_damaged_header_gives_no_impossible_time(tmp_path, version, rest):
    (tmp_path / "junk").write_bytes(b"\0\0\0\0moov\0\0\0\x6cmvhd" + version + rest)
    header = read_header(tmp_path / "junk")
    assert header.created_s is None or 2001 <= datetime.fromtimestamp(header.created_s, UTC).year < 2100
