"""ResNet-50's pooled features, on which Shen et al. build. The weights are ImageNet's, fetched on first use."""

from typing import Any

import numpy as np
import timm
import torch

from pipeline.training.loop import DEVICE, mixed_precision
from pipeline.veri.looks import Looks, Network
from topology.arrays import unit_rows
from workers.boxes import Image
from workers.engines.resizing import resized
from workers.networks.layers import Standardise, read_bgr

MODEL = "resnet50.a1_in1k"
SIDE_PX = 224


def resnet50() -> Network:
    trunk: Any = timm.create_model(MODEL, pretrained=True, num_classes=0)
    read_bgr(trunk.conv1)
    network = torch.nn.Sequential(Standardise(), trunk).eval().to(DEVICE).to(memory_format=torch.channels_last)

    def describe(pictures: list[Image]) -> Looks:
        batch = torch.from_numpy(np.stack([resized(picture, SIDE_PX, SIDE_PX) for picture in pictures]))
        with torch.inference_mode(), mixed_precision():
            return Looks(MODEL, unit_rows(network(batch.to(DEVICE)).float().cpu().numpy()))

    return describe
