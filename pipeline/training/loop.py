"""The optimiser's loop, with checkpoints. A step's batch depends on its number alone, so a resume changes nothing."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pipeline.console import progress_bars

CHECKPOINT_EVERY = 100
WARM_UP_STEPS = 100
PRETRAINED_PARTS = ("down8", "down16", "down32")

Losses = dict[str, Tensor]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16() -> bool:
    """Whether the device has it in hardware. Emulated, it is many times slower than float32."""
    return torch.cuda.is_bf16_supported() if DEVICE.type == "cuda" else bool(torch.cpu._is_avx512_bf16_supported())


def mixed_precision() -> torch.autocast:
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=has_bfloat16())


def fit(
    network: nn.Module,
    losses_for: Callable[[np.random.Generator], Losses],
    steps: int,
    learning_rate: float,
    checkpoint: Path,
    settled_share: float = 0.0,
) -> None:
    """The stem stays as it was pretrained: that nearly doubles the speed on a CPU.

    For the last `settled_share` of the steps, batch norm uses its running statistics, as it will in use.
    """
    stem = network.get_submodule("stem").requires_grad_(False)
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
    means: dict[str, float] = {}
    with progress_bars() as bars:
        bar = bars.add_task(f"Training the {checkpoint.stem}", total=steps, completed=done)
        for step in range(done + 1, steps + 1):
            rate = learning_rate * min(1, step / WARM_UP_STEPS) * (0.505 + 0.495 * math.cos(math.pi * step / steps))
            for group, share in zip(optimiser.param_groups, (0.5, 1.0), strict=True):
                group["lr"] = rate * share
            network.train(step <= (1 - settled_share) * steps)
            stem.eval()
            losses = losses_for(np.random.default_rng(step))
            optimiser.zero_grad()
            torch.autograd.backward(list(losses.values()))
            nn.utils.clip_grad_norm_(network.parameters(), 10.0)
            optimiser.step()
            means = {name: 0.98 * means.get(name, loss.item()) + 0.02 * loss.item() for name, loss in losses.items()}
            bars.advance(bar)
            if step % CHECKPOINT_EVERY == 0 or step == steps:
                partial = checkpoint.with_suffix(".partial")
                torch.save(
                    {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step}, partial
                )
                partial.replace(checkpoint)
                bars.console.print(f"step {step}: " + ", ".join(f"{name} {mean:.3f}" for name, mean in means.items()))
    network.cpu().eval()
