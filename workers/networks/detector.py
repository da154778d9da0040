"""The vehicle detector: MobileNetV3, a top-down pyramid, and one box for each 8 x 8 cell."""

from typing import Any

import timm
from torch import Tensor, nn

from workers.boxes import CLASSES
from workers.networks.layers import SELDOM_LOGIT, Standardise, convolution, doubled, read_bgr


class Detector(nn.Module):
    """Pictures whose sides are multiples of 32 give the map that `workers.engines.cells` describes."""

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        backbone: Any = timm.create_model("mobilenetv3_large_100.ra_in1k", pretrained=pretrained)
        read_bgr(backbone.conv_stem)
        self.stem = nn.Sequential(Standardise(), backbone.conv_stem, backbone.bn1, *backbone.blocks[:2])
        self.down8 = backbone.blocks[2]
        self.down16 = backbone.blocks[3:5]
        self.down32 = backbone.blocks[5]
        self.up32 = nn.Sequential(convolution(160, 96, 1), convolution(96, 96, 3))
        self.across16 = convolution(112, 96, 1)
        self.up16 = convolution(96, 64, 3)
        self.across8 = convolution(40, 64, 1)
        self.up8 = nn.Sequential(convolution(64, 64, 3), convolution(64, 64, 3))
        self.head = nn.Conv2d(64, 5 + len(CLASSES), 1)
        nn.init.normal_(self.head.weight, std=0.01)
        self.head.get_parameter("bias").data.zero_()[0] = SELDOM_LOGIT

    def forward(self, pictures: Tensor) -> Tensor:
        at8 = self.down8(self.stem(pictures))
        at16 = self.down16(at8)
        merged16 = self.up16(self.across16(at16) + doubled(self.up32(self.down32(at16))))
        cells: Tensor = self.head(self.up8(self.across8(at8) + doubled(merged16)))
        return cells
