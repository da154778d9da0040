"""Serves an app from a thread, beside whatever else the command does."""

import errno
import gc
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from pipeline.web.listen import Listen
from workers.errors import InputError

SHUTDOWN_S = 10
MOST_CONNECTIONS = 500
"""Each event stream reads the store every second. Requests beyond this get the status 503."""


@contextmanager
def serving(app: ASGIApp, listen: Listen) -> Iterator[str]:
    """Gives the address to open. The port is taken before the block begins, so a busy one is refused at once."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        limit_concurrency=MOST_CONNECTIONS,
        server_header=False,
        timeout_graceful_shutdown=SHUTDOWN_S,
    )
    with _bound(listen) as listener:
        server, port = _Server(config), listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        # Every full collection would otherwise search all the loaded libraries, and hold up a request for as long.
        gc.freeze()
        thread.start()
        try:
            host = {"0.0.0.0": "localhost", "::": "localhost"}.get(listen.host, listen.host)
            yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        finally:
            server.should_exit = True
            thread.join(SHUTDOWN_S)
            gc.unfreeze()


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # An event stream never ends by itself.
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


def _bound(listen: Listen) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(listen.host, listen.port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError):
        raise InputError(f"--host {listen.host} is not an address. Give one of this machine's.") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(f"Port {listen.port} is in use. Stop what uses it, or give another --port.") from None
        raise InputError(
            f"Can't listen on {listen.host}, port {listen.port}: {os.strerror(error.errno or 0)}. "
            "Give another --host or --port."
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
