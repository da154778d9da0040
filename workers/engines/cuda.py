"""The CUDA backend: the networks as torch defines them, in fp16, replayed as CUDA graphs."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from workers.engines import transfers
from workers.engines.fusing import fused
from workers.engines.weights import Weights
from workers.networks.detector import Detector
from workers.networks.presets import new_descriptor
from workers.networks.weights import load_weights


class CudaBackend:
    def __init__(self, weights: Weights, gpu: str) -> None:
        self.name = f"CUDA on {gpu}"
        self.descriptor = _fastest(new_descriptor(weights.preset), weights.descriptor)
        detector = _fastest(Detector(), weights.detector)
        self.detector = lambda pictures: [detector(pictures)]

    def prepare(self, work: Callable[[], Tensor]) -> Callable[[], Tensor]:
        graph, stream = torch.cuda.CUDAGraph(), transfers.own_stream("capturing")
        stream.wait_stream(torch.cuda.default_stream())
        with torch.cuda.stream(stream):
            # cuDNN picks its kernels on first use, which a capture can't record.
            work()
        # Other threads go on decoding and launching meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            result = work()

        def replay() -> Tensor:
            graph.replay()
            return result.clone()

        return replay


def _fastest(network: nn.Module, path: Path) -> nn.Module:
    load_weights(network, path)
    network = fused(network.eval().requires_grad_(False))
    return network.to(transfers.DEVICE, torch.half).to(memory_format=torch.channels_last)
