"""Which runs can be learned from. It needs no torch, which is slow to import."""

from sqlalchemy import Connection, select

from pipeline.adapting.kept import LATEST
from pipeline.store.database import Store
from pipeline.store.log import decode_sighting
from pipeline.store.schema import sightings
from pipeline.store.settings import get_setting
from pipeline.store.stretches import stored_stretches
from workers.engines.weights import Weights
from workers.errors import InputError


def check_run(store: Store, weights: Weights) -> None:
    with store.reading() as connection:
        if not stored_stretches(connection):
            models = _models_of_samples(connection, store.name)
        elif get_setting(connection, "matched"):
            models = {get_setting(connection, "origin")}
        else:
            raise InputError(f"{store.name} is unfinished. Run its command again to finish it.")
    if not any(model.endswith(weights.model) for model in models):
        raise InputError(
            f"{store.name} was not described by {weights.model}. Give the --weights that made it. "
            "A site file's own `descriptor` can't be adapted."
        )


def _models_of_samples(connection: Connection, name: str) -> set[str]:
    latest = connection.scalars(select(sightings.c.record).order_by(sightings.c.position.desc()).limit(LATEST))
    if models := {each.model or "" for each in map(decode_sighting, latest) if each.samples}:
        return models
    raise InputError(
        f"{name} has no recordings and no samples to learn from. Give a run on recordings, or put "
        "`keep_samples: true` in the live site's file and try again once a few hundred vehicles have passed."
    )
