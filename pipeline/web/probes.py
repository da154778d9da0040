"""The routes that machines ask: Prometheus' metrics, health and readiness."""

import time
from contextlib import AbstractContextManager

from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline import metrics
from pipeline.service import Service
from pipeline.web.guard import guarded_app
from pipeline.web.listen import Listen
from pipeline.web.server import serving


def with_probes(app: FastAPI, service: Service) -> FastAPI:
    @app.get("/metrics", include_in_schema=False)
    def scrape() -> Response:
        return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.get("/healthz", include_in_schema=False)
    async def health() -> Response:
        return JSONResponse({"alive": not service.has_hung}, 503 if service.has_hung else 200)

    @app.get("/readyz", include_in_schema=False)
    async def readiness() -> Response:
        # It needs no token, so it names the parts and leaves the reasons to the log.
        waiting_for = sorted(service.problems)
        return JSONResponse({"waiting_for": waiting_for}, 503 if waiting_for else 200)

    app.add_middleware(_Timing)
    return app


def serving_probes(service: Service, listen: Listen) -> AbstractContextManager[str]:
    return serving(with_probes(guarded_app(listen), service), listen)


class _Timing:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.monotonic()

        async def send_and_time(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                metrics.request_seconds.labels(route, message["status"]).observe(time.monotonic() - began)
            await send(message)

        await self._app(scope, receive, send_and_time)
