"""How to reach a site's Kafka, and what to tell the user when it can't be reached."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kafka.errors import KafkaError, KafkaTimeoutError

from pipeline.site.addresses import expanded
from pipeline.site.services import Kafka, Tls, Topics
from workers.errors import InputError

DEFAULT_PORT = 9092
PATIENCE = {"bootstrap_timeout_ms": 10_000, "reconnect_backoff_max_ms": 2000}


@dataclass(frozen=True, slots=True)
class Broker:
    name: str
    topics: Topics
    workers_group: str
    matchers_group: str
    options: dict[str, Any] = field(repr=False)
    """Those that every kind of client takes."""

    @classmethod
    def of(cls, kafka: Kafka, folder: Path) -> "Broker":
        """Paths are relative to that folder."""
        servers = [server.strip() for each in kafka.servers for server in expanded(each).split(",")]
        tls = bool(kafka.sasl) if kafka.tls is None else kafka.tls
        options: dict[str, Any] = {"bootstrap_servers": servers, "client_id": "crosscam"}
        options["security_protocol"] = "SASL_" * bool(kafka.sasl) + ("SSL" if tls else "PLAINTEXT")
        if tls:
            options["ssl_context"] = _ssl_context(tls if isinstance(tls, Tls) else Tls(), folder)
        if kafka.sasl:
            options["sasl_mechanism"] = kafka.sasl.mechanism
            options["sasl_plain_username"] = expanded(kafka.sasl.username)
            options["sasl_plain_password"] = expanded(kafka.sasl.password)
        topics, groups = kafka.topics, kafka.groups
        workers, matchers = (
            groups.workers or f"{topics.cameras}.workers",
            groups.matchers or f"{topics.sightings}.matchers",
        )
        return cls(", ".join(servers), topics, workers, matchers, options | PATIENCE)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """For a command's start, where a failure is the user's to mend."""
        try:
            yield
        except KafkaTimeoutError:
            raise InputError(f"Kafka at {self.name} can't be reached. {self._why_unreachable()}") from None
        except (KafkaError, ValueError) as error:
            raise InputError(f"Kafka at {self.name} can't be used: {error}. Check the site file's `kafka`.") from None

    def _why_unreachable(self) -> str:
        """kafka-python gives the same time-out for every cause, so the steps before Kafka's own are tried again."""
        context, server = self.options.get("ssl_context"), urlsplit(f"//{self.options['bootstrap_servers'][0]}")
        try:
            with socket.create_connection((server.hostname, server.port or DEFAULT_PORT), timeout=5) as connection:
                if context:
                    context.wrap_socket(connection, server_hostname=server.hostname).close()
        except ssl.SSLCertVerificationError as error:
            return f"Its certificate isn't trusted: {error.verify_message}. Check `tls.ca`."
        except (ssl.SSLError, ConnectionResetError):
            return "It doesn't take TLS on that port. Check the port, and `tls`."
        except OSError as error:
            return f"{error.strerror or 'It gives no answer'}. Check that it runs, and `servers`."
        wants = "the mechanism, user name and password of `sasl`" if "sasl_mechanism" in self.options else "`sasl`"
        return f"It lets us connect, and no further. Check {wants}, `tls`, and the address that it advertises."


def _ssl_context(tls: Tls, folder: Path) -> ssl.SSLContext:
    ca, certificate, key = (folder / expanded(each) if each else None for each in (tls.ca, tls.certificate, tls.key))
    if missing := [path for path in (ca, certificate, key) if path and not path.is_file()]:
        raise InputError(f"{missing[0]}, which `kafka.tls` names, doesn't exist. Check the path.")
    try:
        context = ssl.create_default_context(cafile=ca)
        if certificate:
            context.load_cert_chain(certificate, key, expanded(tls.key_password or ""))
    except ssl.SSLError as error:
        raise InputError(
            f"A file of `kafka.tls` can't be used: {error}. Give PEM files, and the key's password."
        ) from None
    return context
