import shutil

import numpy as np
import pytest

from pipeline.veri.folder import read_veri
from pipeline.veri.simulated import write_folder


@pytest.fixture(scope="session")
def veri_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("VeRi 车")
    write_folder(folder, camera_count=4, duration_s=600, seed=3)
    return folder


@pytest.fixture(scope="session")
def veri(veri_folder):
    return read_veri(veri_folder)


@pytest.fixture
def lists(veri_folder, tmp_path):
    """A copy with no pictures, to spoil."""
    return shutil.copytree(veri_folder, tmp_path / "lists", ignore=shutil.ignore_patterns("image_*"))


@pytest.fixture(scope="session")
def made_up_embeddings(veri, tmp_path_factory):
    """Ten models of vehicle, each vehicle's own marks, and noise."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("embeddings") / "made-up.npz"
    vehicles = np.r_[veri.train.vehicles, veri.test.vehicles]
    looks = rng.normal(size=(10, 16))[vehicles % 10] + 0.5 * rng.normal(size=(vehicles.max() + 1, 16))[vehicles]
    np.savez(path, names=veri.train.names + veri.test.names, embeddings=looks + 0.7 * rng.normal(size=looks.shape))
    return path
