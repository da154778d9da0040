"""The optimiser's loop, with checkpoints. A step's batch depends on its number alone, so a resume changes nothing."""

import math
import time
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

from pipeline.console import progress_bars, say
from workers.errors import InputError

WARM_UP_STEPS = 100
PRETRAINED_PARTS = ("stem", "trunk", "down8", "down16", "down32")
PRETRAINED_SHARE = 0.5
"""Of the learning rate."""
WIDE_INPUTS = 2048
REPORTS = 10
"""A run prints its losses at least so many times."""

Losses = dict[str, Tensor]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ON_GPU = DEVICE.type == "cuda"
CHECKPOINT_EVERY = 500 if ON_GPU else 100
CHECKPOINT_EVERY_S = 60.0
Batch = tuple[NDArray[Any], ...]


@dataclass(frozen=True, slots=True)
class Plan:
    steps: int
    checkpoint: Path
    cores: int
    """With a GPU, all but one make batches."""
    lesson: str = ""
    """A digest of the data, the options and the starting weights. A checkpoint serves only its own."""


@dataclass(frozen=True, slots=True)
class Regime:
    optimiser: torch.optim.Optimizer
    """A group of parameters may have a `share` of the rate."""
    rate_at: Callable[[int], float]
    frozen: list[nn.Module]
    settled_share: float = 0.0
    """For this last share of the steps, batch norm uses its running statistics, as it will in use."""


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
    """Our own regime. On a CPU the stem stays as it was pretrained, which nearly doubles the speed."""
    groups: dict[float, list[Tensor]] = {PRETRAINED_SHARE: [], 1.0: []}
    for name, parameter in network.named_parameters():
        groups.setdefault(_share_of_rate(name, parameter), []).append(parameter)
    shares = [{"params": parameters, "share": share} for share, parameters in groups.items()]
    optimiser = torch.optim.AdamW(shares, weight_decay=0.03, fused=True)

    def rate_at(step: int) -> float:
        warmth = min(1, step / min(WARM_UP_STEPS, plan.steps / 4))
        return learning_rate * warmth * (0.505 + 0.495 * math.cos(math.pi * step / plan.steps))

    frozen = [] if ON_GPU else [network.get_submodule("stem")]
    follow_regime(network, batch_for, losses_for, plan, Regime(optimiser, rate_at, frozen, settled_share))


def follow_regime(
    network: nn.Module,
    batch_for: Callable[[np.random.Generator], Batch],
    losses_for: Callable[..., Losses],
    plan: Plan,
    regime: Regime,
) -> None:
    """`losses_for` takes the network's output for a batch's first array, and then the others, as tensors."""
    torch.set_num_threads(1 if ON_GPU else plan.cores)
    steps, checkpoint, optimiser = plan.steps, plan.checkpoint, regime.optimiser
    network.to(DEVICE).to(memory_format=torch.channels_last)
    frozen = nn.ModuleList(regime.frozen).requires_grad_(requires_grad=False)
    done, saved_at = _resume(network, optimiser, plan), time.monotonic()
    unreported: list[Losses] = []
    batches: DataLoader[Any] = DataLoader(
        range(done + 1, steps + 1),  # type: ignore[arg-type]
        batch_size=None,
        collate_fn=partial(_draw, batch_for),
        num_workers=plan.cores - 1 if ON_GPU else 0,
        pin_memory=ON_GPU,
    )
    with progress_bars() as bars:
        bar = bars.add_task(f"Training the {checkpoint.stem}", total=steps, completed=done)
        for step, batch in enumerate(batches, done + 1):
            for group in optimiser.param_groups:
                group["lr"] = regime.rate_at(step) * group.get("share", 1)
            network.train(step <= (1 - regime.settled_share) * steps)
            frozen.eval()
            pictures, *truth = (tensor.to(DEVICE, non_blocking=True) for tensor in batch)
            with mixed_precision():
                output = network(pictures)
            losses = losses_for(output, *truth)
            network.zero_grad()
            torch.autograd.backward(list(losses.values()))
            nn.utils.clip_grad_norm_(network.parameters(), 10.0)
            optimiser.step()
            unreported.append({name: loss.detach() for name, loss in losses.items()})
            bars.advance(bar)
            if step % min(CHECKPOINT_EVERY, math.ceil(steps / REPORTS)) == 0 or step == steps:
                means = (f"{name} {sum(each[name] for each in unreported) / len(unreported):.3f}" for name in losses)
                bars.console.print(f"step {step}: {', '.join(means)}")
                unreported.clear()
            if step % CHECKPOINT_EVERY == 0 or step == steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
                _save(network, optimiser, plan, step)
                saved_at = time.monotonic()
    network.cpu().eval()


def _save(network: nn.Module, optimiser: torch.optim.Optimizer, plan: Plan, step: int) -> None:
    states = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
    unfinished = plan.checkpoint.with_suffix(".partial")
    torch.save(states | {"step": step, "steps": plan.steps, "lesson": plan.lesson}, unfinished)
    unfinished.replace(plan.checkpoint)


def _resume(network: nn.Module, optimiser: torch.optim.Optimizer, plan: Plan) -> int:
    """Returns the steps that are done. A finished run on other data gives way, and an unfinished one doesn't."""
    if not plan.checkpoint.exists():
        return 0
    saved = torch.load(plan.checkpoint, map_location=DEVICE)
    if saved["lesson"] != plan.lesson:
        if saved["step"] < saved["steps"]:
            raise InputError(
                f"{plan.checkpoint} is an unfinished run on other data or options. Give those again, or delete it."
            )
        return 0
    network.load_state_dict(saved["network"])
    optimiser.load_state_dict(saved["optimiser"])
    say(f"{plan.checkpoint} has {saved['step']:,} of the {plan.steps:,} steps done.")
    return int(saved["step"])


def _share_of_rate(name: str, parameter: Tensor) -> float:
    """Adam moves every weight equally far, so a linear layer with very many inputs would swing too much."""
    if name.startswith(PRETRAINED_PARTS):
        return PRETRAINED_SHARE
    return min(1.0, WIDE_INPUTS / parameter.shape[1]) if parameter.ndim == 2 else 1.0


def _draw(batch_for: Callable[[np.random.Generator], Batch], step: Any) -> list[Tensor]:
    return [torch.from_numpy(array) for array in batch_for(np.random.default_rng(step))]
