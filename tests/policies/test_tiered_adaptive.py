"""Compression that follows pressure, repetition and pace."""

import re
from datetime import datetime, timedelta

import pytest

from shared_core import CtxwinWarning
from shared_core.policies import TieredPolicy
from shared_core.policies.memory_use import memory_use
from tests.chats import Recorder, assistant, chat, user, window

AGAIN = [user("Please send the invoice to my Lisbon office."), assistant()] * 2
AGAIN_IN_CHINESE = [
    user("请把发票寄到上海办公室。"),
    assistant(),
    user("我说了，发票寄到上海办公室！"),
    assistant(),
]


def compacted(pressure=0.0, ending=(), seconds=60, summarizer=None, **settings):
    policy = TieredPolicy(
        adaptive=True, pressure=pressure if callable(pressure) else lambda: pressure, **settings
    )
    subject = window(100_000, policy=policy, summarizer=summarizer)
    for n, message in enumerate([*chat(50 - len(ending) // 2, size=40), *ending]):
        subject.add({**message, "created_at": datetime(2026, 3, 1) + timedelta(seconds=n * seconds / 2)})
    return subject.build()


def reasons(prompt):
    return {change["reason"]: change["change"] for change in prompt.compacted.details["changes"]}


@pytest.mark.parametrize(
    ("signals", "expected", "turns_left"),
    [
        ({"pressure": 0.7}, {}, 30),
        ({"pressure": None}, {}, 30),
        ({"pressure": 0.71}, {"pressure": 0.1}, 25),
        ({"ending": AGAIN}, {"repetition": -0.05}, 32),
        ({"ending": AGAIN_IN_CHINESE}, {"repetition": -0.05}, 32),
        ({"ending": [user("Yes, thank you."), assistant()] * 3}, {}, 30),
        ({"seconds": 4}, {"rapid": -0.05}, 32),
        ({"seconds": 0}, {}, 30),
        ({"seconds": 4, "ending": AGAIN}, {"repetition": -0.05, "rapid": -0.05}, 35),
    ],
)
def test_each_signal_changes_what_is_kept_and_is_in_the_event(signals, expected, turns_left):
    prompt = compacted(topic_reach=0, **signals)
    assert reasons(prompt) == expected
    assert prompt.compacted.messages_after == 2 * turns_left
    assert "Lisbon" not in repr(prompt.compacted)


def test_pressure_shortens_the_built_in_summary():
    assert len(compacted(0.9).messages[0].text) < 0.75 * len(compacted().messages[0].text)


def test_a_model_is_asked_for_fewer_words_under_pressure_and_more_in_a_rapid_exchange():
    def asked(**signals):
        compacted(summarizer=(model := Recorder()), topic_reach=0, **signals)
        return int(re.search(r"(\d+) words", model.prompts[0])[1])

    assert asked(pressure=0.9) < asked() < asked(seconds=4)


def test_the_change_is_bounded():
    hard = compacted(50.0, target=0.12, summary_ratio=0.06).compacted.details
    assert (hard["target"], hard["summary_ratio"]) == (0.1, 0.05)
    assert compacted(ending=AGAIN, seconds=4, target=0.72).compacted.details["target"] == 0.75


def test_an_async_signal_is_awaited():
    async def spend():
        return 0.8

    assert reasons(compacted(spend)) == {"pressure": 0.1}


@pytest.mark.parametrize("signal", [lambda: 1 / 0, lambda: "high", lambda: float("nan")])
def test_a_broken_signal_is_ignored_with_a_warning(signal):
    with pytest.warns(CtxwinWarning, match="pressure function"):
        assert reasons(compacted(signal)) == {}


def test_nothing_adapts_by_default():
    subject = window(100_000, policy="tiered")
    subject.add_many(chat(48) + AGAIN)
    assert "changes" not in subject.build().compacted.details


MACHINE = {"proc/meminfo": "MemTotal: 1000 kB\nMemFree: 100 kB\nMemAvailable: 750 kB\n"}
V2 = {**MACHINE, "proc/self/cgroup": "0::/app/web\n", "sys/fs/cgroup/app/memory.current": "90\n"}
V1 = {
    **MACHINE,
    "proc/self/cgroup": "5:cpu:/\n4:memory:/docker/1f\n",
    "sys/fs/cgroup/memory/memory.usage_in_bytes": "60\n",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "100\n",
}
LIMIT = {"sys/fs/cgroup/app/memory.max": "100\n", "sys/fs/cgroup/app/memory.stat": "inactive_file 10\n"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, None),
        (MACHINE, 0.25),
        ({**V2, "sys/fs/cgroup/app/memory.max": "max\n"}, 0.25),
        ({**V2, **LIMIT}, 0.8),
        (V1, 0.6),
    ],
)
def test_memory_use_is_that_of_the_tightest_limit(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory_use(tmp_path) == expected
