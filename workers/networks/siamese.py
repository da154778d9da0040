"""The networks of Shen et al. 2017 that sit on a picture's features. One linear layer stands in for fine-tuning."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from workers.networks.path_lstm import WIDTH, PathLstm

VISUAL_WIDTH, TIMING_WIDTH = 128, 32
INNER_PRODUCT_SCALE = 10.0


class Siamese(nn.Module):
    """Section 3.1.2. A pair's `apart` is its time and its distance."""

    def __init__(self, feature_length: int) -> None:
        super().__init__()
        self.projection = nn.Linear(feature_length, VISUAL_WIDTH, bias=False)
        self.likeness_bias = nn.Parameter(torch.tensor(-3.0))
        self.timing = nn.Sequential(nn.Linear(2, TIMING_WIDTH), nn.ReLU(), nn.Linear(TIMING_WIDTH, 1))
        self.join = nn.Linear(2, 1)
        # Both branches start with a say. From random weights, one of them often never gets any.
        nn.init.constant_(self.join.weight, 6.0)
        nn.init.constant_(self.join.bias, -7.0)

    def project(self, features: Tensor) -> Tensor:
        return functional.normalize(self.projection(features), dim=-1)

    def visual(self, inner_products: Tensor) -> Tensor:
        return (INNER_PRODUCT_SCALE * inner_products + self.likeness_bias).sigmoid()

    def forward(self, inner_products: Tensor, apart: Tensor) -> Tensor:
        """The log-odds that each pair is one vehicle."""
        branches = torch.stack([self.visual(inner_products), self.timing(apart)[..., 0].sigmoid()], -1)
        return self.join(branches)[..., 0]


class ShenNetworks(nn.Module):
    """`potential` scores a hop between neighbouring cameras. `pair` and `path` score any two pictures (section 3.2)."""

    mean: Tensor

    def __init__(self, feature_length: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(feature_length))
        self.potential, self.pair = Siamese(feature_length), Siamese(feature_length)
        self.narrow = nn.Sequential(nn.Linear(feature_length, WIDTH), nn.ReLU())
        self.path = PathLstm(WIDTH + 2)

    def standardise(self, embeddings: Tensor) -> Tensor:
        return functional.normalize(embeddings - self.mean, dim=-1) * len(self.mean) ** 0.5


def path_steps(narrowed: Tensor, apart: Tensor) -> Tensor:
    """From paths x pictures x WIDTH, and paths x hops x 2."""
    return torch.cat([narrowed.diff(dim=1).abs(), apart], -1)
