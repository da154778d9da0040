"""Runs the Path-LSTM in numpy. It has ten thousand weights, too few to be worth a runtime or a GPU."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from topology.arrays import Floats, Indices

BATCH = 512
"""So many paths' gates stay in the processor's cache."""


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
            log_odds[batch] = self._run(steps[batch].astype(np.float32, copy=False), lengths[batch])
        return log_odds

    def _run(self, steps: NDArray[np.float32], lengths: Indices) -> NDArray[np.float32]:
        """Paths are columns, longest first, so those still going are the first few."""
        states, cells = np.zeros((2, len(self._verdict), len(steps)), np.float32)
        for hop in range(lengths[0]):
            going = np.count_nonzero(lengths > hop)
            gates = self._from_step @ np.maximum(self._step @ steps[:going, hop].T + self._step_bias, 0)
            gates += self._gate_bias
            if hop:
                gates += self._from_state @ states[:, :going]
            entering, kept, new, shown = np.tanh(gates, out=gates).reshape(4, -1, going)
            cells[:, :going] = ((1 + kept) * cells[:, :going] + (1 + entering) * new) / 2
            states[:, :going] = (1 + shown) * np.tanh(cells[:, :going]) / 2
        return self._verdict @ states + self._verdict_bias
