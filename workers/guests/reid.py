"""An ONNX re-identification network."""

from pathlib import Path

import numpy as np

from topology.arrays import Embeddings
from topology.sighting import MAX_EMBEDDING_LENGTH
from workers.boxes import IMAGENET_MEAN, IMAGENET_SPREAD, Image
from workers.errors import InputError
from workers.guests.onnx_file import OnnxFile

USUAL_PX = 256


class Reid:
    def __init__(self, path: Path) -> None:
        self._file = OnnxFile(path, USUAL_PX)
        self.size, shape = (self._file.width, self._file.height), self._file.blank_output.shape
        if sum(side > 1 for side in shape) != 1 or max(shape) > MAX_EMBEDDING_LENGTH:
            raise InputError(
                f"{path} gives {list(shape)}, and an embedding is [1, length], with a length of up to "
                f"{MAX_EMBEDDING_LENGTH:,}. Export it so that its first output is the pooled feature."
            )
        # FastReID's exports standardise the picture themselves, and so begin by subtracting.
        readers = self._file.graph.inputs[0].get_target_inputs()
        self._standardises = any(reader.get_node().get_type_name() in ("Subtract", "Divide") for reader in readers)

    def __call__(self, cutout: Image) -> Embeddings:
        rgb = cutout[..., ::-1]
        embedding = self._file(rgb if self._standardises else (rgb - IMAGENET_MEAN) / IMAGENET_SPREAD).ravel()
        if not 0 < np.linalg.norm(embedding) < np.inf:
            raise InputError(f"{self._file.path} gave an embedding of zeros, or not of numbers. Export it in fp32.")
        return embedding
