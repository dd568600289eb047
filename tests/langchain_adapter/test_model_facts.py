import pytest
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field

from langchain_ctxwin import ContextWindowHistory, CtxwinWarning, InvalidOptionError, with_memory
from shared_core import count_tokens
from tests.langchain_adapter.support import fill, session
from tests.versions import PROFILES, needs


def budget(chain, **options):
    return with_memory(chain, **options).window("s").budget


@pytest.mark.parametrize(
    "wrap",
    [
        lambda llm: llm,
        lambda llm: llm.with_retry(),
        lambda llm: llm.bind(stop=["x"]).with_retry().with_config(tags=["a"]),
        lambda llm: llm.with_fallbacks([llm]) | str,
    ],
)
@needs(PROFILES)
def test_the_profile_sizes_a_model_that_the_registry_lacks(server, connect, wrap):
    chain = wrap(connect(server, model="house-model", profile={"max_input_tokens": 20_000}))
    assert (budget(chain), budget(chain, max_tokens=0.5)) == (20_000 - 4096, 10_000)


@needs(PROFILES)
def test_a_profile_leaves_room_for_the_reply_that_was_asked_for(server, connect):
    llm = connect(server, model="house-model", profile={"max_input_tokens": 20_000}, max_tokens=8000)
    assert budget(llm) == 12_000


@needs(PROFILES)
def test_the_registrys_input_limit_outranks_a_profile(server, connect):
    llm = connect(server, model="gpt-5", profile={"max_input_tokens": 400_000})
    assert budget(llm, max_tokens=0.5) == 136_000


def test_a_bound_name_replaces_the_models_own_and_its_profile(llm):
    assert budget(llm.bind(model="gpt-4"), max_tokens=0.5) == 4096
    with pytest.raises(InvalidOptionError, match="share of the model's window"):
        budget(llm.bind(model="house-model"), max_tokens=0.5)


def test_a_local_servers_setting_outranks_the_registry(server):
    class Local(ChatOpenAI):
        num_ctx: int

    llm = Local(model="llama3.1", num_ctx=6000, base_url=server.url, api_key="none")
    assert (budget(llm), budget(llm, max_tokens=0.25)) == (3000, 1500)


def test_a_counter_of_ones_own_keeps_the_models_window(llm):
    assert budget(llm, counter=len, max_tokens=0.5) == 64_000


@needs(PROFILES)
def test_a_history_takes_a_share_of_its_models_window(server, connect):
    llm = connect(server, model="model-of-a-history", profile={"max_input_tokens": 20_000})
    with pytest.warns(CtxwinWarning, match="unknown"):
        assert ContextWindowHistory(model=llm, max_tokens=0.5).window.budget == 10_000


class Plan(BaseModel):
    crop: str = Field(description="The crop to plant, with its common and its Latin name. " * 40)


FORMAT = {"type": "json_schema", "json_schema": {"name": "Plan", "schema": Plan.model_json_schema()}}


@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
@pytest.mark.parametrize(
    ("shape", "arguments"),
    [
        (lambda llm: llm.with_structured_output(Plan), {}),
        (lambda llm: llm.with_structured_output(Plan, method="function_calling") | (lambda _: "none"), {}),
        (lambda llm: llm.bind(response_format=FORMAT), {}),
        (lambda llm: llm, {"response_format": FORMAT}),
    ],
)
def test_a_response_schema_is_counted(server, llm, shape, arguments):
    server.reply = '{"crop": "beans"}'
    chat = with_memory(shape(llm), max_tokens=1000)
    fill(chat.window("s"), 18)
    chat.invoke("Plan row 3.", session(), **arguments)
    request = server.requests[-1]
    schemas = request.get("tools") or [request["response_format"]]
    assert count_tokens([], "gpt-4o", schemas) > 450
    assert count_tokens(request["messages"], "gpt-4o", schemas) <= 1000
