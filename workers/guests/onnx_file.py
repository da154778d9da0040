"""Someone else's ONNX network, which takes one picture as planes."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from workers.engines.compiled import Compiled
from workers.errors import InputError

MAX_SIDE_PX = 4096


class OnnxFile:
    def __init__(self, path: Path, usual_px: int) -> None:
        """`usual_px` is the side that it is given if it takes any."""
        self.path, self._network = path, Compiled(path, exact=True)
        try:
            self.graph = self._network.graph()
            shapes = [each.partial_shape for each in self.graph.inputs]
            sides = [side.get_length() if side.is_static else None for side in shapes[0]] if len(shapes) == 1 else []
            if len(sides) != 4 or sides[0] not in (1, None) or sides[1] not in (3, None):
                raise InputError(
                    f"{path} takes {' and '.join(map(str, shapes))}, and crosscam gives one picture as "
                    "[1,3,height,width]. Export it with that input alone."
                )
            self.width, self.height = sides[3] or usual_px, sides[2] or usual_px
            if max(self.width, self.height) > MAX_SIDE_PX:
                raise InputError(f"{path} takes pictures of over {MAX_SIDE_PX:,} pixels a side. Export it smaller.")
            self._kind = self.graph.inputs[0].element_type.to_dtype()
            if self._kind.kind != "f":
                raise InputError(f"{path} takes {self._kind} values, and crosscam gives floats. Export it for those.")
            self.blank_output = self(np.zeros((self.height, self.width, 3)))
        except RuntimeError as error:
            raise InputError(f"{path} can't be run by OpenVINO: {str(error).strip().splitlines()[-1]}") from None

    def __call__(self, picture: NDArray[np.floating] | NDArray[np.uint8]) -> NDArray[np.float32]:
        """From height x width x 3, its first output."""
        return self._network(np.ascontiguousarray(picture.transpose(2, 0, 1)[None], self._kind))[0].astype(np.float32)
