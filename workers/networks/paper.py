"""KPC and KPEV at the sizes that Huang et al. 2022 publish (sections 3.3 and 3.4). No weights ship for them.

The paper leaves open the number of hourglasses, and how AlexNet's layers are fitted to 64 x 64 maps.
"""

from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from workers.engines.described import KEYPOINTS
from workers.engines.weights import Preset
from workers.networks.descriptor import REGIONS, Described, region_membership
from workers.networks.layers import SELDOM_LOGIT, Standardise, convolution, doubled, read_bgr

EMBEDDING_LENGTH = 2048
HOURGLASSES, HOURGLASS_DEPTH, HOURGLASS_WIDTH = 2, 4, 256
FEATURE_WIDTH, BRANCH_WIDTH = 512, 256


class Residual(nn.Module):
    """ResNet's basic block, or its bottleneck."""

    def __init__(self, inputs: int, outputs: int, *, bottleneck: bool = True) -> None:
        super().__init__()
        half = outputs // 2
        layers = [(inputs, half, 1), (half, half, 3), (half, outputs, 1)]
        layers = layers if bottleneck else [(inputs, outputs, 3), (outputs, outputs, 3)]
        self.body = nn.Sequential(*(convolution(*each) for each in layers[:-1]), convolution(*layers[-1])[:-1])
        self.skip = nn.Identity() if inputs == outputs else convolution(inputs, outputs, 1)[:-1]

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.body(features) + self.skip(features))


class Hourglass(nn.Module):
    """Newell et al. 2016."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.across, down, middle, up = (Residual(HOURGLASS_WIDTH, HOURGLASS_WIDTH) for _ in range(4))
        self.below = nn.Sequential(nn.MaxPool2d(2), down, Hourglass(depth - 1) if depth > 1 else middle, up)

    def forward(self, features: Tensor) -> Tensor:
        return self.across(features) + doubled(self.below(features))


class PaperKpc(nn.Module):
    membership: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.keypoints = nn.Sequential(
            *_quartering(),
            Residual(64, 128),
            Residual(128, HOURGLASS_WIDTH),
            *(Hourglass(HOURGLASS_DEPTH) for _ in range(HOURGLASSES)),
            Residual(HOURGLASS_WIDTH, HOURGLASS_WIDTH),
            heat := nn.Conv2d(HOURGLASS_WIDTH, KEYPOINTS, 1),
        )
        nn.init.normal_(heat.weight, std=0.001)
        heat.get_parameter("bias").data.fill_(SELDOM_LOGIT)
        self.register_buffer("membership", region_membership())
        self.features = nn.Sequential(
            *_quartering(), Residual(64, 256, bottleneck=False), Residual(256, FEATURE_WIDTH, bottleneck=False)
        )
        self.branches = nn.ModuleList(_alexnet_branch() for _ in REGIONS)
        self.classifier = nn.Sequential(nn.Linear(len(REGIONS) * BRANCH_WIDTH, 1024), nn.ReLU(), nn.Linear(1024, 4))

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        heat_logits, features = self.keypoints(pictures), self.features(pictures)
        masks = torch.einsum("rk,nkyx->rnyx", self.membership, heat_logits.detach().sigmoid())[:, :, None]
        pose_features = torch.cat(
            [branch(features * mask) for branch, mask in zip(self.branches, masks.unbind(), strict=True)], 1
        )
        return pose_features, self.classifier(pose_features), heat_logits


class PaperKpev(nn.Module):
    preset = Preset.PAPER

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        trunk: Any = timm.create_model("resnet18.a1_in1k", pretrained=pretrained, num_classes=0, global_pool="")
        read_bgr(trunk.conv1)
        self.stem, self.trunk, self.kpc = Standardise(), trunk, PaperKpc()
        width = 512 * (self.preset.crop_px // 32) ** 2 + len(REGIONS) * BRANCH_WIDTH
        self.fusion = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, EMBEDDING_LENGTH))

    def forward(self, crops: Tensor) -> Described:
        pictures = self.stem(crops)
        pose_features, pose_logits, heat_logits = self.kpc(pictures)
        embeddings = self.fusion(torch.cat([self.trunk(pictures).flatten(1), pose_features], 1))
        return Described(embeddings, pose_logits, heat_logits)


def _quartering() -> list[nn.Module]:
    return [nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(2)]


def _alexnet_branch() -> nn.Sequential:
    """From 64 x 64 to 7 x 7, and then to one value for each channel."""
    layers: list[nn.Module] = []
    for inputs, outputs, size in ((FEATURE_WIDTH, 96, 5), (96, 256, 5), (256, 384, 3)):
        layers += [convolution(inputs, outputs, size), nn.MaxPool2d(3, 2)]
    return nn.Sequential(*layers, convolution(384, BRANCH_WIDTH, 3), nn.MaxPool2d(7), nn.Flatten())
