"""The dashboard and its API, over one store."""

from pathlib import Path

from fastapi import FastAPI

from pipeline.store.database import Store
from pipeline.web.guard import guarded_app
from pipeline.web.listen import Listen


def create_app(store: Store, listen: Listen, weights: Path | None = None) -> FastAPI:
    """`weights` is the folder of the networks that made the run. They describe the pictures that are searched for."""
    app = guarded_app(listen)
    app.state.store = store
    return app
