"""Which runs can be learned from. It needs no torch, which is slow to import."""

from pathlib import Path

from pipeline.store.folder import reading
from pipeline.store.settings import get_setting
from pipeline.store.stretches import stored_stretches
from workers.engines.weights import Weights
from workers.errors import InputError


def check_run(folder: Path, weights: Weights) -> None:
    with reading(folder) as store:
        if not stored_stretches(store):
            raise InputError(f"{folder} is a replay, with no recordings to learn from. Give a run of `crosscam run`.")
        if not get_setting(store, "matched"):
            raise InputError(f"{folder} is unfinished. Run its command again to finish it.")
        if not get_setting(store, "origin").endswith(weights.model):
            raise InputError(
                f"{folder} was not described by {weights.model}. Give the --weights that made it. "
                "A site file's own `descriptor` can't be adapted."
            )
