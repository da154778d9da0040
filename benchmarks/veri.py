"""`train veri` and `evaluate veri` at the size of a VeRi-776 folder, beside a script that only sorts cosines.

The embeddings are made up from the vehicle ids, so no pictures are needed, and only the times mean anything.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import CROSSCAM, measure
from pipeline.veri.folder import read_veri

SORT_COSINES = """
import sys, numpy
embeddings, pictures, queries = numpy.load(sys.argv[1])["embeddings"], int(sys.argv[2]), int(sys.argv[3])
print(numpy.argsort(-embeddings[-queries:] @ embeddings[-pictures:].T).size)
"""
MODELS = 20


def write_embeddings(folder: Path, path: Path, length: int) -> tuple[int, int]:
    """Returns the numbers of test pictures and of queries."""
    veri, rng = read_veri(folder), np.random.default_rng(0)
    vehicles = np.r_[veri.train.vehicles, veri.test.vehicles]
    cameras = np.r_[veri.train.pictures.cameras, veri.test.pictures.cameras]
    views = np.unique(np.c_[vehicles, cameras], axis=0, return_inverse=True)[1]
    parts = ((vehicles % MODELS, 1.0), (vehicles, 0.5), (cameras, 0.5), (views, 1.0), (np.arange(len(views)), 0.5))
    looks = sum(size * rng.standard_normal((kinds.max() + 1, 64))[kinds] for kinds, size in parts)
    embeddings = (looks @ rng.standard_normal((64, length))).astype(np.float32)
    np.savez(path, names=veri.train.names + veri.test.names, embeddings=embeddings)
    return len(veri.test.names), len(veri.queries)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--length", type=int, default=256, help="of an embedding")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, embeddings, work = arguments.folder, Path(scratch, "made-up.npz"), Path(scratch, "work")
        sizes = write_embeddings(folder, embeddings, arguments.length)
        sorting = measure(sys.executable, "-c", SORT_COSINES, embeddings, *sizes)
        print(f"{int(sorting.output):,} pairs, sorted by cosine in {sorting.seconds:.1f} s")
        commands = {
            "evaluate": ("evaluate", "veri", folder),
            "train": ("train", "veri", folder, "--embeddings", embeddings, "--work", work),
            "evaluate with paths": ("evaluate", "veri", folder, "--embeddings", embeddings, "--trained", work),
        }
        for name, command in commands.items():
            took = measure(CROSSCAM, *command, "--cores", 1)
            print(f"  {name}: {took.seconds:.1f} s, x{took.seconds / sorting.seconds:.0f}, {took.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
