"""Teaches KPC and KPEV together."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pipeline.training.identities import Crop, Identities
from pipeline.training.loop import DEVICE, Losses, fit, mixed_precision
from workers.networks.descriptor import Described, Kpev

LEARNING_RATE = 1.5e-3
TRIPLET_SHARE = 0.25
"""The rest is softmax (Huang et al., section 3.4)."""
TRIPLET_MARGIN = 0.3
TEMPERATURE = 0.08


def train_descriptor(network: Kpev, identities: Identities, steps: int, checkpoint: Path) -> None:
    def losses_for(rng: np.random.Generator) -> Losses:
        crops = identities.batch(rng)
        with mixed_precision():
            outputs = network(torch.from_numpy(np.stack([crop.picture for crop in crops])).to(DEVICE))
        return description_losses(Described(*(output.float().cpu() for output in outputs)), crops)

    fit(network, losses_for, steps, LEARNING_RATE, checkpoint)


def description_losses(described: Described, crops: list[Crop]) -> Losses:
    poses = torch.from_numpy(np.stack([crop.pose for crop in crops])).float()
    marked = [index for index, crop in enumerate(crops) if crop.keypoints is not None]
    keypoints = torch.from_numpy(np.array([crops[index].keypoints for index in marked])).float()
    return {
        "identity": _identity_loss(described.embeddings),
        "pose": 0.4 * functional.cross_entropy(described.pose_logits, poses, reduction="sum") / poses.sum(),
        "keypoints": 0.1 * _heat_loss(described.heat_logits[marked], keypoints),
    }


def _identity_loss(embeddings: Tensor) -> Tensor:
    """The softmax is over the batch's other crops: with thousands of vehicles, each is seen too seldom for a class."""
    units = functional.normalize(embeddings)
    own = torch.arange(len(units))
    twin = own ^ 1
    cosines = (units @ units.T).masked_fill(own[:, None] == own, -2)
    hardest_other = cosines.masked_fill(twin[:, None] == own, -2).amax(1)
    triplet = (hardest_other - cosines[own, twin] + TRIPLET_MARGIN).relu().mean()
    return TRIPLET_SHARE * triplet + (1 - TRIPLET_SHARE) * functional.cross_entropy(cosines / TEMPERATURE, twin)


def _heat_loss(logits: Tensor, keypoints: Tensor) -> Tensor:
    """The targets are Gaussians of one cell's width. A hidden keypoint's map should be empty."""
    cells = logits.shape[-1]
    across, down = ((torch.arange(cells) + 0.5 - keypoints[..., :2, None] * cells).square() / -2).exp().unbind(2)
    targets = down[..., :, None] * across[..., None, :] * keypoints[..., 2, None, None]
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / keypoints[
        ..., 2
    ].sum().clamp(min=1)
