"""The log of searches for a vehicle: who asked for what, and when."""

import hashlib
import time

from sqlalchemy import Connection

from pipeline.console import printable
from pipeline.store.schema import searches


def log_search(store: Connection, who: str, query: str | bytes) -> None:
    """`query` is a sighting's id, or a picture, of which only a checksum is kept. Commit before showing any result."""
    what = f"sighting {query}" if isinstance(query, str) else f"picture {hashlib.sha256(query).hexdigest()[:16]}"
    store.execute(searches.insert().values(at=time.time(), who=printable(who), query=printable(what)))
