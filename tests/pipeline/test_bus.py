from concurrent.futures import ThreadPoolExecutor

import pytest

from pipeline.bus import Bus


def test_all_that_was_sent_before_closing_arrives_in_order_and_never_more_than_fits():
    bus, batches = Bus(capacity=16), []
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: [*map(bus.publish, range(1000)), bus.close()])
        while (batch := bus.take(1)) is not None:
            batches.append(batch)
    assert [entry for batch in batches for entry in batch] == list(range(1000))
    assert max(map(len, batches)) <= 16


def test_closing_frees_a_publisher_that_waits_on_a_full_bus():
    bus = Bus(capacity=1)
    bus.publish(1)
    with ThreadPoolExecutor() as pool:
        blocked = pool.submit(bus.publish, 2)
        bus.close()
    with pytest.raises(BrokenPipeError):
        blocked.result()
