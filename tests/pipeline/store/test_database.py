"""What PostgreSQL does otherwise than SQLite."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import pytest

from pipeline.store import log
from pipeline.store.database import StoreError, open_store
from tests.services import until
from tests.traffic import corridor
from workers.errors import InputError

AWKWARD = ["tab\there", "line\nbreak\r", "back\\slash", "\\N", "\\.", "quo\"te'", "100%s", "{a,b}", "Øst 東 🚗"]


def stored(store):
    with store.reading() as connection:
        return [record for _, record in log.in_log_order(connection, 0)]


def test_many_rows_at_once_keep_awkward_text_and_drop_only_the_repeats(any_store):
    names = [*AWKWARD, *map(str, range(200))]
    (one,) = corridor(vehicles=1, cameras="a")
    sightings = [msgspec.structs.replace(one, id=name, camera=name) for name in names]
    with any_store.editing() as connection:
        log.append(connection, sightings[:100])
        assert log.new_among(connection, sightings) == sightings[100:]
        log.append(connection, sightings)
    assert stored(any_store) == sightings


def test_writer_sees_the_one_that_it_waited_for_whatever_the_servers_default_isolation(postgres):
    url = postgres.new_database(setting="default_transaction_isolation = 'repeatable read'")
    first, second, _ = corridor(vehicles=1)
    with closing(open_store(url, create=True)) as store, ThreadPoolExecutor(1) as pool:

        def append_second():
            with store.editing() as connection:
                log.append(connection, [second])

        with store.editing() as connection:
            log.append(connection, [first])
            waiting = pool.submit(append_second)
            until(lambda: connection.exec_driver_sql("SELECT count(*) FROM pg_locks WHERE NOT granted").scalar())
        waiting.result()
        assert stored(store) == [first, second]


def test_refusal_in_the_middle_of_a_copy_is_a_store_error(postgres):
    with closing(open_store(postgres.new_database(), create=True)) as store:
        with pytest.raises(StoreError, match="read-only"), store.editing() as connection:  # noqa: PT012
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            log.append(connection, corridor())
        assert stored(store) == []


def test_database_without_an_encoding_holds_any_name_and_one_that_cannot_is_refused(postgres):
    sightings = corridor(vehicles=1, cameras=["Øst 東"])
    url = postgres.new_database("ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    with closing(open_store(url, create=True)) as store, store.editing() as connection:
        log.append(connection, sightings)
        assert [tuple(row) for row in log.rows_by_id(connection, [sightings[0].id], "camera")] == [("Øst 東",)]
    with pytest.raises(InputError, match="ENCODING 'UTF8'"):
        open_store(postgres.new_database("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0"), create=True)
