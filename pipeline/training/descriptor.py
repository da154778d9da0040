"""Teaches KPC and KPEV together."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pipeline.training.identities import Identities
from pipeline.training.loop import ON_GPU, Batch, Losses, Plan, fit
from workers.networks.descriptor import Described
from workers.networks.presets import Descriptor

LEARNING_RATE = 1.5e-3
BATCH_TIMES = 2 if ON_GPU else 1
TRIPLET_SHARE = 0.25
"""The rest is softmax (Huang et al., section 3.4)."""
TRIPLET_MARGIN = 0.3
TEMPERATURE = 0.08


def train_descriptor(
    network: Descriptor, identities: Identities, plan: Plan, learning_rate: float = LEARNING_RATE
) -> None:
    fit(network, partial(_batch, identities), description_losses, plan, learning_rate)


def _batch(identities: Identities, rng: np.random.Generator) -> Batch:
    """The pictures, their poses, and the keypoints of the rendered ones, which come first."""
    crops = identities.batch(rng, BATCH_TIMES)
    keypoints = np.array([crop.keypoints for crop in crops if crop.keypoints is not None], np.float32)
    return np.stack([crop.picture for crop in crops]), np.array([crop.pose for crop in crops], np.float32), keypoints


def description_losses(output: Described, poses: Tensor, keypoints: Tensor) -> Losses:
    described = Described(*(each.float() for each in output))
    return {
        "identity": _identity_loss(described.embeddings),
        "pose": 0.4 * functional.cross_entropy(described.pose_logits, poses, reduction="sum") / poses.sum(),
        "keypoints": 0.1 * _heat_loss(described.heat_logits[: len(keypoints)], keypoints),
    }


def _identity_loss(embeddings: Tensor) -> Tensor:
    """The softmax is over the batch's other crops: with thousands of vehicles, each is seen too seldom for a class."""
    units = functional.normalize(embeddings)
    own = torch.arange(len(units), device=units.device)
    twin = own ^ 1
    cosines = (units @ units.T).masked_fill(own[:, None] == own, -2)
    hardest_other = cosines.masked_fill(twin[:, None] == own, -2).amax(1)
    triplet = (hardest_other - cosines[own, twin] + TRIPLET_MARGIN).relu().mean()
    return TRIPLET_SHARE * triplet + (1 - TRIPLET_SHARE) * functional.cross_entropy(cosines / TEMPERATURE, twin)


def _heat_loss(logits: Tensor, keypoints: Tensor) -> Tensor:
    """The targets are Gaussians of one cell's width. A hidden keypoint's map should be empty."""
    cells = logits.shape[-1]
    middles = torch.arange(cells, device=logits.device) + 0.5
    across, down = ((middles - keypoints[..., :2, None] * cells).square() / -2).exp().unbind(2)
    targets = down[..., :, None] * across[..., None, :] * keypoints[..., 2, None, None]
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / keypoints[
        ..., 2
    ].sum().clamp(min=1)
