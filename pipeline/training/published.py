"""Huang et al.'s own recipe for the `paper` preset (sections 4.2 to 4.4): four stages, each on top of the last.

The paper names an optimiser for the first stage only, so the rest use Adam. It doesn't give the triplet loss's margin
or the factor of the last stage's decays. Its pose branches start from pretrained weights, and ours don't.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.training.descriptor import TRIPLET_SHARE, Truth, draw_batch, heat_targets, pose_loss, triplet_loss
from pipeline.training.identities import Identities
from pipeline.training.loop import Losses, Plan, Regime, follow_regime
from workers.networks.paper import EMBEDDING_LENGTH, PaperKpev

KEYPOINT_RATE, POSE_RATE, IDENTITY_RATE = 1.5e-4, 2.5e-3, 1e-3
DECAY_EVERY_SHARE, DECAY = 150 / 500, 0.1
"""The last stage's rate falls after every 150 of its 500 epochs."""
TRUNK_WIDTH = 512


class _Stage(nn.Module):
    """The whole network and a stage's own head, so that a checkpoint holds both."""

    def __init__(self, network: PaperKpev, head: nn.Module, run: Callable[[Tensor], object]) -> None:
        super().__init__()
        self.network, self.head, self._run = network, head, run

    def forward(self, crops: Tensor) -> object:
        return self._run(crops)


def train_as_published(network: PaperKpev, identities: Identities, plan: Plan) -> None:
    """Each stage takes the plan's steps."""
    stem, kpc, trunk, vehicles = network.stem, network.kpc, network.trunk, identities.vehicle_count
    naming = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(TRUNK_WIDTH, vehicles))
    fused_naming = nn.Sequential(nn.BatchNorm1d(EMBEDDING_LENGTH), nn.Linear(EMBEDDING_LENGTH, vehicles))

    def embed_and_name(crops: Tensor) -> tuple[Tensor, Tensor]:
        embeddings = network(crops).embeddings
        return embeddings, fused_naming(embeddings)

    stages: dict[str, tuple[_Stage, Callable[..., Losses], Regime]] = {
        "keypoints": (
            _Stage(network, nn.Identity(), lambda crops: kpc.keypoints(stem(crops))),
            _keypoint_losses,
            Regime(torch.optim.RMSprop(kpc.keypoints.parameters()), lambda _: KEYPOINT_RATE, []),
        ),
        "pose": (
            _Stage(network, nn.Identity(), lambda crops: kpc(stem(crops))[1]),
            _pose_losses,
            Regime(_adam(kpc.features, kpc.branches, kpc.classifier), lambda _: POSE_RATE, [kpc.keypoints]),
        ),
        "trunk": (
            _Stage(network, naming, lambda crops: naming(trunk(stem(crops)))),
            _naming_losses,
            Regime(_adam(trunk, naming), lambda _: IDENTITY_RATE, []),
        ),
        "fusion": (
            _Stage(network, fused_naming, embed_and_name),
            _joint_losses,
            Regime(_adam(trunk, network.fusion, fused_naming), partial(_decaying, plan.steps), [kpc]),
        ),
    }
    for name, (stage, losses_for, regime) in stages.items():
        own_plan = replace(plan, checkpoint=plan.checkpoint.with_stem(f"{plan.checkpoint.stem}-{name}"))
        stage.requires_grad_()
        follow_regime(stage, partial(draw_batch, identities), partial(_with_truth, losses_for), own_plan, regime)


def _adam(*parts: nn.Module) -> torch.optim.Optimizer:
    return torch.optim.Adam(nn.ModuleList(parts).parameters(), fused=True)


def _decaying(steps: int, step: int) -> float:
    return IDENTITY_RATE * DECAY ** int((step - 1) / steps / DECAY_EVERY_SHARE)


def _with_truth(losses_for: Callable[..., Losses], output: object, *truth: Tensor) -> Losses:
    return losses_for(output, Truth(*truth))


def _keypoint_losses(heat_logits: Tensor, truth: Truth) -> Losses:
    """Summed over a map, not averaged, so that the figure can be read: an empty map costs about 3."""
    logits, keypoints = heat_logits[truth.has_keypoints].float(), truth.keypoints[truth.has_keypoints]
    squares = functional.mse_loss(logits.sigmoid(), heat_targets(keypoints, logits.shape[-1]), reduction="sum")
    return {"keypoints": squares / keypoints[..., 2].sum().clamp(min=1)}


def _pose_losses(pose_logits: Tensor, truth: Truth) -> Losses:
    return {"pose": pose_loss(pose_logits.float(), truth.poses)}


def _naming_losses(logits: Tensor, truth: Truth) -> Losses:
    return {"softmax": functional.cross_entropy(logits.float(), truth.vehicles)}


def _joint_losses(output: tuple[Tensor, Tensor], truth: Truth) -> Losses:
    embeddings, logits = output
    return {
        "triplet": TRIPLET_SHARE * triplet_loss(embeddings.float()),
        "softmax": (1 - TRIPLET_SHARE) * functional.cross_entropy(logits.float(), truth.vehicles),
    }
