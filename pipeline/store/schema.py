"""The store's tables. Times are Unix seconds."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

VERSION = "1"
"""That of the last migration."""

Position = BigInteger().with_variant(Integer, "sqlite")
"""SQLite's integers have 64 bits anyway, and only this name makes one the row's own number."""
Name = Text().with_variant(Text(collation="C"), "postgresql")
"""It sorts by its bytes in both databases."""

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
    Column(
        "position",
        Position,
        primary_key=True,
        autoincrement=False,
        comment="Its place in the log, which heartbeats share.",
    ),
    Column("id", Name, nullable=False, unique=True),
    Column("camera", Name, nullable=False),
    Column("start", Double, nullable=False),
    Column("end", Double, nullable=False),
    Column("vehicle_class", Text),
    Column("stretch", Integer, index=True),
    Column("district", Integer, nullable=False),
    Column("record", LargeBinary, nullable=False, comment="The whole sighting, as MessagePack."),
    Index("sightings_in_time", "end", "id"),
    Index("sightings_of_camera", "camera", "end"),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    Column("position", Position, primary_key=True, autoincrement=False),
    Column("camera", Name, nullable=False),
    Column("watched_from", Double, nullable=False),
    Column("watched_until", Double, nullable=False),
    Column("frames_skipped", Integer, nullable=False),
    Column("stretch", Integer, index=True),
    Column("district", Integer, nullable=False),
    Index("heartbeats_of_camera", "camera", "watched_from"),
)

links = Table(
    "links",
    metadata,
    Column("sighting", Name, primary_key=True),
    Column("previous", Name, nullable=False),
    Column("journey", Name, nullable=False),
    Column("step", Integer, nullable=False),
    *(Column(name, Double, nullable=False) for name in ("confidence", "looks", "timing", "direction", "path")),
    Column("number", Position, nullable=False, index=True, comment="Rises with each link that is stored."),
    Index("links_of_journey", "journey", "step"),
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
    Column("district", Integer, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False, comment="The matcher's snapshot or a graph, as MessagePack."),
)

cameras = Table(
    "cameras",
    metadata,
    Column("name", Name, primary_key=True),
    *(Column(name, Double) for name in ("latitude", "longitude", "bearing")),
    Column("state", Text),
    Column("since_s", Double),
    Column("detail", Text),
    Column("heard_s", Double),
    Column("picture_s", Double),
    Column("boxes", JSON),
    Column("picture", LargeBinary),
)

districts = Table(
    "districts",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("term", Integer, nullable=False, comment="Rises when a matcher takes over, which locks out the last."),
    Column("topic", Text, comment="Kafka's id of the topic that it is read from."),
    Column("next_offset", BigInteger, comment="In its partition of that. All before it is stored."),
    Column("saved_s", Double, comment="When its snapshot was last saved."),
    Column("ownership", LargeBinary, comment="Which worker has had each camera when, as MessagePack."),
)

arrivals = Table(
    "arrivals",
    metadata,
    Column("minute", Integer, primary_key=True, autoincrement=False, comment="Since 1970, on a live site's clock."),
    Column("position", Position, nullable=False, comment="The log's end after that minute."),
)

searches = Table(
    "searches",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("at", Double, nullable=False),
    Column("who", Text, nullable=False),
    Column("query", Text, nullable=False, comment="A sighting's id, or a picture's checksum."),
)

totals = Table(
    "totals",
    metadata,
    *(Column(name, Integer, primary_key=True, autoincrement=False) for name in ("kind", "level", "camera", "minute")),
    Column("content", LargeBinary, nullable=False, comment="See pipeline/totals/levels.py."),
    sqlite_with_rowid=False,
)

watched = Table(
    "watched",
    metadata,
    Column("camera", Integer, primary_key=True, autoincrement=False, comment="Its label in the totals."),
    Column("until_s", Double, primary_key=True),
    Column("from_s", Double, nullable=False),
    sqlite_with_rowid=False,
)

stops = Table(
    "stops",
    metadata,
    Column("link", Position, primary_key=True, autoincrement=False, comment="Its vehicle stopped on the way."),
    Column("position", Position, nullable=False, comment="That of its sighting."),
)

clocks = Table(
    "clocks",
    metadata,
    Column("day", Integer, primary_key=True, autoincrement=False, comment="Since 1970."),
    Column("district", Integer, primary_key=True, autoincrement=False),
    Column("content", LargeBinary, nullable=False),
)

notes = Table(
    "notes",
    metadata,
    Column("name", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False, comment="Markings, or how far the totals are, as MessagePack."),
)

judgements = Table(
    "judgements",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("subject", Name, primary_key=True, comment="A sighting's id, or a camera and a minute."),
    Column("judgement", JSON, nullable=False),
)
