import json
from unittest.mock import Mock

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tracers import LangChainTracer
from langgraph.checkpoint.memory import InMemorySaver

from tests.transcripts.logs.samples import EXCHANGE, LOGS, PORT, TIMES, said
from tests.transcripts.samples import ASK, REPLY, RESULT, read, sent
from tests.versions import MIDDLEWARE, needs

HI, HELLO = HumanMessage("Hi"), AIMessage("Hello")
FIELDS = ("id", "name", "run_type", "parent_run_id", "start_time", "end_time", "inputs", "outputs", "extra")


class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def tide(port: str) -> str:
    """The time of high water."""
    return RESULT


def nested(runs, parent=None):
    children = [run for run in runs if run.get("parent_run_id") == parent]
    return [run | {"child_runs": nested(runs, run["id"])} for run in children]


@pytest.fixture(scope="module")
def runs():
    """What LangSmith's tracer sends for two turns of an agent."""
    from langchain.agents import create_agent

    call = AIMessage("", tool_calls=[{"id": "c1", "name": "tide", "args": PORT}])
    model = Model(messages=iter([call, AIMessage(REPLY), AIMessage("Hello")]))
    agent, client, found = create_agent(model, [tide], checkpointer=InMemorySaver()), Mock(), {}

    def receive(**fields):
        given = {key: value for key, value in fields.items() if value and key in FIELDS}
        run = json.loads(
            json.dumps(given, default=lambda value: getattr(value, "model_dump", value.__str__)())
        )
        found.setdefault(str(fields.get("id") or fields["run_id"]), {}).update(run)

    client.create_run = client.update_run = receive
    config = {"callbacks": [LangChainTracer(client=client)], "configurable": {"thread_id": "t1"}}
    for words in (ASK, "Hi"):
        agent.invoke({"messages": [("user", words)]}, config)
    return list(found.values())


@needs(MIDDLEWARE)
@pytest.mark.parametrize(
    "export",
    [
        nested,
        lambda runs: runs[::-1],
        lambda runs: [run for run in runs if run["run_type"] == "llm"],
    ],
    ids=["trees", "every run, newest first", "the model's runs"],
)
def test_the_runs_of_a_thread_are_one_conversation(runs, export):
    (found,), _ = read(export(runs))
    turn = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    assert [{k: v for k, v in m.items() if k != "name"} for m in sent(found)] == [*EXCHANGE, *turn]
    assert found.id == "t1"


@needs(MIDDLEWARE)
def test_the_steps_inside_a_run_are_reported(runs):
    assert "a step or a sub-agent inside a run" in read(runs)[1][0]


@pytest.mark.parametrize(
    "run",
    [
        {
            "run_type": "llm",
            "inputs": {"messages": [[dumpd(HI)]]},
            "outputs": {"generations": [[{"text": "Hello", "message": dumpd(HELLO)}]]},
        },
        {
            "run_type": "chain",
            "inputs": {"messages": [HI.model_dump()]},
            "outputs": {"messages": [HI.model_dump(), HELLO.model_dump()]},
        },
        {"run_type": "llm", "inputs": {"prompts": ["Hi"]}, "outputs": {"generations": [[{"text": "Hello"}]]}},
        {"inputs": {"messages": [dumpd(HI)]}, "outputs": {"messages": [dumpd(HELLO)]}},
    ],
)
def test_a_runs_inputs_and_outputs_are_one_conversation(run):
    (found,), notes = read(run)
    assert [(m.role, m.text) for m in found.messages] == [("user", "Hi"), ("assistant", "Hello")]
    assert notes == []


def test_inputs_take_the_runs_start_and_outputs_its_end():
    (found,), _ = read(LOGS["langsmith"])
    assert [message.created_at for message in found.messages] == [TIMES[0]] * 3 + [TIMES[3]]


@pytest.mark.parametrize(
    ("outputs", "texts", "note"),
    [
        ({"generations": [[{"text": "Hello"}, {"text": "Hey"}]]}, ["Hi", "Hello"], "only the first"),
        ({"score": 1}, ["Hi"], "hold no message"),
    ],
)
def test_outputs_that_are_left_out_are_reported(outputs, texts, note):
    (found,), (warning,) = read(
        {"run_type": "llm", "inputs": {"messages": [[dumpd(HI)]]}, "outputs": outputs}
    )
    assert said(found) == texts
    assert note in warning
