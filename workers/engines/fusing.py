"""Rewrites a network for inference in fp16, so that it passes over its feature maps fewer times."""

from itertools import pairwise
from typing import Any

import torch
from timm.models.resnet import BasicBlock
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from workers.networks.layers import Standardise

ALIGNED_CHANNELS = 8
"""Tensor cores take channels in groups of so many."""


class _ConvolutionAndRelu(nn.Module):
    """cuDNN adds the bias and any shortcut, and rectifies, as it writes the result."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.convolution = convolution

    def forward(self, features: Tensor, shortcut: Tensor | None = None) -> Tensor:
        layer = self.convolution
        if not features.is_cuda:
            return functional.relu(layer(features) if shortcut is None else layer(features) + shortcut)
        settings: Any = (layer.bias, layer.stride, layer.padding, layer.dilation, layer.groups)
        if shortcut is None:
            return torch.cudnn_convolution_relu(features, layer.weight, *settings)
        return torch.cudnn_convolution_add_relu(features, layer.weight, shortcut, 1, *settings)


class _Block(nn.Module):
    def __init__(self, block: BasicBlock) -> None:
        super().__init__()
        self.first, self.second = _ConvolutionAndRelu(block.conv1), _ConvolutionAndRelu(block.conv2)
        self.shortcut = block.downsample or nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return self.second(self.first(features), self.shortcut(features))


def fused(module: nn.Module) -> nn.Module:
    """In these networks a batch norm is declared just after the convolution that feeds it."""
    for (name, layer), (norm_name, norm) in pairwise(list(module.named_children())):
        if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            setattr(module, name, fuse_conv_bn_eval(layer, norm))
            # timm's batch norms may hold their activation.
            setattr(module, norm_name, getattr(norm, "act", nn.Identity()))
    for name, child in module.named_children():
        setattr(module, name, fused(child))
    if isinstance(module, Standardise):
        module.register_forward_hook(lambda _, __, colours: colours.half())
    if isinstance(module, BasicBlock):
        return _Block(module)
    if isinstance(module, nn.Sequential):
        layers = [layer for layer in module if not isinstance(layer, nn.Identity)]
        for place, (layer, following) in enumerate(pairwise(layers)):
            if isinstance(layer, Standardise) and isinstance(following, nn.Conv2d):
                _align(layer, following)
            if isinstance(layer, nn.Conv2d) and isinstance(following, nn.ReLU) and layer.groups == 1:
                layers[place : place + 2] = _ConvolutionAndRelu(layer), nn.Identity()
        return nn.Sequential(*layers)
    return module


def _align(standardise: Standardise, first: nn.Conv2d) -> None:
    """Adds empty colours to the picture, and to the convolution that reads it."""
    padding = (0, 0, 0, 0, 0, ALIGNED_CHANNELS - first.in_channels)
    first.weight = nn.Parameter(functional.pad(first.weight, padding), requires_grad=False)
    standardise.register_forward_hook(lambda _, __, colours: functional.pad(colours, padding))
