import pytest

from scripts.model_windows import windows
from shared_core import model_info
from shared_core.counters import counter_for, window_of


@pytest.mark.parametrize(
    ("name", "window"),
    [
        ("gemini/gemma-3-27b-it", 131_072),
        ("gemini/gemini-2.5-computer-use-preview-10-2025", 128_000),
        ("gpt-5.6-cyber", 272_000),
        ("responses/gpt-5.6-cyber", 272_000),
        ("chatgpt/gpt-5.3-codex-spark", 128_000),
        ("azure/gpt-5.1-chat", 111_616),
        ("azure/gpt-5.2-chat", 111_616),
        ("azure/gpt-5.3-chat", 111_616),
        ("azure_openai:gpt-5.1-chat-2031-01-01", 111_616),
        ("azure/mistral-large-latest", 32_000),
        ("azure_ai/mistral-large-latest", 128_000),
        ("dashscope/qwen3-coder-plus", 997_952),
        ("dashscope/qwen3-coder-flash", 997_952),
        ("qwen3-coder-plus", 997_952),
        ("qwen.qwen3-coder-480b-a35b-v1:0", 262_144),
        ("eu.qwen.qwen3-coder-480b-a35b-v1:0", 262_144),
        ("gpt-5-pro", 272_000),
        ("azure/gpt-5.5-pro", 922_000),
        ("anthropic.claude-sonnet-4-20250514-v1:0", 200_000),
    ],
)
def test_a_window_is_the_hosts_input_limit(name, window):
    assert model_info(name).window == window


@pytest.mark.parametrize("name", ["gemma-3-27b-it", "gemini-2.5-flash", "gemini-2.5-unlisted"])
def test_a_host_named_like_a_model_changes_nothing(name):
    assert counter_for(f"gemini/{name}").name == counter_for(name).name


def test_a_listed_model_of_an_unknown_line_still_has_its_window():
    assert window_of("us.amazon.nova-pro-v1:0") == 300_000


def test_the_script_keeps_chat_models_and_applies_the_overrides():
    sizes = {
        "gpt-5-2025-08-07": 400_000,
        "gpt-5.4": 1_050_000,
        "zai/GLM-9": 7,
        "zai/glm-9b": 8,
        "ollama/x": 9,
    }
    table = {name: {"mode": "chat", "max_input_tokens": size} for name, size in sizes.items()}
    table |= {"embedder": {"mode": "embedding", "max_input_tokens": 512}, "unsized": {"mode": "chat"}}
    expected = {"gpt-5-2025-08-07": 272_000, "gpt-5.4": 922_000, "zai/glm-9": 7, "glm-9": 7, "zai/glm-9b": 8}
    assert windows(table) == expected
