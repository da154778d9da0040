"""Teaches the detector."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou_loss

from pipeline.training.labels import SURE_SCORE
from pipeline.training.loop import DEVICE, Losses, fit, mixed_precision
from pipeline.training.scenes import Scenes
from workers.boxes import Detections
from workers.engines.cells import CELL_PX, UNIT_PX
from workers.networks.detector import Detector

BATCH = 16
LEARNING_RATE = 2e-3
SETTLED_SHARE = 0.4
"""A batch's own statistics hide how strongly rare things, such as motorcycles, excite the backbone."""
CELLS_PER_VEHICLE = 9
AS_GOOD_SHARE = 0.7
"""A large vehicle has many cells that fit nearly as well as its best. Calling those wrong would dilute its score."""


def train_detector(network: Detector, scenes: Scenes, steps: int, checkpoint: Path) -> None:
    def losses_for(rng: np.random.Generator) -> Losses:
        batch = [scenes.sample(rng) for _ in range(BATCH)]
        with mixed_precision():
            cells = network(torch.from_numpy(np.stack([scene.picture for scene in batch])).to(DEVICE))
        return detection_losses(cells.float().cpu(), [scene.vehicles for scene in batch])

    rewired = _avoid_slow_gradients(network) if DEVICE.type == "cpu" else []
    fit(network, losses_for, steps, LEARNING_RATE, checkpoint, SETTLED_SHARE)
    for layer in rewired:
        del layer.forward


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


def detection_losses(cells: Tensor, truths: list[Detections]) -> Losses:
    """A cell's score learns how well its box fits (quality focal loss; Li et al. 2020)."""
    rows, columns = torch.meshgrid(*map(torch.arange, cells.shape[2:]), indexing="ij")
    places = (torch.stack([columns, rows], -1).reshape(-1, 2) + 0.5) * CELL_PX
    outputs = cells.flatten(2).transpose(1, 2)
    sizes = UNIT_PX * outputs[..., 3:5].clamp(max=4).exp()
    centres = places + outputs[..., 1:3] * sizes
    boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], -1)

    assigned = [_assign(places, guesses, truth) for guesses, truth in zip(boxes.detach(), truths, strict=True)]
    quality, heeded, true_boxes, true_classes = map(torch.stack, zip(*assigned, strict=True))
    chosen, total, logits = quality > 0, quality.sum().clamp(min=1), outputs[..., 0]
    scores = (
        functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
        * (logits.sigmoid() - quality) ** 2
    )
    misfits = generalized_box_iou_loss(boxes[chosen], true_boxes[chosen])
    classes = functional.cross_entropy(outputs[chosen][:, 5:], true_classes[chosen], reduction="none")
    return {
        "score": 2 * (scores * heeded).sum() / total,
        "box": 2 * (misfits * quality[chosen]).sum() / total,
        "class": 0.4 * (classes * quality[chosen]).sum() / total,
    }


def _assign(places: Tensor, guesses: Tensor, truth: Detections) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each cell: the score it should give, whether it counts, and its vehicle's box and classes.

    A vehicle takes the cells near its middle that already fit it best.
    """
    boxes, classes = torch.from_numpy(truth.boxes).float(), torch.from_numpy(truth.class_shares).float()
    sure = torch.from_numpy(truth.scores >= SURE_SCORE)
    reach = ((boxes[:, 2:] - boxes[:, :2]) / 2).clamp(min=0.75 * CELL_PX)
    offsets = (places - (boxes[:, None, :2] + boxes[:, None, 2:]) / 2) / reach[:, None]
    inside = offsets.abs().amax(2) < 1
    doubtful = inside[~sure].any(0)
    if not sure.any():
        return torch.zeros(len(places)), ~doubtful, guesses, torch.zeros(len(places), classes.shape[1])
    overlap = box_iou(boxes[sure], guesses).clamp(min=0.02)
    fitness = overlap**3 * (-1.5 * offsets[sure].square().sum(2)).exp() * inside[sure]
    best = fitness.topk(CELLS_PER_VEHICLE, dim=1).values
    fitness *= fitness >= torch.minimum(best[:, -1:], AS_GOOD_SHARE * best[:, :1])
    relative = (fitness / best[:, :1].clamp(min=1e-12)).sqrt()
    quality, owner = (relative * (overlap * (fitness > 0)).amax(1, keepdim=True).clamp(min=0.2)).max(0)
    return quality, (quality > 0) | ~doubtful, boxes[sure][owner], classes[sure][owner]
