"""`crosscam serve`. On a live site it also erases, so that nothing too old is shown while no matcher runs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import structlog

from pipeline.live.housekeeping import housekeeping
from pipeline.service import Service, running_service
from pipeline.store.database import Store, open_store
from pipeline.web.app import create_app
from pipeline.web.listen import Listen
from pipeline.web.probes import with_probes
from pipeline.web.server import serving

log = structlog.get_logger()


def run_dashboard(run: str, listen: Listen, weights: Path | None) -> None:
    with closing(open_store(run)) as store, running_service() as service, showing(store, service, listen, weights):
        service.recover("start")
        while service.goes_on(1):
            pass


@contextmanager
def showing(store: Store, service: Service, listen: Listen, weights: Path | None) -> Iterator[None]:
    with serving(with_probes(create_app(store, listen, weights), service), listen) as url, housekeeping(store, service):
        log.info(f"The dashboard is at {url} until you press Ctrl-C.")
        yield
