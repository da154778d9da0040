"""What KPC's pose features add to KPEV: its fusion layer is fitted again with and without them, on a frozen trunk."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.descriptor import PORTRAIT_PX, portraits_of
from pipeline.training.descriptor import identity_loss
from pipeline.training.loop import mixed_precision
from workers.engines.resizing import cut_outs
from workers.engines.weights import Weights
from workers.networks.descriptor import BRANCH_WIDTH, REGIONS, Kpev
from workers.networks.weights import load_weights

TAUGHT, TESTED, GALLERY = (5, 1200), (6, 1200), 400
"""A seed and a number of vehicles, each seen from two bearings."""
STEPS, BATCH, RATE = 300, 100, 3e-4


def main() -> None:
    torch.set_num_threads(1)
    load_weights(network := Kpev(), Weights().descriptor)
    fusion, network.fusion = network.fusion.eval(), nn.Identity()
    taught, tested = (fusion[0](_features(network, *each)).detach() for each in (TAUGHT, TESTED))
    width = taught.shape[1]
    for name, columns in (("with", width), ("without", width - len(REGIONS) * BRANCH_WIDTH)):
        weights = _fit(fusion[1].weight[:, :columns].detach().clone(), taught[:, :columns])
        units = functional.normalize(tested[:, :columns] @ weights.T).view(-1, GALLERY, 2, len(weights))
        cosines = units[:, :, 0] @ units[:, :, 1].mT
        ranks = (cosines >= cosines.diagonal(dim1=1, dim2=2)[..., None]).sum(2).float()
        print(f"{name} the pose features: rank-1 {(ranks == 1).float().mean():.1%}, mAP {(1 / ranks).mean():.1%}")


@torch.no_grad()
def _features(network: Kpev, seed: int, vehicles: int) -> Tensor:
    """What the fusion layer is given."""
    side, portraits = network.preset.crop_px, portraits_of(np.random.default_rng(seed), vehicles)
    crops = np.array([cut_outs(each.picture, each.box[None] / PORTRAIT_PX, side, side)[0] for each in portraits])
    with mixed_precision():
        return torch.cat([network.eval()(some).embeddings for some in torch.from_numpy(crops).split(16)]).float()


def _fit(weights: Tensor, features: Tensor) -> Tensor:
    torch.manual_seed(0)
    optimiser, pairs = torch.optim.Adam([weights.requires_grad_()], RATE), features.unflatten(0, (-1, 2))
    for _ in range(STEPS):
        optimiser.zero_grad()
        identity_loss(pairs[torch.randperm(len(pairs))[:BATCH]].flatten(0, 1) @ weights.T).backward()
        optimiser.step()
    return weights.detach()


if __name__ == "__main__":
    main()
