"""The optimiser's loop, with checkpoints. A step's batch depends on its number alone, so a resume changes nothing."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.data import DataLoader

from pipeline.console import progress_bars

WARM_UP_STEPS = 100
PRETRAINED_PARTS = ("stem", "trunk", "down8", "down16", "down32")

Losses = dict[str, Tensor]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ON_GPU = DEVICE.type == "cuda"
CHECKPOINT_EVERY = 500 if ON_GPU else 100
Batch = tuple[NDArray[Any], ...]


@dataclass(frozen=True, slots=True)
class Plan:
    steps: int
    checkpoint: Path
    cores: int
    """With a GPU, all but one make batches."""


def has_bfloat16() -> bool:
    """Whether the device has it in hardware. Emulated, it is many times slower than float32."""
    return torch.cuda.is_bf16_supported() if ON_GPU else bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision() -> torch.autocast:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=has_bfloat16())


def fit(
    network: nn.Module,
    batch_for: Callable[[np.random.Generator], Batch],
    losses_for: Callable[..., Losses],
    plan: Plan,
    learning_rate: float,
    settled_share: float = 0.0,
) -> None:
    """`losses_for` takes the network's output for a batch's first array, and then the others, as tensors.

    On a CPU the stem stays as it was pretrained, which nearly doubles the speed. For the last `settled_share` of the
    steps, batch norm uses its running statistics, as it will in use.
    """
    torch.set_num_threads(1 if ON_GPU else plan.cores)
    steps, checkpoint = plan.steps, plan.checkpoint
    stem = network.get_submodule("stem").requires_grad_(ON_GPU)
    network.to(DEVICE).to(memory_format=torch.channels_last)
    groups: dict[bool, list[Tensor]] = {True: [], False: []}
    for name, parameter in network.named_parameters():
        groups[name.startswith(PRETRAINED_PARTS)].append(parameter)
    optimiser = torch.optim.AdamW([{"params": group} for group in groups.values()], weight_decay=0.03, fused=True)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    means: Losses = {}
    batches: DataLoader[Any] = DataLoader(
        range(done + 1, steps + 1),  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=partial(_draw, batch_for),
        num_workers=(plan.cores - 1) * ON_GPU,
        pin_memory=ON_GPU,
    )
    with progress_bars() as bars:
        bar = bars.add_task(f"Training the {checkpoint.stem}", total=steps, completed=done)
        for step, batch in enumerate(batches, done + 1):
            rate = learning_rate * min(1, step / WARM_UP_STEPS) * (0.505 + 0.495 * math.cos(math.pi * step / steps))
            for group, share in zip(optimiser.param_groups, (0.5, 1.0), strict=True):
                group["lr"] = rate * share
            network.train(step <= (1 - settled_share) * steps)
            stem.eval()
            pictures, *truth = (tensor.to(DEVICE, non_blocking=True) for tensor in batch)
            with mixed_precision():
                output = network(pictures)
            losses = losses_for(output, *truth)
            optimiser.zero_grad()
            torch.autograd.backward(list(losses.values()))
            nn.utils.clip_grad_norm_(network.parameters(), 10.0)
            optimiser.step()
            means = {
                name: 0.98 * means.get(name, loss.detach()) + 0.02 * loss.detach() for name, loss in losses.items()
            }
            bars.advance(bar)
            if step % CHECKPOINT_EVERY == 0 or step == steps:
                unfinished = checkpoint.with_suffix(".partial")
                torch.save(
                    {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step}, unfinished
                )
                unfinished.replace(checkpoint)
                bars.console.print(f"step {step}: " + ", ".join(f"{name} {mean:.3f}" for name, mean in means.items()))
    network.cpu().eval()


def _draw(batch_for: Callable[[np.random.Generator], Batch], step: Any) -> list[Tensor]:
    return [torch.from_numpy(array) for array in batch_for(np.random.default_rng(step))]
