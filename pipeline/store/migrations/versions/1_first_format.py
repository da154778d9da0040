"""The first format."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "1", None

Position = sa.BigInteger().with_variant(sa.Integer, "sqlite")
Name = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "arrivals",
        sa.Column("minute", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("position", Position, nullable=False),
        sa.PrimaryKeyConstraint("minute"),
    )
    op.create_table(
        "cameras",
        sa.Column("name", Name, nullable=False),
        sa.Column("latitude", sa.Double()),
        sa.Column("longitude", sa.Double()),
        sa.Column("bearing", sa.Double()),
        sa.Column("state", sa.Text()),
        sa.Column("since_s", sa.Double()),
        sa.Column("detail", sa.Text()),
        sa.Column("heard_s", sa.Double()),
        sa.Column("picture_s", sa.Double()),
        sa.Column("boxes", sa.JSON()),
        sa.Column("picture", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "clocks",
        sa.Column("day", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("district", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("day", "district"),
    )
    op.create_table(
        "districts",
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("term", sa.Integer(), nullable=False),
        sa.Column("topic", sa.Text()),
        sa.Column("next_offset", sa.BigInteger()),
        sa.Column("saved_s", sa.Double()),
        sa.Column("ownership", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "heartbeats",
        sa.Column("position", Position, autoincrement=False, nullable=False),
        sa.Column("camera", Name, nullable=False),
        sa.Column("watched_from", sa.Double(), nullable=False),
        sa.Column("watched_until", sa.Double(), nullable=False),
        sa.Column("frames_skipped", sa.Integer(), nullable=False),
        sa.Column("stretch", sa.Integer()),
        sa.Column("district", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("position"),
    )
    op.create_index("heartbeats_of_camera", "heartbeats", ["camera", "watched_from"])
    op.create_index("ix_heartbeats_stretch", "heartbeats", ["stretch"])
    op.create_table(
        "judgements",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", Name, nullable=False),
        sa.Column("judgement", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "subject"),
    )
    op.create_table(
        "links",
        sa.Column("sighting", Name, nullable=False),
        sa.Column("previous", Name, nullable=False),
        sa.Column("journey", Name, nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("looks", sa.Double(), nullable=False),
        sa.Column("timing", sa.Double(), nullable=False),
        sa.Column("direction", sa.Double(), nullable=False),
        sa.Column("path", sa.Double(), nullable=False),
        sa.Column("number", Position, nullable=False),
        sa.PrimaryKeyConstraint("sighting"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_links_number", "links", ["number"])
    op.create_index("links_of_journey", "links", ["journey", "step"])
    op.create_table(
        "notes",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "searches",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("query", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON()),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "sightings",
        sa.Column("position", Position, autoincrement=False, nullable=False),
        sa.Column("id", Name, nullable=False),
        sa.Column("camera", Name, nullable=False),
        sa.Column("start", sa.Double(), nullable=False),
        sa.Column("end", sa.Double(), nullable=False),
        sa.Column("vehicle_class", sa.Text()),
        sa.Column("stretch", sa.Integer()),
        sa.Column("district", sa.Integer(), nullable=False),
        sa.Column("record", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("position"),
        sa.UniqueConstraint("id"),
    )
    op.create_index("ix_sightings_stretch", "sightings", ["stretch"])
    op.create_index("sightings_in_time", "sightings", ["end", "id"])
    op.create_index("sightings_of_camera", "sightings", ["camera", "end"])
    op.create_table(
        "states",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("district", sa.Integer(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", "district", "part"),
    )
    op.create_table(
        "stops",
        sa.Column("link", Position, autoincrement=False, nullable=False),
        sa.Column("position", Position, nullable=False),
        sa.PrimaryKeyConstraint("link"),
    )
    op.create_table(
        "stretches",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("plan", sa.LargeBinary(), nullable=False),
        sa.Column("state", sa.LargeBinary()),
        sa.Column("done_s", sa.Double(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("finished", sa.Boolean(), nullable=False),
        sa.Column("problems", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "totals",
        sa.Column("kind", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("level", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("camera", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("minute", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "level", "camera", "minute"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "watched",
        sa.Column("camera", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("until_s", sa.Double(), nullable=False),
        sa.Column("from_s", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("camera", "until_s"),
        sqlite_with_rowid=False,
    )
