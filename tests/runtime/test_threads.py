"""Async calls hold no thread while a user's coroutine is awaited, and pay for nothing twice."""

import asyncio
import itertools
import threading
import warnings
from dataclasses import dataclass, field

import pytest

from shared_core import ContextWindow, CtxwinWarning, Message
from shared_core.hosts import Fitter
from shared_core.runtime.threads import off_loop
from shared_core.summarizers import LLMSummarizer
from tests.runtime.waiting import FILLER, Gate, busy_threads, free_while_waiting

KEY = Message("user", "The spare key is under the blue pot.")
QUESTION = Message("user", "Where is the spare key?")


def filled(**options):
    window = ContextWindow(model="gpt-4o", max_tokens=600, **options)
    window.add_many([KEY, *FILLER])
    return window


def vectors(texts):
    return [[1.0, float("key" in text), len(text) % 3] for text in texts]


async def avectors(texts):
    return vectors(texts)


def test_more_sessions_than_workers_wait_and_another_takes_its_turn():
    async def main():
        gate = Gate()
        first = ContextWindow(model="gpt-4o", max_tokens=600, summarizer=gate)
        windows = [first.for_session(str(n)) for n in range(300)]
        for window in windows:
            window.add_many(FILLER[:70])
        builds = [asyncio.create_task(window.abuild()) for window in windows]
        await gate.reached(len(windows))
        assert busy_threads() == 0
        await first.aadd(KEY)
        assert (await first.abuild()).messages[-1].text == KEY.text
        gate.open()
        assert all(prompt.compacted for prompt in await asyncio.gather(*builds))
        assert len(gate.asked) == len(windows)

    asyncio.run(main())


@pytest.mark.parametrize("method", ["abuild", "acompact", "anew_session"])
def test_no_thread_waits_for_a_summarizer(method):
    free_while_waiting(lambda gate: getattr(filled(summarizer=gate), method)())


@pytest.mark.parametrize(
    ("option", "answer"), [("embeddings", vectors), ("on_event", id), ("classifier", lambda _: None)]
)
def test_no_thread_waits_for_another_coroutine(option, answer):
    rules = {"rules": {"ttl_rules": {"promotion": "1h"}}} if option == "classifier" else {}

    def start(gate):
        window = ContextWindow(model="gpt-4o", max_tokens=600, **{option: gate}, **rules)
        window.add_many([KEY, *FILLER[:70]])
        return window.abuild([QUESTION])

    free_while_waiting(start, answer, distinct=option != "on_event")


def test_no_thread_waits_in_the_background():
    async def start(gate):
        window = filled(summarizer=gate, background=True)
        await window.abuild()
        assert await window.aflush()
        assert len(window.compactions()) == 1

    free_while_waiting(start)


def test_cancelling_a_build_cancels_its_summarizer_and_stores_nothing():
    async def main():
        gate = Gate()
        window = filled(summarizer=gate)
        build = asyncio.create_task(window.abuild())
        await gate.reached(1)
        build.cancel()
        with pytest.raises(asyncio.CancelledError):
            await build
        assert (gate.cancelled, busy_threads(), window.compactions()) == (1, 0, [])
        gate.open()
        assert (await window.abuild()).compacted

    asyncio.run(main())


def test_a_sync_summary_that_comes_after_the_cancellation_is_dropped():
    begun, go_on = threading.Event(), threading.Event()

    def summarize(_):
        begun.set()
        go_on.wait(60)
        return "Notes."

    async def main():
        window = filled(summarizer=summarize)
        build = asyncio.create_task(window.abuild())
        await asyncio.to_thread(begun.wait, 60)
        build.cancel()
        await asyncio.wait([build])
        go_on.set()
        while busy_threads():
            await asyncio.sleep(0.001)
        assert window.compactions() == []

    asyncio.run(main())


def test_an_async_build_equals_a_sync_one_in_prompt_requests_and_events():
    def outcome(build):
        gate, events = Gate(), []
        gate.open()

        async def on_event(event):
            await asyncio.sleep(0)
            events.append(event.text)

        summarizer = LLMSummarizer(gate, max_tokens=700)
        prompt = build(filled(summarizer=summarizer, embeddings=avectors, on_event=on_event))
        return [m.text for m in prompt.messages], prompt.compacted.tokens_after, len(gate.asked), events

    expected = outcome(lambda window: window.build([QUESTION]))
    assert expected[2] > 1
    assert outcome(lambda window: asyncio.run(window.abuild(iter([QUESTION])))) == expected


def test_a_warning_is_given_once():
    async def broken(_):
        raise OSError

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        asyncio.run(filled(summarizer=broken, embeddings=avectors).abuild([QUESTION]))
    assert [w.category for w in caught] == [CtxwinWarning]


def test_a_slow_summarizer_is_cancelled_at_its_timeout():
    async def main():
        gate = Gate()
        with pytest.warns(CtxwinWarning, match="timed out"):
            assert (await filled(summarizer=LLMSummarizer(gate, timeout=0.01)).abuild()).compacted
        assert gate.cancelled == 1

    asyncio.run(main())


def test_messages_added_meanwhile_do_not_restart_the_summary():
    async def main():
        gate = Gate()
        window = filled(summarizer=gate)
        build = asyncio.create_task(window.abuild())
        await gate.reached(1)
        await window.aadd_many(FILLER[:20])
        gate.open()
        await build
        assert (len(gate.asked), len(window.compactions())) == (1, 1)

    asyncio.run(main())


def test_a_message_forgotten_meanwhile_is_in_no_summary():
    async def main():
        gate = Gate(lambda request: KEY.text if "blue pot" in request else "Quiet.")
        window = filled(summarizer=gate)
        build = asyncio.create_task(window.abuild())
        await gate.reached(1)
        await window.aforget(1)
        gate.open()
        for prompt in (await build, window.build()):
            assert not any("blue pot" in message.text for message in prompt.messages)
        assert ["blue pot" in request for request in gate.asked] == [True, False]

    asyncio.run(main())


def test_a_list_that_left_the_cache_meanwhile_is_compacted_once():
    async def main():
        gate, events = Gate(vectors), []
        fitter = Fitter(model="gpt-4o", max_tokens=600, embeddings=gate, on_event=events.append)
        fit = asyncio.create_task(off_loop(fitter.fit, [KEY, *FILLER, QUESTION]))
        await gate.reached(1)
        for n in range(300):
            fitter.fit([Message("user", str(n))])
        gate.open()
        assert (await fit).compacted
        assert [event.kind for event in events].count("compaction") == 1

    asyncio.run(main())


def test_a_summarizer_whose_request_changes_each_time_still_ends():
    @dataclass
    class Numbered:
        function: Gate
        numbers: itertools.count = field(default_factory=itertools.count)

        def summarize(self, request):
            prompt = f"Request {next(self.numbers)}: {{summary}} {{history}}"
            return LLMSummarizer(self.function, prompt=prompt).summarize(request)

    gate = Gate()
    gate.open()
    assert asyncio.run(filled(summarizer=Numbered(gate)).abuild()).compacted
    assert len(gate.asked) <= 5
