import json
from contextlib import suppress

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.kafka.messages import Owner, entry_of, message_of
from tests.traffic import corridor
from topology.sighting import Heartbeat
from workers.camera.status import State, Status

RECORDS = [corridor(vehicles=1)[0], Heartbeat("ü", 1, 11, 2), Status(camera="a", state=State.MOVED, since=1, at=2)]


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize("owner", [None, Owner("host-1", 7)])
def test_record_comes_back_as_it_was_sent(record, owner):
    message = message_of("topic", 0, record, owner)
    assert entry_of(message.value, message.headers) == (record, owner)


def test_number_that_postgres_would_refuse_is_malformed():
    with pytest.raises(ValueError, match="boxes"):
        entry_of(b'{"camera":"a","state":"down","since":1,"at":1,"boxes":[["NaN",0,1,1]]}', [("kind", b"status")])


def test_record_of_over_a_megabyte_is_malformed():
    with pytest.raises(ValueError, match="longer than"):
        entry_of(message_of("topic", 0, RECORDS[0]).value + b" " * 1_000_000, [])


def test_heartbeat_that_runs_backwards_is_malformed():
    with pytest.raises(ValueError, match="watched_until"):
        entry_of(b'{"camera": "a", "watched_from": 9, "watched_until": 1}', [("kind", b"heartbeat")])


@given(
    st.sampled_from(RECORDS),
    st.integers(0, 300),
    st.binary(max_size=4),
    st.lists(st.tuples(st.sampled_from(["kind", "worker", "generation"]), st.none() | st.binary(max_size=3))),
)
def test_damaged_record_is_read_or_refused_with_a_reason(record, place, damage, headers):
    message = message_of("topic", 0, record, Owner("host", 1))
    with suppress(ValueError):
        found, _ = entry_of(message.value[:place] + damage + message.value[place + 1 :], message.headers + headers)
        assert found.camera


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=4),
    max_leaves=8,
)


@given(st.sampled_from(RECORDS), st.data())
def test_record_with_any_value_in_any_field_is_refused_or_can_be_stored_and_read_again(record, data):
    message = message_of("topic", 0, record)
    fields = json.loads(message.value)
    fields[data.draw(st.sampled_from(record.__struct_encode_fields__))] = data.draw(JSON)
    try:
        found, _ = entry_of(json.dumps(fields).encode(), message.headers)
    except ValueError:
        return
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(found), type=type(found)) == found
    assert "\0" not in found.camera
