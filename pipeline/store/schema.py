"""The store's tables. Times are Unix seconds."""

from sqlalchemy import JSON, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

FORMAT = 2

metadata = MetaData()

settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON),
)

sightings = Table(
    "sightings",
    metadata,
    Column("position", Integer, primary_key=True, comment="Its place in the log, which heartbeats share."),
    Column("id", Text, nullable=False, unique=True),
    Column("camera", Text, nullable=False),
    Column("start", Double, nullable=False),
    Column("end", Double, nullable=False),
    Column("vehicle_class", Text),
    Column("stretch", Integer, index=True),
    Column("record", LargeBinary, nullable=False, comment="The whole sighting, as MessagePack."),
    Index("sightings_in_time", "end", "id"),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    Column("position", Integer, primary_key=True),
    Column("camera", Text, nullable=False),
    Column("watched_from", Double, nullable=False),
    Column("watched_until", Double, nullable=False),
    Column("frames_skipped", Integer, nullable=False),
    Column("stretch", Integer, index=True),
)

links = Table(
    "links",
    metadata,
    Column("sighting", Text, primary_key=True),
    Column("previous", Text, nullable=False),
    Column("journey", Text, nullable=False),
    Column("step", Integer, nullable=False),
    *(Column(name, Double, nullable=False) for name in ("confidence", "looks", "timing", "direction", "path")),
    sqlite_with_rowid=False,
)

stretches = Table(
    "stretches",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("plan", LargeBinary, nullable=False, comment="Its camera, start and files, as MessagePack."),
    Column("state", LargeBinary, comment="The camera worker's state at the last bookmark."),
    Column("done_s", Double, nullable=False, default=0),
    Column("position", Integer, nullable=False, default=0, comment="The log's end at that bookmark."),
    Column("finished", Boolean, nullable=False, default=False),
    Column("problems", JSON, nullable=False, default=[]),
    sqlite_autoincrement=True,
)

states = Table(
    "states",
    metadata,
    Column("name", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False, comment="The matcher's snapshot or a graph, as MessagePack."),
)
