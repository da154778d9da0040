"""Colour conversion, resizing and cropping in torch, made to agree with what OpenCV does on the CPU."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from topology.arrays import Floats
from workers.boxes import Boxes
from workers.engines.resizing import is_halved, whole_pixels

RED_AND_BLUE_SHARES = ((0.299, 0.114), (0.2126, 0.0722))
"""Of luma, in ITU-R BT.601 and BT.709."""


def colour_matrices() -> list[Floats]:
    """From (Y, U, V, 1) to blue, green and red: both standards, each in its limited and its full range."""
    matrices = []
    for red, blue in RED_AND_BLUE_SHARES:
        luma = np.array([blue, 1 - red - blue, red])
        forward = np.array([luma, ((1, 0, 0) - luma) / (2 - 2 * blue), ((0, 0, 1) - luma) / (2 - 2 * red)])
        for black, spans in ((16, (219, 224, 224)), (0, (255, 255, 255))):
            backward = np.linalg.inv(forward) * 255 / spans
            matrices.append(np.c_[backward, -backward @ (black, 128, 128)])
    return matrices


def from_nv12(planes: Tensor, matrix: Tensor) -> Tensor:
    """NV12 is the luma plane, and under it half as many rows of alternating U and V."""
    height, width = len(planes) * 2 // 3, planes.shape[1]
    luma = planes[:height].reshape(height // 2, 2, width // 2, 2, 1)
    chroma = planes[height:].reshape(height // 2, 1, width // 2, 1, 2)
    tint = torch.addcmul(torch.addcmul(matrix[:, 3], chroma[..., :1], matrix[:, 1]), chroma[..., 1:], matrix[:, 2])
    return _as_bytes(torch.addcmul(tint, luma, matrix[:, 0]).clamp_(0, 255)).reshape(height, width, 3)


def resized(picture: Tensor, width: int, height: int) -> Tensor:
    planes = _as_planes(picture)
    for times in (2, 1) if is_halved(picture.shape, width, height) else (1,):
        planes = functional.interpolate(planes, (times * height, times * width), mode="bilinear")
    return _as_bytes(planes[0].permute(1, 2, 0))


def cut_outs(picture: Tensor, boxes: Boxes, crop_px: int) -> Sequence[Tensor]:
    """All of a frame's boxes in one pass, and any that are large enough to be halved in another."""
    limits = np.array(picture.shape[1::-1])
    lows, highs = whole_pixels((boxes.reshape(-1, 2, 2) * limits).reshape(-1, 4), limits)
    planes, extents, unit = _as_planes(picture), highs - lows, 2 / limits
    # grid_sample's places run from -1 to 1. None may stray beyond the middle of its box's outermost pixels.
    spans = np.array([lows * unit - 1, extents * unit, (lows + 0.5) * unit - 1, (highs - 0.5) * unit - 1], np.float32)
    cutouts = list(_sampled(planes, spans, crop_px, 1).unbind())
    if len(large := np.flatnonzero(is_halved(extents.T, crop_px, crop_px))):
        for row, cutout in zip(large, _sampled(planes, spans[:, large], crop_px, 2), strict=True):
            cutouts[row] = cutout
    return cutouts


def _sampled(planes: Tensor, spans: NDArray[np.float32], crop_px: int, times: int) -> Tensor:
    side = times * crop_px
    start, extent, least, most = torch.from_numpy(spans[:, :, None]).to(planes.device, non_blocking=True).unbind()
    grid = torch.addcmul(start, _middles(side, planes.device), extent).clamp_(least, most)
    sampled = functional.grid_sample(planes, grid.view(1, -1, side, 2), align_corners=False)
    sampled = functional.avg_pool2d(sampled, times) if times > 1 else sampled
    return _as_bytes(sampled.view(3, -1, crop_px, crop_px).permute(1, 2, 3, 0))


@cache
def _middles(side: int, device: torch.device) -> Tensor:
    """The x and y of each pixel of a unit square, row by row."""
    steps = (torch.arange(side, device=device) + 0.5) / side
    return torch.cartesian_prod(steps, steps).flip(1)


def _as_planes(picture: Tensor) -> Tensor:
    return picture.permute(2, 0, 1)[None].to(torch.float32, memory_format=torch.contiguous_format)


def _as_bytes(values: Tensor) -> Tensor:
    return values.round_().to(torch.uint8, memory_format=torch.contiguous_format)
