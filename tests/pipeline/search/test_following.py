import msgspec
import pytest

from pipeline.runs.matching import match_in_two_passes
from pipeline.search.following import follow
from pipeline.search.lookalikes import Scope, lookalikes
from pipeline.search.spaces import load_spaces
from pipeline.store import log, schema
from pipeline.store.browsing import journey_through
from tests.traffic import EPOCH_S, corridor, two_way, vehicle_of
from workers.errors import InputError
from workers.snapshots import snapshot


@pytest.fixture
def store(any_store):
    bare = msgspec.structs.replace(corridor(prefix="bare")[0], embedding=None)
    with any_store.writing() as connection:
        log.append(connection, [*two_way("abcd"), bare])
        match_in_two_passes(connection, [], quiet=True)
        yield connection


def test_the_vehicles_other_sightings_come_first_each_with_its_path(store):
    spaces = load_spaces(store)
    before = snapshot(spaces[0].known)
    matches = follow(store, spaces, "7@b", 5).matches
    paths = {match.sighting.id: [stop.id for stop, _ in match.stops] for match in matches[:3]}
    assert paths == {"7@a": ["7@a", "7@b"], "7@c": ["7@b", "7@c"], "7@d": ["7@b", "7@c", "7@d"]}
    assert [(match.score > 0, match.linked) for match in matches] == [(True, True)] * 3 + [(False, False)] * 2
    assert snapshot(spaces[0].known) == before


def test_a_search_crosses_breaks_in_the_stored_journey(store):
    store.execute(schema.links.delete().where(schema.links.c.sighting.like("7@%")))
    assert len(journey_through(store, "7@a")) == 1
    matches = follow(store, load_spaces(store), "7@a", 3).matches
    assert {match.sighting.id for match in matches} == {"7@b", "7@c", "7@d"}
    assert all(match.score > 0 and not match.linked for match in matches)


def test_a_search_that_cant_be_made_says_why(store):
    bare = corridor(prefix="bare")[0].id
    for name, spaces, cause in (
        ("nobody", [], "no sighting"),
        (bare, [], "no embedding"),
        ("7@a", [], "learned nothing"),
    ):
        with pytest.raises(InputError, match=cause):
            follow(store, spaces, name, 3)


def test_a_picture_is_compared_with_the_sightings_nearest_to_a_time(store):
    spaces, seen = load_spaces(store), journey_through(store, "7@a")[0].sighting
    picture = msgspec.structs.replace(seen, id="picture", camera="picture", path=None)
    everywhere = lookalikes(store, spaces, picture, Scope(), 4)
    assert (everywhere.compared, {vehicle_of(each.id) for each, _ in everywhere.ranked}) == (960, {"7"})
    near = lookalikes(store, spaces, picture, Scope(seen.end + 80, "c", 30), 1)
    assert (near.compared, near.ranked[0][0].id) == (30, "7@c")
    assert EPOCH_S < near.from_s < seen.end + 80 < near.until_s < near.from_s + 200
    with pytest.raises(InputError, match="--weights"):
        lookalikes(store, spaces, msgspec.structs.replace(picture, model="another"), Scope(), 1)
