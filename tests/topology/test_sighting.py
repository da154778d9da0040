import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topology.sighting import Sighting, sighting_id

LEAST = {"v": 1, "id": "x", "camera": "north", "start": 10, "end": 12.5}


def parse(**fields):
    return msgspec.json.decode(json.dumps(LEAST | fields), type=Sighting)


def test_optional_keys_may_be_absent_and_unknown_ones_are_ignored():
    assert msgspec.to_builtins(parse(colour="red")) == LEAST


def test_embedding_is_base64_of_little_endian_float16():
    assert parse(model="m", embedding="ADwAwA==").looks().tolist() == [1.0, -2.0]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"end": 9}, "before"),
        ({"start": 1772434812400, "end": 1772434816100}, "start"),
        ({"start": 0, "end": 1772434816}, "31 days"),
        ({"v": 2}, r"\$\.v"),
        ({"path": [[0.5, 0.5]]}, "path"),
        ({"path": [[320, 10], [320, 400]]}, "path"),
        ({"embedding": "ADwAwA=="}, "model"),
        ({"model": "m", "embedding": "AH4AwA=="}, "finite"),
        ({"model": "m", "embedding": "ADwA"}, "float16"),
    ],
)
def test_wrong_sighting_is_refused_with_its_cause(fields, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        parse(**fields)


@given(st.text(min_size=1), st.floats(0, 4e9), st.binary(max_size=40))
def test_json_round_trip_changes_nothing(name, start, thumbnail):
    sighting = Sighting(v=1, id=name, camera=name, start=start, end=start + 1, vehicle_class=name, thumbnail=thumbnail)
    assert msgspec.json.decode(msgspec.json.encode(sighting), type=Sighting) == sighting


def test_moved_sighting_has_the_id_that_its_new_camera_and_time_give():
    sighting = Sighting(v=1, id=sighting_id("a-1", 10.04, 2), camera="a-1", start=10.04, end=11)
    moved = sighting.moved("b", 3600.5)
    assert (moved.id, moved.start, moved.end) == ("b-3610540-2", 3610.54, 3611.5)
