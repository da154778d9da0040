"""Where the server listens, and the tokens that open it."""

import ipaddress
import os
from dataclasses import dataclass, field
from typing import Self

from workers.errors import InputError

LOOPBACK, PORT = "127.0.0.1", 8000
TOKEN_VARIABLE, METRICS_TOKEN_VARIABLE = "CROSSCAM_TOKEN", "CROSSCAM_METRICS_TOKEN"
MIN_TOKEN_LENGTH = 16
_MAKE_ONE = 'python -c "import secrets; print(secrets.token_urlsafe())"'


@dataclass(frozen=True, slots=True)
class Listen:
    host: str = LOOPBACK
    port: int = PORT
    """0 takes any that is free."""
    token: str | None = field(default=None, repr=False)
    metrics_token: str | None = field(default=None, repr=False)
    """It opens /metrics, and nothing else."""

    @classmethod
    def from_environment(cls, host: str, port: int, *, metrics_only: bool = False) -> Self:
        """Refuses any address but loopback unless there is a token. For `metrics_only`, that of the metrics will do."""
        listen = cls(host, port, _token(TOKEN_VARIABLE), _token(METRICS_TOKEN_VARIABLE))
        if not (is_loopback(host) or listen.token or (metrics_only and listen.metrics_token)):
            variable = METRICS_TOKEN_VARIABLE if metrics_only else TOKEN_VARIABLE
            raise InputError(
                f"Other machines can reach {host}, so it needs a token. Set {variable} to what {_MAKE_ONE} prints."
            )
        if listen.token and listen.token == listen.metrics_token:
            raise InputError(
                f"{METRICS_TOKEN_VARIABLE} would open everything, as it is {TOKEN_VARIABLE} too. Change one."
            )
        return listen


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _token(variable: str) -> str | None:
    token = os.environ.get(variable, "").strip()
    if token and (len(token) < MIN_TOKEN_LENGTH or not token.isascii()):
        raise InputError(
            f"{variable} must be {MIN_TOKEN_LENGTH} or more ASCII characters. Use what {_MAKE_ONE} prints."
        )
    return token or None
