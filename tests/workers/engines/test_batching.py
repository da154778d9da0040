import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.engines.batching import Batcher

FOR_EVER_S = 600


def doubling(size, deadline_s):
    batches = []

    def launch(items):
        batches.append(list(items))
        return lambda: 2 * np.array(items)

    return Batcher(launch, size, deadline_s), batches


def test_lone_thread_never_waits_for_company():
    batcher, batches = doubling(4, FOR_EVER_S)
    assert [batcher.ask(number) for number in range(3)] == [0, 2, 4]
    assert batches == [[0], [1], [2]]


def test_threads_share_a_batch_and_a_straggler_leaves_at_the_deadline():
    batcher, batches = doubling(8, 0.3)
    together = threading.Barrier(8)

    def ask_twice(number):
        for _ in range(2):
            together.wait()
            batcher.ask(number)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(ask_twice, range(8)))
    assert max(map(len, batches)) > 1
    assert batcher.ask(21) == 42


@given(st.lists(st.integers(0, 999), max_size=60), st.integers(1, 8))
def test_every_thread_gets_its_own_row_from_batches_that_fit(requests, size):
    batcher, batches = doubling(size, 0.001)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(batcher.ask, requests)) == [2 * number for number in requests]
    assert all(0 < len(batch) <= size for batch in batches)
    assert sum(map(len, batches)) == len(requests)


def test_failed_launch_reaches_every_thread_that_waits():
    batcher = Batcher(lambda _: 1 / 0, 4, 0.01)
    with ThreadPoolExecutor(6) as pool:
        for asked in [pool.submit(batcher.ask, 1) for _ in range(6)]:
            with pytest.raises(ZeroDivisionError):
                asked.result()
