from pipeline.store import log
from tests.traffic import corridor
from topology.sighting import Heartbeat


def test_sightings_and_heartbeats_come_back_in_the_one_order_in_which_they_were_stored(any_store, monkeypatch):
    monkeypatch.setattr(log, "PAGE", 2)
    first, second, third = corridor(vehicles=1)
    records = [third, Heartbeat("a", 0, 10), first, Heartbeat("b", 0, 10), second]
    with any_store.editing() as store:
        log.append(store, records[:2])
        log.append(store, [*records[2:], first])
    with any_store.reading() as store:
        assert list(log.in_log_order(store, 0)) == list(enumerate(records, 1))
        assert list(log.in_log_order(store, 4)) == [(5, second)]
        assert list(log.in_time_order(store)) == [[first, second], [third]]
