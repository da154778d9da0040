"""Vehicles described each second on the GPU, from boxes in 1080p frames, against the `paper` preset run plainly."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from workers.camera.association import MIN_SCORE
from workers.engines.engine import Engine
from workers.networks.paper import PaperKpev
from workers.sources.stretch import Stretch, StretchReader

FRAMES, PAPER_BATCH, WARM_UP_S, SECONDS = 48, 64, 0.3, 3.0


def crops_per_s(engine: Engine, videos: list[Path]) -> tuple[float, float, float]:
    """Ours, the paper preset's, and the mean number of boxes in a frame. The frames are already on the GPU."""
    readers = [StretchReader(Stretch.of_file(path)) for path in videos]
    pictures = (timed.picture for second in range(FRAMES) for reader in readers if (timed := reader.read(second)))
    frames = [engine.load(picture) for picture in islice(pictures, FRAMES)]
    work = [(frame, engine.detect(frame, MIN_SCORE).boxes) for frame in frames]

    def ours(seconds: float) -> int:
        """One thread cuts out the next lot while another waits for the last to be described."""
        with ThreadPoolExecutor(1) as describer:
            lots = []
            for _ in _turns(seconds):
                cutouts = [each for frame, boxes in work for each in engine.crop(frame, boxes)]
                wait(lots[-1:])
                lots.append(describer.submit(lambda lot: len(engine.describe(lot).embeddings), cutouts))
        return sum(lot.result() for lot in lots)

    network = PaperKpev().eval().cuda()
    side = network.preset.crop_px
    batch = torch.randint(256, (PAPER_BATCH, side, side, 3), dtype=torch.uint8, device="cuda")

    @torch.inference_mode()
    def plainly(seconds: float) -> int:
        return sum(len(network(batch).embeddings.cpu()) for _ in _turns(seconds))

    return _rate(ours), _rate(plainly), float(np.mean([len(boxes) for _, boxes in work]))


def _turns(seconds: float) -> Iterator[bool]:
    until = time.monotonic() + seconds
    return iter(lambda: time.monotonic() < until, False)


def _rate(work: Callable[[float], int]) -> float:
    work(WARM_UP_S)
    began = time.monotonic()
    return work(SECONDS) / (time.monotonic() - began)
