"""Conversations to test with, and a judge of prompts that shares no logic with the pipeline."""

import json
import random

from shared_core import ContextWindow, count_tokens

MODEL = "gpt-4o"
_NOUNS = """harbour ledger violin orchard glacier lantern meadow anchor pepper saddle tunnel marble compass
thistle canyon parcel ribbon kettle falcon timber bridge candle desert engine forest garden hammer"""
NOUNS = _NOUNS.split()


def window(max_tokens=1000, **options):
    return ContextWindow(**{"model": MODEL, "max_tokens": max_tokens, **options})


def words(count, seed=0):
    return " ".join(random.Random(seed).choices(NOUNS, k=count))


def system(text="You are a careful assistant.", **fields):
    return {"role": "system", "content": text, **fields}


def user(text="Please go on.", **fields):
    return {"role": "user", "content": text, **fields}


def assistant(text="Done.", **fields):
    return {"role": "assistant", "content": text, **fields}


def calls(*ids, text=None, **arguments):
    function = {"name": "look_up", "arguments": json.dumps(arguments)}
    return assistant(text, tool_calls=[{"id": i, "type": "function", "function": function} for i in ids])


def result(call_id, text="ok"):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def chat(turns, size=12, start=0):
    messages = []
    for n in range(start, start + turns):
        messages.append(user(f"Note {n} is about the {words(size, 2 * n)}."))
        messages.append(assistant(f"Reply {n} covers the {words(size, 2 * n + 1)}."))
    return messages


def talk(subject, messages):
    """Add `messages` as a host would, and return the prompt that came before each reply."""
    prompts = []
    for message in messages:
        if message["role"] == "assistant":
            prompts.append(subject.build())
        subject.add(message)
    return prompts


def text_of(prompt):
    return "\n".join(message.text for message in prompt.messages)


def origins(prompt):
    return [message.metadata.get("ctxwin") for message in prompt.messages]


def assert_sendable(prompt, budget, tools=()):
    sent = prompt.to_openai()
    assert count_tokens(sent, model=MODEL, tools=tools) == prompt.tokens <= budget
    body = sent[1:] if sent and sent[0]["role"] == "system" else sent
    assert all(message["role"] != "system" for message in body)
    assert not body or body[0]["role"] == "user"
    waiting = []
    for message in body:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
        else:
            assert not waiting
            waiting = [call["id"] for call in message.get("tool_calls", ())]
    assert not waiting


class Recorder:
    """A summarizer function that keeps the prompts it is given."""

    def __init__(self, reply="They compared notes."):
        self.reply, self.prompts = reply, []

    def __call__(self, prompt):
        self.prompts.append(prompt)
        if isinstance(self.reply, Exception):
            raise self.reply
        return self.reply
