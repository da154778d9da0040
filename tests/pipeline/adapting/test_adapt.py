import shutil
from contextlib import closing

import numpy as np
import pytest

from pipeline.adapting.samples import Sample, gather
from pipeline.adapting.trial import Trial, is_better
from pipeline.site.markings import Markings
from pipeline.store import log
from pipeline.store.database import open_store
from pipeline.store.folder import reading, writing
from pipeline.totals.markings import set_markings
from workers.camera.crops import Crop
from workers.engines.cpu import CpuEngine

pytestmark = pytest.mark.xdist_group("adapt")


@pytest.fixture(scope="module")
def run(crosscam, footage, tmp_path_factory):
    crosscam("run", footage / "whole", "--out", folder := tmp_path_factory.mktemp("adapt") / "run")
    return folder


def test_crops_that_are_cut_again_show_the_vehicles_that_the_run_described(run):
    with reading(run) as store:
        vehicles, backdrops = gather(store, 128, 2)
        stored = {(each.camera, each.end): each.looks() for page in log.in_time_order(store) for each in page}
    samples, engine = [sample for vehicle in vehicles for sample in vehicle], CpuEngine()
    best = engine.describe([max(each.crops, key=lambda crop: crop.quality).picture for each in samples]).embeddings
    own = np.array([stored[each.camera, round(each.end_s, 3)] for each in samples])
    assert len(samples) > 0.9 * len(stored)
    assert np.median((best * own).sum(1)) > 0.9
    assert len(backdrops) == 2


def test_nothing_is_learned_from_an_ignored_area(run, tmp_path):
    with writing(shutil.copytree(run, tmp_path / "run")) as store:
        set_markings(store, {"market": Markings(ignore=[[(-1, -1), (2, -1), (2, 2), (-1, 2)]])})
        assert {sample.camera for vehicle in gather(store, 128, 1)[0] for sample in vehicle} == {"library"}


def test_trial_counts_a_vehicle_that_was_swapped_in_either_direction():
    colours = np.random.default_rng(0).integers(0, 256, (40, 1, 1, 3), np.uint8)

    def sample(camera, number):
        return Sample(camera, np.zeros((1, 5)), [Crop(np.tile(colours[number], (128, 128, 1)), 0, 1, 1)])

    vehicles = [[sample("a", number), sample("b", {0: 1, 1: 0}.get(number, number))] for number in range(40)]
    assert np.flatnonzero(Trial.of(vehicles).errors(CpuEngine())).tolist() == [0, 1, 40, 41]


@pytest.mark.parametrize(
    ("mended", "spoilt", "kept"), [(0, 0, False), (2, 0, False), (5, 3, False), (2, 9, False), (12, 3, True)]
)
def test_weights_are_kept_only_if_chance_is_unlikely_to_have_done_it(mended, spoilt, kept):
    before = np.tile(np.arange(mended + spoilt) < mended, 2)
    assert is_better(before, ~before) == kept


def test_run_that_is_too_short_is_refused(torch, crosscam, run):
    assert "too few vehicles" in crosscam("adapt", run, status=2).stderr


@pytest.mark.parametrize("better", [False, True])
def test_new_weights_get_a_new_name_if_they_are_better_and_else_leave_nothing(torch, run, monkeypatch, better):
    from pipeline.adapting import adapt
    from workers.engines.weights import Weights

    monkeypatch.setattr(adapt, "MIN_PAIRS", 3)
    monkeypatch.setattr(adapt, "is_better", lambda *_: better)
    with closing(open_store(run)) as store:
        adapt.adapt(store, run / "adapted", Weights(), 2, 1)
    assert [path.name for path in run.iterdir() if path.is_dir()] == ["adapted"] * better
    if better:
        assert Weights(run / "adapted").model != Weights().model
        shutil.rmtree(run / "adapted")
