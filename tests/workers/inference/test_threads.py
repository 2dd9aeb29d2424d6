import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from rumorwatch_workers.inference.runtimes.threads import CORES, on_all_cores


def test_results_keep_their_order_and_an_error_is_raised():
    assert on_all_cores(str, range(500)) == [*map(str, range(500))]
    with pytest.raises(ZeroDivisionError):
        on_all_cores(lambda number: 1 / number, range(-50, 50))


def test_batch_does_not_wait_for_others_that_hold_every_thread():
    released = threading.Event()
    with ThreadPoolExecutor(2) as callers:
        slow = [callers.submit(on_all_cores, released.wait, [30] * 2 * CORES) for _ in range(2)]
        assert on_all_cores(abs, range(-9, 0)) == [*range(9, 0, -1)]
        assert not any(batch.done() for batch in slow)
        released.set()
