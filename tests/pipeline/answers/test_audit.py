import msgspec
import numpy as np
import pytest

from pipeline.audit import judgements, samples
from pipeline.audit.estimates import audit, proportion, ratio_error
from pipeline.audit.judgements import LinkItem, Task
from pipeline.site.markings import Markings
from pipeline.store.settings import set_setting
from pipeline.store.stretches import add_stretch, mark
from pipeline.totals.markings import set_markings
from tests.stock import seen, stock
from tests.traffic import EPOCH_S, corridor, vehicle_of
from workers.camera.messages import Finished
from workers.errors import InputError
from workers.sources.stretch import Piece, Stretch


@pytest.fixture
def flawed(store):
    """Of 60 vehicles, 44 are linked rightly, 6 are swapped, and 10 are missed."""
    by_id = {
        each.id: msgspec.structs.replace(each, thumbnail=b"picture") for each in corridor(vehicles=60, cameras="ab")
    }
    journeys = [[by_id[f"{number}@a"], by_id[f"{number ^ (number < 6)}@b"]] for number in range(50)]
    stock(store, by_id.values(), journeys)
    set_setting(store, "matched", "two passes")
    return store


def test_judging_everything_gives_the_true_figures(flawed):
    assert audit(flawed).link_precision is None
    while link := samples.next_link(flawed):
        assert link == samples.next_link(flawed)
        judgements.judge_link(flawed, link, vehicle_of(link.sighting) == vehicle_of(link.previous))
    while loose := samples.next_unlinked(flawed):
        judgements.judge_unlinked(
            flawed, loose.sighting, vehicle_of(loose.sighting) in map(vehicle_of, loose.candidates)
        )
    found = audit(flawed)
    assert (found.link_precision.value, found.link_precision.judged) == (0.88, 50)
    assert found.missed_links.low < found.missed_links.value == pytest.approx(10 / 60)


def test_pair_that_cannot_be_told_is_in_no_estimate_and_one_that_is_no_link_is_refused(flawed):
    judgements.judge_link(flawed, samples.next_link(flawed), None)
    assert (audit(flawed).link_precision, audit(flawed).unsure[Task.LINK]) == (None, 1)
    with pytest.raises(InputError, match="not linked"):
        judgements.judge_link(flawed, LinkItem("55@b", "55@a"), True)


def test_count_audit_takes_whole_minutes_and_lapses_when_their_line_moves(store):
    add_stretch(store, Stretch("a", EPOCH_S + 30, (Piece("a.mp4", "", 0, 0, 240, True),)))
    mark(store, 1, Finished(()))
    set_markings(store, {"a": Markings(lines={"gate": [(0, 0.5), (1, 0.5)]})})
    stock(store, [seen("a", at_s) for at_s in range(35, 270, 10)])
    while minute := samples.next_count(store):
        judgements.judge_count(store, minute, 8)
    assert (audit(store).count_error.value, audit(store).count_error.judged) == (-0.25, 3)
    set_markings(store, {"a": Markings(lines={"gate": [(0, 0.6), (1, 0.6)]})})
    assert audit(store).count_error is None
    assert samples.next_count(store)


def test_intervals_hold_the_truth_about_19_times_in_20():
    rng = np.random.default_rng(0)
    shares = [proportion((rng.random(50) < 0.95).tolist()) for _ in range(400)]
    true = rng.poisson(20, (400, 8))
    errors = [ratio_error(list(zip(rng.binomial(each, 0.96), each, strict=True))) for each in true]
    assert 0.92 < np.mean([each.low <= 0.95 <= each.high for each in shares]) < 0.99
    assert 0.92 < np.mean([each.low <= -0.04 <= each.high for each in errors]) < 0.995
