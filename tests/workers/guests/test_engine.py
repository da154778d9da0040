import base64
import json

import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from onnx import TensorProto, helper, numpy_helper

from workers.boxes import overlaps
from workers.engines.check import PICTURE
from workers.engines.cpu import CpuEngine
from workers.engines.weights import Weights
from workers.errors import InputError
from workers.guests.engine import GuestEngine
from workers.guests.labels import vehicles_among
from workers.guests.yolo import Layout, Yolo

CELLS = 8 * 8 + 4 * 4 + 2 * 2
WIDE = np.zeros((100, 200, 3), np.uint8)
"""It fills the upper half of a network's 64 x 64."""


def save(path, nodes, constants, input_shape=(1, 3, 64, 64), names=None):
    graph = helper.make_graph(
        nodes,
        "guest",
        [helper.make_tensor_value_info("in", TensorProto.FLOAT, input_shape)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [])],
        [numpy_helper.from_array(np.float32(array), name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"names": repr(names)} if names else {})
    onnx.save(model, path)
    return path


def always(path, output, **options):
    """A network whose output is that, for a picture with some black in it."""
    nodes = [
        helper.make_node("ReduceMin", ["in"], ["least"], keepdims=0),
        helper.make_node("Add", ["least", "fixed"], ["out"]),
    ]
    return save(path, nodes, {"fixed": output}, **options)


def rows(count, length, *filled):
    table = np.zeros((1, count, length))
    for row, head, column in filled:
        table[0, row, : len(head)], table[0, row, column] = head, 0.9
    return table


BUS, PERSON = [20, 12, 16, 8], [40, 20, 4, 8]
LAYOUTS = {
    "v8": rows(CELLS, 84, (3, BUS, 4 + 5), (4, BUS, 4 + 5), (5, PERSON, 4)).transpose(0, 2, 1),
    "v5": rows(3 * CELLS, 85, (3, [*BUS, 1], 5 + 5), (5, [*PERSON, 1], 5)),
    "v6": rows(CELLS, 85, (3, BUS, 5 + 5), (5, PERSON, 5)) + np.eye(85)[4],
    "x": rows(CELLS, 85, (8 + 2, [0.5, 0.5, np.log(2), 0, 1], 5 + 5)),
    "x in pixels": rows(CELLS, 85, (3, [*BUS, 1], 5 + 5)),
    "finished": rows(30, 6, (0, [12, 8, 28, 16, 0, 5], 4), (1, [38, 16, 42, 24, 0, 0], 4)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_yolo_layout_gives_the_one_bus_and_no_person(tmp_path, layout):
    engine = GuestEngine(Weights(guest_detector=always(tmp_path / "yolo.onnx", LAYOUTS[layout])))
    found = engine.detect(WIDE, 0.5)
    assert found.boxes.tolist() == [pytest.approx([12 / 64, 8 / 32, 28 / 64, 16 / 32])]
    assert (found.scores[0], engine.classes[found.class_shares.argmax()]) == (pytest.approx(0.9), "bus")


def test_yolo_6_is_not_taken_for_yolox(tmp_path):
    assert Yolo(always(tmp_path / "yolo.onnx", LAYOUTS["v6"]))._layout is Layout.V6


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    return GuestEngine(Weights(guest_detector=always(tmp_path_factory.mktemp("guest") / "a.onnx", LAYOUTS["v8"])))


@pytest.mark.filterwarnings("error")
@given(arrays(np.float32, (6, 8), elements=st.floats(width=32) | st.floats(0, 1, width=32)))
def test_any_output_of_a_detector_gives_sound_boxes(guest, output):
    guest._other_detector = lambda _: (output[:, :4], output[:, 4:])
    found = guest.detect(WIDE, 0.3)
    assert (found.boxes[:, 2:] > found.boxes[:, :2]).all()
    assert found.class_shares.sum(1) == pytest.approx(1)


def test_detect_takes_another_detector(crosscam, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), WIDE)
    detector = always(tmp_path / "yolo.onnx", LAYOUTS["v8"])
    (bus,) = json.loads(crosscam("detect", tmp_path / "a.png", "--detector", detector).stdout)["vehicles"]
    assert bus == {"box": [37.5, 25, 87.5, 50], "score": 0.9, "class": "bus"}


def test_detector_that_was_made_for_traffic_keeps_its_own_classes(tmp_path):
    path = always(tmp_path / "own.onnx", np.zeros((1, 7, CELLS)), names={0: "pedestrian", 1: "tram", 2: "van"})
    assert GuestEngine(Weights(guest_detector=path)).classes == ["tram", "van"]


@pytest.mark.parametrize(
    ("role", "output", "options", "explanation"),
    [
        ("detector", (1, 1000), {}, rf"gives \[1, 1000\], which is no YOLO .* \[1, 4 \+ classes, {CELLS}\]"),
        ("detector", (1, 84, CELLS), {"input_shape": (1, 64, 64, 3)}, r"takes \[1,64,64,3\]"),
        ("detector", (1, 84, CELLS), {"names": {0: "car"}}, "names 1 classes, and its output has 80"),
        ("descriptor", (1, 512, 4, 4), {}, r"gives \[1, 512, 4, 4\], and an embedding is"),
    ],
)
def test_mismatch_of_shapes_is_explained(tmp_path, role, output, options, explanation):
    with pytest.raises(InputError, match=explanation):
        GuestEngine(Weights(**{f"guest_{role}": always(tmp_path / "odd.onnx", np.zeros(output), **options)}))


def test_one_line_of_a_site_file_gives_a_run_another_embedding_space(crosscam, footage, tmp_path):
    (tmp_path / "modèles").mkdir()
    save(
        tmp_path / "modèles/colour.onnx", [helper.make_node("GlobalAveragePool", ["in"], ["out"])], {}, ("n", 3, 96, 48)
    )
    site = tmp_path / "site.yaml"
    site.write_text(
        f"descriptor: modèles/colour.onnx\ncameras:\n  a:\n    source: {footage / 'cut/market/part1.avi'}", "utf-8"
    )
    assert "CPU" in crosscam.refuses("run", site, "--out", tmp_path / "run", "--device", "cuda")
    crosscam("run", site, "--out", tmp_path / "run")
    sighting = json.loads(crosscam("export", tmp_path / "run", "sightings").stdout.splitlines()[0])
    assert sighting["model"].startswith("colour-")
    assert (len(base64.b64decode(sighting["embedding"])), len(sighting["pose"])) == (2 * 3, 4)


def test_detr_by_name_finds_vehicles_that_our_detector_does(hub):
    engine, picture = GuestEngine(Weights(guest_detector="facebook/detr-resnet-50")), cv2.imread(str(PICTURE))
    assert sorted(engine.classes) == ["bus", "car", "motorcycle", "truck"]
    assert (overlaps(CpuEngine().detect(picture, 0.7).boxes, engine.detect(picture, 0.3).boxes).max(1) > 0.6).sum() >= 3


def test_riders_and_street_furniture_of_a_traffic_detector_are_not_vehicles():
    names = ["rider", "car", "traffic light", "light truck", "traffic_signs", "Pedestrian"]
    assert vehicles_among(dict(enumerate(names))) == {1: "car", 3: "light truck"}
