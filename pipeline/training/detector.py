"""Teaches the detector."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from pipeline.training.labels import SURE_SCORE
from pipeline.training.loop import ON_GPU, Batch, Losses, Plan, fit
from pipeline.training.scenes import Scenes
from workers.boxes import CLASSES
from workers.engines.cells import CELL_PX, UNIT_PX
from workers.networks.detector import Detector

BATCH = 80 if ON_GPU else 16
LEARNING_RATE, FINE_TUNING_RATE = 2e-3, 8e-4
SETTLED_SHARE = 0.4
"""A batch's own statistics hide how strongly rare things, such as motorcycles, excite the backbone."""
CELLS_PER_VEHICLE = 9
AS_GOOD_SHARE = 0.7
"""A large vehicle has many cells that fit nearly as well as its best. Calling those wrong would dilute its score."""


def train_detector(network: Detector, scenes: Scenes, plan: Plan, *, is_trained: bool) -> None:
    rewired = [] if ON_GPU else _avoid_slow_gradients(network)
    rate = FINE_TUNING_RATE if is_trained else LEARNING_RATE
    fit(network, partial(_batch, scenes), detection_losses, plan, rate, SETTLED_SHARE)
    for layer in rewired:
        del layer.forward


def _batch(scenes: Scenes, rng: np.random.Generator) -> Batch:
    """The pictures, and for each of their vehicles its box, score and classes. Rows of zeros fill up."""
    batch = [scenes.sample(rng) for _ in range(BATCH)]
    truths = np.zeros((BATCH, 1 + max(len(scene.vehicles) for scene in batch), 5 + len(CLASSES)), np.float32)
    for rows, scene in zip(truths, batch, strict=True):
        rows[: len(scene.vehicles)] = np.c_[scene.vehicles.boxes, scene.vehicles.scores, scene.vehicles.class_shares]
    return np.stack([scene.picture for scene in batch]), truths


def _avoid_slow_gradients(network: Detector) -> list[nn.Conv2d]:
    """oneDNN has no fast gradient for 5 x 5 depthwise filters, nor through strided ones in bfloat16.

    Freezing the first and running the second in float32 triples the speed. Returns the layers that were rewired.
    """
    depthwise = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d) and layer.groups > 1]
    strided = [layer for layer in depthwise if layer.stride != (1, 1)]
    for layer in depthwise:
        layer.requires_grad_(layer.kernel_size == (3, 3))
    for layer in strided:
        layer.forward = partial(_in_float32, layer)  # type: ignore[method-assign]
    return strided


@torch.autocast("cpu", enabled=False)
def _in_float32(layer: nn.Conv2d, features: Tensor) -> Tensor:
    return nn.Conv2d.forward(layer, features.float())


def detection_losses(cells: Tensor, truths: Tensor) -> Losses:
    """A cell's score learns how well its box fits (quality focal loss; Li et al. 2020)."""
    rows, columns = torch.meshgrid(
        *(torch.arange(side, device=cells.device) for side in cells.shape[2:]), indexing="ij"
    )
    places = (torch.stack([columns, rows], -1).reshape(-1, 2) + 0.5) * CELL_PX
    outputs = cells.float().flatten(2).transpose(1, 2)
    sizes = UNIT_PX * outputs[..., 3:5].clamp(max=4).exp()
    centres = places + outputs[..., 1:3] * sizes
    boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1)

    quality, heeded, owners = _assign(places, boxes.detach(), truths)
    chosen, total, logits = quality > 0, quality.sum().clamp(min=1), outputs[..., 0]
    scores = (
        functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
        * (logits.sigmoid() - quality) ** 2
    )
    misfits = generalized_box_iou_loss(boxes[chosen], owners[chosen][:, :4])
    classes = functional.cross_entropy(outputs[chosen][:, 5:], owners[chosen][:, 5:], reduction="none")
    return {
        "score": 2 * (scores * heeded).sum() / total,
        "box": 2 * (misfits * quality[chosen]).sum() / total,
        "class": 0.4 * (classes * quality[chosen]).sum() / total,
    }


def _assign(places: Tensor, guesses: Tensor, truths: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each picture and cell: the score it should give, whether it counts, and its vehicle's row of the truth.

    A vehicle takes the cells near its middle that already fit it best.
    """
    lows, highs, scores = truths[:, :, None, :2], truths[:, :, None, 2:4], truths[:, :, None, 4]
    offsets = (places - (lows + highs) / 2) / ((highs - lows) / 2).clamp(min=0.75 * CELL_PX)
    inside, sure = (offsets.abs().amax(3) < 1) & (scores > 0), scores >= SURE_SCORE
    guessed_lows, guessed_highs = guesses[:, None].chunk(2, 3)
    shared = (torch.minimum(highs, guessed_highs) - torch.maximum(lows, guessed_lows)).clamp(min=0).prod(3)
    overlap = (shared / ((highs - lows).prod(3) + (guessed_highs - guessed_lows).prod(3) - shared)).clamp(min=0.02)
    fitness = overlap**3 * (-1.5 * offsets.square().sum(3)).exp() * (inside & sure)
    best = fitness.topk(CELLS_PER_VEHICLE, dim=2).values
    fitness *= fitness >= torch.minimum(best[..., -1:], AS_GOOD_SHARE * best[..., :1])
    relative = (fitness / best[..., :1].clamp(min=1e-12)).sqrt()
    quality, owner = (relative * (overlap * (fitness > 0)).amax(2, keepdim=True).clamp(min=0.2)).max(1)
    return quality, (quality > 0) | ~(inside & ~sure).any(1), truths.take_along_dim(owner[..., None], 1)
