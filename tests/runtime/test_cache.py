import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from shared_core.runtime.cache import BoundedCache


def test_the_entry_put_longest_ago_goes_first_even_if_it_was_read():
    cache = BoundedCache(2)
    for key in "aba":
        cache.put(key, key.upper())
    assert cache.get("b") == "B"
    cache.put("c", "C")
    assert cache.newest_first() == ["c", "a"]
    assert cache.get("b") is None


def test_using_an_entry_makes_it_the_newest():
    cache = BoundedCache(2)
    assert [cache.use(key, lambda n=n: n) for n, key in enumerate("abac")] == [0, 1, 0, 3]
    assert cache.newest_first() == ["c", "a"]


def test_weight_evicts_all_but_the_newest():
    cache = BoundedCache(weight=10)
    for key, weight in [("a", 4), ("b", 4), ("c", 4)]:
        cache.put(key, None, weight)
    assert cache.newest_first() == ["c", "b"]
    cache.put("d", None, 99)
    assert cache.newest_first() == ["d"]
    assert "d" in cache


def test_a_replaced_or_removed_entry_gives_its_weight_back():
    cache = BoundedCache(weight=10)
    cache.put("a", 1, 9)
    cache.put("a", 2, 5)
    cache.put("b", 3, 5)
    assert (cache.pop("b"), cache.pop("b")) == (3, None)
    cache.put("c", 4, 5)
    assert cache.newest_first() == ["c", "a"]


def test_threads_that_miss_together_get_one_value():
    cache = BoundedCache(2)

    def make():
        time.sleep(0.01)
        return object()

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: cache.use("a", make), range(8)))) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("reset", [True, False])
def test_a_forked_child_starts_empty_only_if_asked(reset):
    cache = BoundedCache(2, reset_at_fork=reset)
    cache.put("a", 1)
    if not (child := os.fork()):
        os._exit(len(cache.newest_first()))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == (0 if reset else 1)
    assert cache.get("a") == 1
