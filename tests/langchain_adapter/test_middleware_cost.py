import pytest

from benchmarks.suite import middleware
from shared_core.counters import counter_for
from tests.versions import MIDDLEWARE, needs


@pytest.mark.parametrize("reloaded", [False, True])
@needs(MIDDLEWARE)
def test_a_later_call_counts_only_the_new_messages(monkeypatch, reloaded):
    kind, counted, totals = type(counter_for("gpt-4o")), [], []
    count = kind.message
    monkeypatch.setattr(
        kind, "message", lambda self, message: counted.append(message) or count(self, message)
    )
    hook = middleware.ctxwin(middleware.ROOMY)
    middleware.seconds(
        lambda state: (hook(state), totals.append(len(counted))), reloaded=reloaded, length=100, calls=3
    )
    assert [total - totals[0] for total in totals] == [0, 2, 4, 6]
