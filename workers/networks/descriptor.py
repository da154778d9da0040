"""KPC and KPEV (Huang et al. 2022, sections 3.3 and 3.4), made compact by sharing one ResNet-18 trunk."""

from typing import Any, NamedTuple

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from workers.engines.described import KEYPOINTS
from workers.engines.weights import Preset
from workers.networks.layers import SELDOM_LOGIT, Standardise, convolution, doubled, read_bgr

EMBEDDING_LENGTH = 256
# The keypoints, numbered as in the paper's Table 1, whose heat maps sum to the front, rear, left and right masks.
REGIONS = (
    (5, 6, 7, 8, 9, 10, 13, 14),
    (15, 16, 17, 18, 19, 20),
    (1, 2, 6, 8, 11, 14, 15, 17),
    (3, 4, 5, 7, 12, 13, 16, 18),
)
BRANCH_WIDTH = 64


def region_membership() -> Tensor:
    return torch.tensor([[float(number in region) for number in range(1, KEYPOINTS + 1)] for region in REGIONS])


class Described(NamedTuple):
    embeddings: Tensor
    pose_logits: Tensor
    heat_logits: Tensor
    """One map per keypoint, a quarter of the crop's size."""


class Kpc(nn.Module):
    """Keypoint heat maps, four region masks from them, a feature for each masked region, and the pose."""

    membership: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.across = nn.ModuleList(convolution(width, BRANCH_WIDTH, 1) for width in (128, 256, 512))
        self.features = convolution(BRANCH_WIDTH, BRANCH_WIDTH, 3)
        self.heat = nn.Conv2d(BRANCH_WIDTH, 4 * KEYPOINTS, 3, padding=1)
        self.heat.get_parameter("bias").data.fill_(SELDOM_LOGIT)
        self.register_buffer("membership", region_membership())
        width = len(REGIONS) * BRANCH_WIDTH
        self.branches = convolution(width, width, 1, groups=len(REGIONS))
        self.classifier = nn.Sequential(nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, len(REGIONS)))

    def forward(self, at8: Tensor, at16: Tensor, at32: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.features(self.across[0](at8) + doubled(self.across[1](at16) + doubled(self.across[2](at32))))
        heat_logits = functional.pixel_shuffle(self.heat(features), 2)
        masks = self.membership @ functional.avg_pool2d(heat_logits.detach().sigmoid(), 2).flatten(2)
        regions = masks @ features.flatten(2).transpose(1, 2) / (1 + masks.sum(2, keepdim=True))
        pose_features = self.branches(regions.flatten(1)[..., None, None]).flatten(1)
        return pose_features, self.classifier(pose_features), heat_logits


class Kpev(nn.Module):
    """Fuses the trunk's identity features with KPC's pose features into one embedding."""

    preset = Preset.COMPACT

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        trunk: Any = timm.create_model("resnet18.a1_in1k", pretrained=pretrained)
        read_bgr(trunk.conv1)
        self.stem = nn.Sequential(Standardise(), trunk.conv1, trunk.bn1, trunk.act1, trunk.maxpool, trunk.layer1)
        # The last block is left out: it would be two fifths of the weights.
        self.down8, self.down16, self.down32 = trunk.layer2, trunk.layer3, trunk.layer4[0]
        self.kpc = Kpc()
        width = 128 + 2 * 256 + 512 + len(REGIONS) * BRANCH_WIDTH
        self.fusion = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, EMBEDDING_LENGTH, bias=False))

    def forward(self, crops: Tensor) -> Described:
        at8 = self.down8(self.stem(crops))
        at16 = self.down16(at8)
        at32 = self.down32(at16)
        pose_features, pose_logits, heat_logits = self.kpc(at8, at16, at32)
        upper, lower = at16[:, :, :4], at16[:, :, 4:]
        identity_features = [part.mean((2, 3)) for part in (at8, upper, lower, at32)]
        return Described(self.fusion(torch.cat([*identity_features, pose_features], 1)), pose_logits, heat_logits)
