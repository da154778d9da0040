"""An ONNX detector in one of the YOLO family's output layouts, which its shape tells apart."""

import ast
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from topology.arrays import Floats
from workers.boxes import Image
from workers.engines.resizing import resized
from workers.errors import InputError
from workers.guests.labels import COCO_CLASSES, COCO_VEHICLES, vehicles_among
from workers.guests.onnx_file import OnnxFile

USUAL_PX, PADDING, STRIDES = 640, 114, (8, 16, 32)


class Layout(Enum):
    V8 = auto()
    """4 + classes rows, of a column for each cell. Also 9, 11 and 12."""
    V5 = auto()
    """Three rows for each cell, of a box, objectness and the classes. Also 7."""
    V6 = auto()
    """One such row for each cell, whose objectness is always 1."""
    X = auto()
    """One such row for each cell. It takes BGR from 0 to 255, where the others take RGB from 0 to 1."""
    FINISHED = auto()
    """Rows of corners, a score and a class, as 10 and 26 give."""


class Yolo:
    def __init__(self, path: Path) -> None:
        self._file = file = OnnxFile(path, USUAL_PX)
        self._cells = np.array(
            [(x, y, step) for step in STRIDES for y in range(file.height // step) for x in range(file.width // step)]
        )
        self._layout, count = self._layout_of(file.blank_output)
        names = self._stated_names()
        if names and count not in (None, len(names)):
            raise InputError(f"{path} names {len(names)} classes, and its output has {count}. Export it again.")
        unnamed = (
            COCO_VEHICLES if count in (None, COCO_CLASSES) else {each: f"class {each}" for each in range(count or 0)}
        )
        self.vehicles = vehicles_among(names) if names else unnamed

    def __call__(self, picture: Image) -> tuple[Floats, Floats]:
        file, size = self._file, np.array(picture.shape[1::-1])
        width, height = (size * min(file.width / size[0], file.height / size[1])).round().clip(1).astype(int)
        padded = np.full((file.height, file.width, 3), PADDING, np.uint8)
        padded[:height, :width] = resized(picture, width, height)
        output = file(padded if self._layout is Layout.X else padded[..., ::-1] / np.float32(255))[0]
        with np.errstate(over="ignore", invalid="ignore"):
            boxes, scores = self._decoded(output.T if self._layout is Layout.V8 else output)
        return boxes / (width, height, width, height), scores

    def _decoded(self, rows: NDArray[np.float32]) -> tuple[Any, Any]:
        wanted = np.array(list(self.vehicles))
        if self._layout is Layout.FINISHED:
            return rows[:, :4], rows[:, 4:5] * (rows[:, 5:] == wanted)
        centres, sizes = rows[:, :2], rows[:, 2:4]
        # YOLOX may leave its boxes relative to their cells. In pixels, some would reach across the picture.
        if self._layout is Layout.X and centres.max() < self._file.width / 4:
            centres, sizes = (centres + self._cells[:, :2]) * self._cells[:, 2:], np.exp(sizes) * self._cells[:, 2:]
        scores = rows[:, 4 + wanted] if self._layout is Layout.V8 else rows[:, 4:5] * rows[:, 5 + wanted]
        return np.hstack([centres - sizes / 2, centres + sizes / 2]), scores

    def _layout_of(self, output: NDArray[np.float32]) -> tuple[Layout, int | None]:
        """With the number of classes, where the shape shows it."""
        cells, shape = len(self._cells), output.shape
        match shape:
            case (1, values, columns) if columns == cells and values > 4:
                return Layout.V8, values - 4
            case (1, rows, values) if rows == 3 * cells and values > 5:
                return Layout.V5, values - 5
            case (1, rows, values) if rows == cells and values > 5:
                return Layout.V6 if (output[..., 4] == 1).all() else Layout.X, values - 5
            case (1, rows, 6) if rows < cells:
                return Layout.FINISHED, None
        raise InputError(
            f"{self._file.path} gives {list(shape)}, which is no YOLO detector's output. For its input of "
            f"{self._file.width} x {self._file.height}, that is [1, 4 + classes, {cells}], [1, {cells} or {3 * cells}, "
            "5 + classes] or [1, boxes, 6]."
        )

    def _stated_names(self) -> dict[int, str]:
        """Ultralytics writes them into the file, as a Python dictionary."""
        with suppress(RuntimeError, ValueError, SyntaxError, AttributeError, TypeError, MemoryError):
            stated = ast.literal_eval(self._file.graph.get_rt_info(["framework", "names"]).astype(str))
            return {int(number): str(name) for number, name in stated.items()}
        return {}
