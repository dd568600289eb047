import openai
import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnableGenerator, RunnableLambda
from langchain_core.tools import tool

from langchain_ctxwin import BudgetError, CtxwinWarning, with_memory
from tests.langchain_adapter.foreign import claude
from tests.langchain_adapter.support import KEYS, REPLY, fill, pairs, session, template
from tests.mock_providers import MockProvider

ASK = {"input": "And row 3?"}
TOO_LONG = "prompt is too long: 900 tokens > 800 maximum"


@pytest.fixture
def server():
    with MockProvider(limit=900) as mock:
        yield mock


def filled(chain, **options):
    chat = with_memory(template() | chain, **KEYS, max_tokens=4000, **options)
    fill(chat.window("s"), 30)
    return chat


def out_of_sight(llm):
    return RunnableLambda(lambda _: llm)


async def answer(chat, how):
    if how == "invoke":
        return chat.invoke(ASK, session())
    if how == "stream":
        return "".join(chat.stream(ASK, session()))
    if how == "batch":
        return chat.batch([ASK], session())[0]
    if how == "ainvoke":
        return await chat.ainvoke(ASK, session())
    if how == "abatch":
        return (await chat.abatch([ASK], session()))[0]
    if how == "astream":
        return "".join([chunk async for chunk in chat.astream(ASK, session())])
    events = [event async for event in chat.astream_events(ASK, session(), version="v2")]
    return "".join(e["data"]["chunk"].content for e in events if e["event"] == "on_chat_model_stream")


@pytest.mark.parametrize("how", ["invoke", "stream", "batch", "ainvoke", "abatch", "astream", "events"])
async def test_a_refused_prompt_is_sent_again_smaller_and_stored_once(server, llm, how):
    chat = filled(llm | StrOutputParser())
    with pytest.warns(CtxwinWarning, match="too long"):
        assert await answer(chat, how) == REPLY
    assert len(server.refusals) == 1
    assert server.sent[-1]["content"] == "And row 3?"
    assert pairs(chat.window("s").history()[60:]) == [("user", "And row 3?"), ("assistant", REPLY)]


def test_anthropic_refusals_are_recovered_from(server):
    chat = filled(claude(server))
    with pytest.warns(CtxwinWarning, match="too long"):
        assert chat.invoke(ASK, session()).content == REPLY
    assert server.refusals[0].startswith("prompt is too long")


def test_retries_shrink_and_then_stop_with_nothing_stored(server, llm):
    server.limit, server.reply = None, (400, "Your input exceeds the context window of this model.")
    chat = filled(llm)
    with pytest.warns(CtxwinWarning), pytest.raises(BudgetError, match="refused prompts") as caught:
        chat.invoke(ASK, session())
    assert isinstance(caught.value.__cause__, openai.BadRequestError)
    sizes = [len(str(request["messages"])) for request in server.requests]
    assert sizes == sorted(set(sizes), reverse=True)
    assert len(sizes) == 4
    assert len(chat.window("s").history()) == 60


def test_a_rate_limit_is_not_an_overflow(server, llm):
    server.limit, server.reply = None, (429, "Input tokens exceed your quota per minute.")
    with pytest.raises(openai.RateLimitError):
        filled(llm).invoke(ASK, session())
    assert len(server.requests) == 1


@pytest.mark.parametrize("how", ["invoke", "ainvoke"])
async def test_a_chain_whose_tool_has_run_is_not_run_again(server, llm, how):
    paid = []

    @tool
    def pay(amount: int) -> str:
        """Pay a bill."""
        paid.append(amount)
        return "done"

    def paying(prompt):
        pay.invoke({"amount": 5})
        return prompt

    chat = filled(RunnableLambda(paying) | out_of_sight(llm))
    with pytest.raises(openai.BadRequestError):
        await answer(chat, how)
    assert paid == [5]
    assert len(chat.window("s").history()) == 60

    with pytest.warns(CtxwinWarning, match="too long"):
        assert (await answer(filled(RunnableLambda(paying) | llm), how)).content == REPLY
    assert paid == [5, 5]


@pytest.mark.parametrize("how", ["stream", "astream"])
async def test_a_chunk_that_has_gone_out_ends_recovery(how):
    runs = []

    def talk(_):
        runs.append(1)
        yield "Well"
        raise ValueError(TOO_LONG)

    async def atalk(prompts):
        for chunk in talk(prompts):
            yield chunk

    with pytest.raises(ValueError, match="900 tokens"):
        await answer(filled(RunnableGenerator(talk, atalk)), how)
    assert runs == [1]


def drafting(draft, llm):
    return RunnableLambda(lambda prompt: [draft.invoke("Think aloud."), prompt][1]) | out_of_sight(llm)


def test_tokens_that_went_to_a_callback_end_recovery(server, llm, connect):
    class Printer(BaseCallbackHandler):
        text = ""

        def on_llm_new_token(self, token, **_):
            self.text += token

    printer = Printer()
    chat = filled(drafting(connect(server, streaming=True), llm))
    with pytest.raises(openai.BadRequestError):
        chat.invoke(ASK, {**session(), "callbacks": [printer]})
    assert printer.text == REPLY


async def test_tokens_that_went_out_as_events_end_recovery(server, llm):
    with pytest.raises(openai.BadRequestError):
        await answer(filled(drafting(llm, llm)), "events")
    assert len(server.requests) == 2


def test_an_earlier_call_that_nobody_saw_does_not_end_recovery(server, llm):
    with pytest.warns(CtxwinWarning, match="too long"):
        assert filled(drafting(llm, llm)).invoke(ASK, session()).content == REPLY
