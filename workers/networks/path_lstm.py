"""The Path-LSTM of Shen et al. 2017, section 3.2. workers.engines.path_lstm runs it without torch."""

import numpy as np
import torch
from torch import Tensor, nn

WIDTH = 32


class PathLstm(nn.Module):
    """Reads a path one hop at a time, and gives the log-odds that it is one vehicle's."""

    def __init__(self, step_width: int) -> None:
        super().__init__()
        self.step = nn.Linear(step_width, WIDTH)
        self.lstm = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.verdict = nn.Linear(WIDTH, 1)

    def forward(self, steps: Tensor, lengths: Tensor) -> Tensor:
        """`steps` is paths x hops x step width. Of each path the first `lengths` count, at least one."""
        states, _ = self.lstm(self.step(steps).relu())
        return self.verdict(states[torch.arange(len(steps)), lengths - 1])[:, 0]


def arrays_of(network: nn.Module) -> dict[str, np.ndarray]:
    """Its weights in fp16 under their torch names, for `numpy.savez`."""
    return {name: weight.cpu().half().numpy() for name, weight in network.state_dict().items()}
