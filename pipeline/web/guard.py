"""Decides who may ask, before any route sees the request, and tells the browser to trust nothing from elsewhere."""

import base64
import hmac
from urllib.parse import urlsplit

from fastapi import FastAPI
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline.web.listen import TOKEN_VARIABLE, Listen, is_loopback

PROBES = ("/healthz", "/readyz")
MAX_BODY_BYTES = 256_000
"""A route that takes more says so itself."""
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # The browser's disk must not keep a thumbnail for longer than the store does.
    "Cache-Control": "no-store",
}


def guarded_app(listen: Listen) -> FastAPI:
    """With no routes yet. FastAPI's own pages are off, as they load scripts from a CDN, and so is its telemetry."""
    app = FastAPI(
        title="crosscam",
        docs_url=None,
        redoc_url=None,
        openapi_url="/api/openapi.json",
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=MAX_BODY_BYTES,
    )
    app.add_middleware(Guard, listen)
    return app


class Guard:
    def __init__(self, app: ASGIApp, listen: Listen) -> None:
        self._app, self._listen = app, listen

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, path, listen = Headers(scope=scope), scope["path"], self._listen
        if path in PROBES:
            return None
        if _is_from_another_page(headers) and (scope["method"], path) != ("GET", "/"):
            return JSONResponse({"detail": "This request came from another web page."}, 403)
        tokens = [each for each in (listen.token, listen.metrics_token if path == "/metrics" else None) if each]
        if tokens or not is_loopback(listen.host):
            offered = credentials(headers)[1]
            if any(hmac.compare_digest(offered, token.encode()) for token in tokens):
                return None
            detail = f"Give {TOKEN_VARIABLE} as a bearer token, or as the password with your name."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": 'Basic realm="crosscam"'})
        # A page elsewhere can point its own name at 127.0.0.1, and would then count as this origin.
        if not is_loopback(_host_name(headers)):
            return JSONResponse({"detail": f"Open this as localhost. Any other name needs {TOKEN_VARIABLE}."}, 403)
        return None


def credentials(headers: Headers) -> tuple[str, bytes]:
    """The name, if any, and the token. Browsers use Basic, which unlike a cookie is never sent to another port."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return "", value.strip().encode()
    try:
        name, _, token = base64.b64decode(value).partition(b":")
    except ValueError:
        return "", b""
    return name.decode(errors="replace"), token


def _is_from_another_page(headers: Headers) -> bool:
    """Browsers say so themselves on loopback and over HTTPS. Elsewhere they name the page's origin."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    page = headers.get("origin") or headers.get("referer")
    return page is not None and page.split("/")[2:3] != [headers.get("host")]


def _host_name(headers: Headers) -> str:
    try:
        return urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""
