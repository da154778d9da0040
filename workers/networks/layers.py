"""Layers that both networks use."""

import torch
from torch import Tensor, nn
from torch.nn import functional

SELDOM_LOGIT = -4.0
"""Where outputs start that are nearly always "no", so that the first steps aren't spent on learning that."""


class Standardise(nn.Module):
    """From OpenCV's pictures, batch x height x width x BGR bytes, to what ImageNet backbones expect."""

    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures.permute(0, 3, 1, 2).float() - 114) / 57.6


def read_bgr(first: nn.Conv2d) -> None:
    """Turn a pretrained RGB convolution round, so that no frame has to be."""
    with torch.no_grad():
        first.weight.copy_(first.weight.flip(1))


def convolution(inputs: int, outputs: int, size: int, *, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
