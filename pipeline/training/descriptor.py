"""Teaches KPC and KPEV together."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pipeline.training.identities import Identities
from pipeline.training.loop import Batch, Losses, Plan, fit
from workers.engines.described import KEYPOINTS
from workers.networks.descriptor import Described
from workers.networks.presets import Descriptor

LEARNING_RATE = 1.5e-3
TRIPLET_SHARE = 0.25
"""The rest is softmax (Huang et al., section 3.4)."""
TRIPLET_MARGIN = 0.3
TEMPERATURE = 0.08
POSE_WEIGHT, KEYPOINT_WEIGHT = 1.2, 0.1


class Truth(NamedTuple):
    """One row for each crop of a batch. Crops 2n and 2n + 1 are one vehicle."""

    vehicles: Tensor
    poses: Tensor
    keypoints: Tensor
    has_keypoints: Tensor


def train_descriptor(
    network: Descriptor, identities: Identities, plan: Plan, learning_rate: float = LEARNING_RATE
) -> None:
    fit(network, partial(draw_batch, identities), _losses, plan, learning_rate)


def draw_batch(identities: Identities, rng: np.random.Generator) -> Batch:
    """The pictures, and then the fields of their Truth."""
    vehicles, crops = identities.batch(rng)
    keypoints = [np.zeros((KEYPOINTS, 3)) if crop.keypoints is None else crop.keypoints for crop in crops]
    return (
        np.stack([crop.picture for crop in crops]),
        np.array(vehicles, np.int64),
        np.array([crop.pose for crop in crops], np.float32),
        np.array(keypoints, np.float32),
        np.array([crop.keypoints is not None for crop in crops]),
    )


def _losses(output: Described, *fields: Tensor) -> Losses:
    truth, heat_logits = Truth(*fields), output.heat_logits.float()
    return {
        "identity": identity_loss(output.embeddings.float()),
        "pose": POSE_WEIGHT * pose_loss(output.pose_logits.float(), truth.poses),
        "keypoints": KEYPOINT_WEIGHT
        * _heat_loss(heat_logits[truth.has_keypoints], truth.keypoints[truth.has_keypoints]),
    }


def identity_loss(embeddings: Tensor) -> Tensor:
    """The softmax is over the batch's other crops: with thousands of vehicles, each is seen too seldom for a class."""
    cosines, twins = _cosines(embeddings)
    softmax = functional.cross_entropy(cosines / TEMPERATURE, twins)
    return TRIPLET_SHARE * triplet_loss(embeddings) + (1 - TRIPLET_SHARE) * softmax


def triplet_loss(embeddings: Tensor) -> Tensor:
    """Against the most similar crop of another vehicle."""
    cosines, twins = _cosines(embeddings)
    hardest_other = cosines.scatter(1, twins[:, None], -2).amax(1)
    return (hardest_other - cosines.gather(1, twins[:, None])[:, 0] + TRIPLET_MARGIN).relu().mean()


def pose_loss(logits: Tensor, poses: Tensor) -> Tensor:
    return functional.cross_entropy(logits, poses, reduction="sum") / poses.sum().clamp(min=1)


def heat_targets(keypoints: Tensor, cells: int) -> Tensor:
    """Gaussians of one cell's width. A hidden keypoint's map is empty."""
    middles = torch.arange(cells, device=keypoints.device) + 0.5
    across, down = ((middles - keypoints[..., :2, None] * cells).square() / -2).exp().unbind(2)
    return down[..., :, None] * across[..., None, :] * keypoints[..., 2, None, None]


def _heat_loss(logits: Tensor, keypoints: Tensor) -> Tensor:
    targets, visible = heat_targets(keypoints, logits.shape[-1]), keypoints[..., 2].sum().clamp(min=1)
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / visible


def _cosines(embeddings: Tensor) -> tuple[Tensor, Tensor]:
    """Of each crop with every other, and the place of each one's twin."""
    units, own = functional.normalize(embeddings), torch.arange(len(embeddings), device=embeddings.device)
    return (units @ units.T).masked_fill(own[:, None] == own, -2), own ^ 1
