"""The dashboard and its API, over one store."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from pipeline.store.database import Store, StoreError
from pipeline.totals.markings import RecountingError, awaits_markings
from pipeline.web.api import audit, cameras, downloads, events, origins, search, site, totals, vehicles
from pipeline.web.api.strict import refuse_unknown_parameters
from pipeline.web.guard import guarded_app
from pipeline.web.listen import Listen
from pipeline.web.served import Served
from workers.errors import InputError

STATIC = Path(__file__).with_name("static")
STATUSES: dict[type, int] = {RecountingError: 409, StoreError: 503}
DESCRIPTION = """\
Times are Unix seconds, and durations are seconds. A list comes in pages: give a page's `next` as the `cursor` of the \
same request, until it is null.

If the server has a token, send `Authorization: Bearer TOKEN`. A refusal has the status 400 or above, and says why in \
its `detail`."""

# Windows may have registered another type, and a browser would then refuse the modules.
mimetypes.add_type("text/javascript", ".js")


def create_app(store: Store, listen: Listen, weights: Path | None = None) -> FastAPI:
    """`weights` is the folder of the networks that made the run. They describe the pictures that are searched for."""
    app = guarded_app(listen)
    app.version, app.description = version("crosscam"), DESCRIPTION
    app.state.served = served = Served(store, weights)
    for module in (site, events, cameras, totals, origins, vehicles, search, audit, downloads):
        app.include_router(module.router, prefix="/api", dependencies=[Depends(refuse_unknown_parameters)])
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_api_route("/", lambda: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.exception_handler(InputError)(_refuse)
    app.exception_handler(RequestValidationError)(_refuse_malformed)

    served.layout.renew()
    with store.reading() as connection:
        if awaits_markings(connection):
            served.recounter.start()
    return app


def _refuse(_: Request, error: InputError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, STATUSES.get(type(error), 400))


def _refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
    problems = [
        f"`{'.'.join(map(str, each['loc'][1:] or each['loc']))}`: {each['msg'].removeprefix('Value error, ')}"
        for each in error.errors()[:3]
    ]
    return JSONResponse({"detail": f"{'; '.join(problems)}."}, 422)
