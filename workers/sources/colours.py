"""OpenCV doesn't say which colour standard a video follows, so we find the one that gives its pictures."""

import math

import numpy as np
import torch
from torch import Tensor

from workers.engines import pixels, transfers
from workers.errors import UnavailableError
from workers.sources.packets import Packet, picture_of

ROUNDING = 4
"""In levels of 255."""
MAX_WRONG_SHARE, TELLING_VALUES = 0.01, 200
RETRY_US = 10_000_000


class Colours:
    """A grey picture, as at night, fits several standards. Then later key frames are tried, until one tells."""

    def __init__(self) -> None:
        self._matrices = transfers.upload(np.array(pixels.colour_matrices(), np.float32))
        self._keys: dict[int, Packet] = {}
        self._due_us = -math.inf
        self.matrix = self._matrices[0]

    def note(self, packet: Packet) -> None:
        if packet.is_key and packet.stamp_us >= self._due_us:
            self._keys[packet.stamp_us], self._due_us = packet, packet.stamp_us + RETRY_US

    def wants(self, stamp_us: int) -> bool:
        return stamp_us in self._keys

    def compare(self, stamp_us: int, planes: Tensor) -> None:
        wanted = picture_of(self._keys.pop(stamp_us))
        if (len(planes) * 2 // 3, planes.shape[1]) == wanted.shape[:2]:
            reference = transfers.upload(wanted).short()
            errors = ((pixels.from_nv12(planes, matrix) - reference).abs() for matrix in self._matrices)
            wrong = torch.stack([(error > ROUNDING).sum() for error in errors]).tolist()
            if min(wrong) < MAX_WRONG_SHARE * wanted.size:
                self.matrix = self._matrices[wrong.index(min(wrong))]
                if sorted(wrong)[1] - min(wrong) >= TELLING_VALUES:
                    self._due_us = math.inf
                return
        raise UnavailableError("NVDEC's picture of it differs from OpenCV's")
