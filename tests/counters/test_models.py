import pytest

from shared_core import CtxwinWarning, InvalidOptionError, count_tokens
from shared_core.counters import CharCounter, counter_for, model_info, models, register_model, window_of
from shared_core.counters.models import model_named

HI = [{"role": "user", "content": "one two three"}]


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(models, "_models", dict(models._models))
    monkeypatch.setattr(models, "_added", set())
    yield
    models._match.cache_clear()


@pytest.mark.parametrize(
    ("name", "provider", "window"),
    [
        ("claude-sonnet-4-5-20250929", "anthropic", 200_000),
        ("claude-opus-4-20250514", "anthropic", 200_000),
        ("anthropic/Claude-Opus-4.6", "anthropic", 1_000_000),
        ("anthropic:claude-4.6-sonnet", "anthropic", 1_000_000),
        ("us.anthropic.claude-sonnet-4-6-v1:0", "anthropic", 1_000_000),
        ("arn:aws:bedrock:eu-west-1::foundation-model/anthropic.claude-v2:1", "anthropic", 100_000),
        ("claude-opus-4-5@20251101", "anthropic", 200_000),
        ("models/gemini-2.5-flash", "google", 1_048_576),
        ("llama3:8b", "meta", 8192),
        ("llama3.1:8b", "meta", 128_000),
        ("meta-llama/Meta-Llama-3.1-8B-Instruct", "meta", 128_000),
        ("meta.llama3-70b-instruct-v1:0", "meta", 8192),
        ("us.meta.llama3-3-70b-instruct-v1:0", "meta", 128_000),
        ("open-mistral-nemo", "mistral", 128_000),
        ("mistral:7b", "mistral", None),
        ("deepseek/deepseek-chat", "deepseek", 131_072),
        ("us.deepseek.r1-v1:0", "deepseek", 128_000),
        ("Qwen/Qwen2.5-7B-Instruct", "alibaba", 32_768),
        ("zai-org/GLM-4.6", "zai", 200_000),
        ("moonshot/kimi-k2.5", "moonshot", 262_144),
        ("gemma3:27b", "google", 131_072),
    ],
)
def test_a_model_is_found_under_each_hosts_form_of_its_name(name, provider, window):
    assert (model_info(name).provider, window_of(name)) == (provider, window)


@pytest.mark.parametrize("name", ["gpt-oss-20b", "llamafile", "amazon.nova-pro-v1:0", "x/" * 300])
def test_a_name_that_only_resembles_a_known_one_is_unknown(name):
    assert model_info(name) is None


@pytest.mark.parametrize(
    ("accuracy", "names"),
    [("exact", "gpt"), ("fitted", "claude gemini"), ("guessed", "llama mistral deepseek qwen glm moonshot")],
)
def test_each_preset_says_how_far_it_can_be_trusted_and_keeps_a_margin_unless_exact(accuracy, names):
    for name in names.split():
        assert model_info(name).accuracy == accuracy
        assert (counter_for(name).margin == 0) == (accuracy == "exact")


def test_strict_hosts_and_templates_need_alternation():
    strict = "mistral-large gemma-3 gemini-3-pro eu.anthropic.claude-opus-5 amazon.nova-pro-v1:0 ollama/phi4"
    assert all(model_named(name).alternates for name in strict.split())
    assert not any(model_named(name).alternates for name in ("gpt-4o", "claude-opus-5", "ferry", None))


def test_claude_binds_reasoning_from_5_1_on():
    bound = "claude-fable-5-1 claude-haiku-5-5-20261101 us.anthropic.claude-opus-5-6-v1:0 claude-opus-7"
    free = "claude-opus-5 claude-sonnet-5-20260601 claude-opus-4-8 claude-3-5-haiku-latest gpt-5.5"
    assert all(model_named(name).binds_reasoning for name in bound.split())
    assert not any(model_named(name).binds_reasoning for name in free.split())


def test_a_registration_replaces_what_was_cached_for_the_name():
    with pytest.warns(CtxwinWarning):
        assert counter_for("acme/pilot-2026").margin > 0
    register_model("Acme/Pilot", window=9000, like="gpt-4o")
    assert window_of("acme/pilot-2026") == window_of("proxy/acme/pilot") == 9000
    assert count_tokens(HI, "acme/pilot-2026") == 3 + 4 + 3


def test_a_registered_name_keeps_its_other_facts_and_yields_to_a_longer_one():
    register_model("llama3.1:8b", window=4096)
    register_model("gpt-4", window=100)
    assert (window_of("llama3.1:8b-q4"), model_info("llama3.1:8b").provider) == (4096, "meta")
    assert window_of("llama3.1:70b") == window_of("gpt-4-turbo") == 128_000


def test_a_registered_window_beats_the_generated_table():
    register_model("gpt-5.1-chat", window=9000)
    assert window_of("azure/gpt-5.1-chat") == 9000


def test_a_registered_counter_is_used_unless_another_is_given():
    register_model("skiff", counter=CharCounter(1, per_message=0, per_request=0), binds_reasoning=True)
    assert count_tokens(HI, "skiff") == len("one two three")
    assert count_tokens(HI, "skiff", counter=str.split) == 3 + 4 + 3
    assert model_info("skiff").binds_reasoning


def test_a_registered_rule_beats_the_hosts():
    register_model("ollama/phi4", alternates=False)
    assert not model_named("ollama/phi4:14b").alternates


def test_a_registered_model_gives_no_warning():
    register_model("dinghy", window=2048)
    assert counter_for("dinghy").margin == 0.25


@pytest.mark.parametrize(
    "options", [{"window": 0}, {"like": "nothing"}, {"counter": 4}, {"alternates": "yes"}]
)
def test_a_bad_registration_is_named_and_changes_nothing(options):
    with pytest.raises(InvalidOptionError, match=f"^{next(iter(options))}"):
        register_model("raft", **options)
    assert model_info("raft") is None
