"""Work on several threads keeps its order and reads little ahead."""

import itertools
import threading

import pytest

from superexp._runtime.parallel import ordered_map


def test_results_keep_their_order_when_a_later_item_finishes_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(60)
        second_done.set()
        return number

    assert list(ordered_map(work, range(20), 2)) == list(range(20))


@pytest.mark.parametrize("threads", [1, 3])
def test_few_items_are_read_ahead(threads):
    items = itertools.count()
    assert next(ordered_map(str, items, threads)) == "0"
    assert next(items) <= threads + 2


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(ordered_map(lambda number: 1 / number, [2, 1, 0, 3], 2))
