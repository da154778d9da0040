import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pipeline.runs.sighting_file import read_sightings
from topology.sighting import Sighting
from workers.errors import InputError

FIELDS = {"v": 1, "id": "a", "camera": "Straße", "start": 1, "end": 2, "path": [[0, 0], [1, 1]], "model": "m"}
LINE = json.dumps(FIELDS, ensure_ascii=False)
JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(st.characters(), max_size=4), st.lists, max_leaves=6
)


def read(tmp_path, content):
    (tmp_path / "a.jsonl").write_bytes(content)
    return list(read_sightings(tmp_path / "a.jsonl"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_windows_saved_and_joined_read_the_same(tmp_path, encoding):
    assert read(tmp_path, f"{LINE}\r\n".encode(encoding) * 2) == read(tmp_path, LINE.encode()) * 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [(LINE.encode("cp1252"), "not UTF-8"), (b" " * 2_000_000, "longer than"), (b'{"x":' + b"[" * 99_999, "line 1")],
    ids=["code page", "long", "deep"],
)
def test_file_that_cannot_be_read_says_why(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(Sighting.__struct_encode_fields__), JSON)
def test_any_value_is_refused_or_can_be_stored(tmp_path, key, value):
    with suppress(InputError):
        (sighting,) = read(tmp_path, json.dumps(FIELDS | {key: value}).encode())
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(sighting), type=Sighting) == sighting
