import cv2
import numpy as np
import pytest

from pipeline.adapting import kept
from pipeline.adapting.runs import check_run
from pipeline.store import log
from pipeline.store.journeys import add_links
from topology.journey import Link
from topology.sighting import Sighting
from workers.engines.weights import Weights
from workers.errors import InputError

JPEG = cv2.imencode(".jpg", np.full((64, 64, 3), 90, np.uint8))[1].tobytes()


def fill(store, samples_of, links=()):
    sightings = [
        Sighting(v=1, id=name, camera=name, start=at, end=at + 1.0, model=Weights().model, samples=samples)
        for at, (name, samples) in enumerate(samples_of.items())
    ]
    with store.editing() as connection:
        log.append(connection, sightings)
        add_links(connection, [Link(later, earlier, earlier, 1, sure, 0, 0, 0, 0) for earlier, later, sure in links])


def test_kept_samples_are_joined_by_confident_links_however_many_sightings_came_since(any_store, monkeypatch):
    monkeypatch.setattr(kept, "LATEST", 4)
    whole = dict.fromkeys(["old", "a1", "a2", "a3", "b1", "b2"], [JPEG] * 2)
    links = [("deleted", "a1", 0.95), ("a1", "a2", 0.95), ("a2", "a3", 0.99), ("b1", "b2", 0.6)]
    fill(any_store, whole | {"erased": None, "spoilt": [b"", b"no picture", JPEG]}, links)
    check_run(any_store, Weights())
    with any_store.reading() as connection:
        vehicles = kept.kept_vehicles(connection, 128)
    assert [[each.camera for each in vehicle] for vehicle in vehicles] == [
        ["a1", "a2", "a3"],
        ["b1"],
        ["b2"],
        ["spoilt"],
    ]
    assert [crop.picture.shape for crop in vehicles[-1][0].crops] == [(128, 128, 3)]


def test_site_without_samples_is_told_how_to_keep_them(any_store):
    fill(any_store, {"a": None})
    with pytest.raises(InputError, match="keep_samples: true"):
        check_run(any_store, Weights())
