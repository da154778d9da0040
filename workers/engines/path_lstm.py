"""Runs the Path-LSTM in numpy. It has ten thousand weights, too few to be worth a runtime or a GPU."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from topology.arrays import Floats, Indices

BATCH = 512
"""So many paths' gates stay in the processor's cache."""

Memory = NDArray[np.float32]
"""The hidden states and the cells: 2 x units x paths."""


class PathScorer:
    """Takes the arrays of a workers.networks.path_lstm.PathLstm, and is called like one."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        weights = {name: array.astype(np.float32) for name, array in arrays.items()}
        self._step, self._step_bias = weights["step.weight"], weights["step.bias"][:, None]
        self._verdict, self._verdict_bias = weights["verdict.weight"][0], weights["verdict.bias"][0]
        # sigmoid(x) = (1 + tanh(x / 2)) / 2, so one tanh serves the input, forget, cell and output gates.
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), len(self._verdict))[:, None]
        self._from_step, self._from_state = halves * weights["lstm.weight_ih_l0"], halves * weights["lstm.weight_hh_l0"]
        self._gate_bias = halves * (weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"])[:, None]

    def __call__(self, steps: NDArray[np.floating], lengths: Indices) -> Floats:
        log_odds, longest_first = np.empty(len(steps)), np.argsort(-lengths, kind="stable")
        for start in range(0, len(steps), BATCH):
            batch = longest_first[start : start + BATCH]
            memory = self.blank(len(batch))
            for hop in range(lengths[batch[0]]):
                going = batch[lengths[batch] > hop]
                self.advance(memory[..., : len(going)], steps[going, hop].astype(np.float32, copy=False))
            log_odds[batch] = self.log_odds(memory)
        return log_odds

    def blank(self, paths: int) -> Memory:
        return np.zeros((2, len(self._verdict), paths), np.float32)

    def advance(self, memory: Memory, steps: NDArray[np.float32]) -> None:
        """Reads one more step of each path, in place. Paths that begin alike can share that much of the work."""
        states, cells = memory
        gates = self._from_step @ np.maximum(self._step @ steps.T + self._step_bias, 0)
        gates += self._gate_bias
        gates += self._from_state @ states
        entering, kept, new, shown = np.tanh(gates, out=gates).reshape(4, *states.shape)
        cells[:] = ((1 + kept) * cells + (1 + entering) * new) / 2
        states[:] = (1 + shown) * np.tanh(cells) / 2

    def log_odds(self, memory: Memory) -> NDArray[np.float32]:
        return self._verdict @ memory[0] + self._verdict_bias
