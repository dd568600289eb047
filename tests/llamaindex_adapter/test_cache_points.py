import pytest
from llama_index.core.base.llms import types

from llamaindex_ctxwin import ContextWindowMemory
from llamaindex_ctxwin.request import Request
from shared_core.hosts import Fitter
from tests.llamaindex_adapter.talk import assistant, calling, result, user
from tests.versions import NEW_BLOCKS, needs

pytestmark = needs(NEW_BLOCKS)
OPTIONS = {"model": "claude-sonnet-4-5", "max_tokens": 2000, "cache_breakpoints": True}


def remembered(chats):
    return ContextWindowMemory(chat_history=chats, **OPTIONS).get()


def fitted(chats):
    return Request(Fitter(**OPTIONS), chats, ()).fit()


def points(chats):
    return [sum(isinstance(block, types.CachePoint) for block in chat.blocks) for chat in chats]


@pytest.mark.parametrize("sent", [remembered, fitted, lambda chats: fitted(remembered(chats))])
def test_the_last_message_that_is_no_tool_result_is_marked(sent):
    chats = [user("Hi."), assistant("Hello."), user("Look.")]
    assert points(sent(chats)) == [0, 0, 1]
    chats += [calling("a", "b"), result("a", "Dry."), result("b", "Wet.")]
    assert points(sent(chats)) == [0, 0, 0, 1, 0, 0]
    assert not any(points(chats))
