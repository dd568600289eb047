import pytest
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from pydantic import BaseModel, Field

from langchain_ctxwin import ContextWindowHistory, CtxwinWarning, InvalidOptionError, with_memory
from shared_core import count_tokens
from shared_core.counters import counter_for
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


@needs(PROFILES)
def test_a_smaller_profile_outranks_the_registry(server, connect):
    assert budget(connect(server, model="gpt-4o", profile={"max_input_tokens": 8000})) == 4000


@pytest.mark.parametrize(
    ("model", "reply", "share", "expected"),
    [
        ("gpt-4o", 16_000, None, 112_000),
        ("gpt-4o", 16_000, 1.0, 112_000),
        ("gpt-4", 6000, None, 2192),
        ("gpt-4", 8192, None, 4096),
        ("gpt-5", 16_000, None, 272_000 - 4096),
    ],
)
def test_the_reply_gets_its_room_where_it_shares_the_window(server, connect, model, reply, share, expected):
    assert budget(connect(server, model=model, max_tokens=reply), max_tokens=share) == expected


@needs("langchain-ollama")
def test_ollama_without_num_ctx_warns_once(server):
    from langchain_ollama import ChatOllama

    assert budget(ChatOllama(model="llama3.1", base_url=server.url, num_ctx=16_000)) == 16_000 - 4096
    llm = ChatOllama(model="llama3.1", base_url=server.url)
    assert budget(llm, max_tokens=3000) == 3000
    with pytest.warns(CtxwinWarning, match="num_ctx") as caught:
        budget(llm)
        budget(llm)
    assert len(caught) == 1


def counter_name(llm):
    return ContextWindowHistory(model=llm).window.counter.name


@needs("langchain-aws")
def test_a_bedrock_inference_profile_is_known_by_its_base_model(server):
    import boto3
    from langchain_aws import ChatBedrockConverse

    aws = boto3.Session("none", "none", region_name="us-east-1")
    llm = ChatBedrockConverse(
        model="arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/abc",
        provider="anthropic",
        base_model="anthropic.claude-sonnet-4-5-20250929-v1:0",
        region_name="us-east-1",
        client=aws.client("bedrock-runtime", endpoint_url=server.url),
        bedrock_client=aws.client("bedrock", endpoint_url=server.url),
    )
    assert counter_name(llm) == counter_for("claude-sonnet-4-5").name


def azure(server, **fields):
    return AzureChatOpenAI(azure_endpoint=server.url, api_key="none", api_version="2024-10-21", **fields)


@needs(PROFILES)
def test_an_azure_deployment_named_after_a_model_is_counted_exactly(server):
    assert counter_name(azure(server, azure_deployment="gpt-4o")) == counter_for("gpt-4o").name
    assert counter_name(azure(server, azure_deployment="gpt-4o", model="gpt-4")) == counter_for("gpt-4").name
    assert counter_name(azure(server, azure_deployment="helpdesk")) == counter_for().name
    assert budget(azure(server, azure_deployment="gpt-5.1-chat"), max_tokens=1.0) == 111_616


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
