import shutil

import cv2
import numpy as np

from workers.boxes import overlaps
from workers.engines import cells
from workers.engines.check import PICTURE
from workers.engines.cpu import CpuEngine
from workers.engines.engine import WHOLE_FRAME
from workers.engines.resizing import resized
from workers.engines.weights import DESCRIPTOR_FILE, DETECTOR_FILE, SHIPPED_WEIGHTS, Weights
from workers.sources.stretch import Stretch, StretchReader


def test_torch_loads_the_shipped_weights_and_agrees_with_the_cpu_engine(torch, footage):
    from workers.networks.descriptor import Kpev
    from workers.networks.detector import Detector
    from workers.networks.weights import load_weights

    detector, descriptor, engine = Detector().eval(), Kpev().eval(), CpuEngine()
    load_weights(detector, SHIPPED_WEIGHTS / DETECTOR_FILE)
    load_weights(descriptor, SHIPPED_WEIGHTS / DESCRIPTOR_FILE)
    frame = StretchReader(Stretch.of_file(footage / "whole/library.avi")).read(10).picture
    found = engine.detect(frame, 0.6)
    crop = engine.crop(frame, found.boxes)[0]
    with torch.inference_mode():
        output = detector(torch.from_numpy(resized(frame, *cells.input_size(640, 360))[None])).numpy()
        embedding = descriptor(torch.from_numpy(crop[None])).embeddings[0].numpy()
    assert overlaps(found.boxes, cells.merge(cells.decode(np, output)[0], 0.5).boxes).max(1).min() > 0.85
    assert engine.describe([crop]).embeddings[0] @ embedding / np.linalg.norm(embedding) > 0.99


def test_paper_preset_has_the_published_sizes_and_the_cpu_engine_runs_it(torch, tmp_path):
    from workers.networks.paper import PaperKpev
    from workers.networks.weights import save_weights

    network, picture = PaperKpev().eval(), cv2.imread(str(PICTURE))
    save_weights(network, tmp_path / DESCRIPTOR_FILE)
    shutil.copy(SHIPPED_WEIGHTS / DETECTOR_FILE, tmp_path)
    engine = CpuEngine(Weights(tmp_path))
    (cutout,) = engine.crop(picture, WHOLE_FRAME)
    with torch.inference_mode():
        described = network(torch.from_numpy(cutout[None]))
    assert [tuple(each.shape) for each in described] == [(1, 2048), (1, 4), (1, 20, 64, 64)]
    assert engine.weights.model.startswith("kpev-paper-")
    assert torch.cosine_similarity(described.embeddings, torch.from_numpy(engine.describe([cutout]).embeddings)) > 0.99
