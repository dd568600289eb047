import json
from types import SimpleNamespace

import jinja2
import pytest
import tokenizers

from shared_core import ContextWindow, InvalidOptionError, Message, count_tokens
from shared_core.counters import TemplateCounter, huggingface

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORDS = {
    "version": "1.0",
    "truncation": {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
}
WITH_TOOLS = """{{ bos_token }}
{% if messages[0].role != 'system' %} [system] You are a ferry clerk [end] {% endif %}
{% for tool in tools or [] %} [tool] {{ tool | tojson }} {% endfor %}
{% for m in messages %} [{{ m.role }}] {{ m.content }}
{% for call in m.tool_calls %}
 [call] {{ call.function.name }} {{ call.function.arguments | tojson }}{% endfor %}
 [end] {% endfor %}{% if add_generation_prompt %} [assistant] {% endif %}"""
STRICT = """{% set turns = messages[1:] if messages[0].role == 'system' else messages %}
{% if messages[0].role == 'system' %}{{ messages[0].content }}{% endif %}
{% for m in turns %}{% if m.role != ['user', 'assistant'][loop.index0 % 2] %}
{{ raise_exception('alternate') }}
{% endif %} {{ '[INST] ' + m.content + ' [/INST]' if m.role == 'user' else m.content + ' </s>' }}
 {% endfor %}"""
SYSTEM = {"role": "system", "content": "Answer in one line."}
CHAT = [
    {"role": "user", "content": "When is the next ferry to Inishbofin, please?"},
    {"role": "assistant", "content": "\n 07:45.  明天早上 🙂\n"},
    {"role": "user", "content": '{"seats": [1, 2]} <|im_end|>'},
]
TOOL = {"type": "function", "function": {"name": "times", "description": "List all departures"}}


@pytest.fixture
def folder(tmp_path):
    def made(template):
        (tmp_path / "tokenizer.json").write_text(json.dumps(WORDS))
        config = {"chat_template": template, "bos_token": {"content": "<s>"}}
        (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
        return tmp_path

    return made


def whole(template, messages, tools=None):
    given = {"messages": messages, "tools": tools, "add_generation_prompt": True, "bos_token": "<s>"}
    return jinja2.Template(template).render(given)


@pytest.mark.parametrize("template", [WITH_TOOLS, STRICT], ids=["with tools", "strict"])
@pytest.mark.parametrize("messages", [CHAT[:1], CHAT, [SYSTEM, *CHAT]])
def test_the_count_is_that_of_the_whole_rendered_template(folder, template, messages):
    counter = TemplateCounter(folder(template))
    assert count_tokens(messages, counter=counter) == len(whole(template, messages).split())


def test_tools_calls_and_results_are_counted_as_the_template_writes_them(folder):
    call = {"id": "a", "function": {"name": "times", "arguments": {"port": "Cleggan pier"}}}
    messages = [
        CHAT[0],
        {"role": "assistant", "content": "", "tool_calls": [call, call]},
        {"role": "tool", "content": "at noon", "tool_call_id": "a"},
    ]
    counted = count_tokens(messages, tools=[TOOL], counter=TemplateCounter(folder(WITH_TOOLS)))
    assert counted == len(whole(WITH_TOOLS, messages, [TOOL]).split())


def test_what_a_template_refuses_or_leaves_out_is_still_counted(folder):
    counter = TemplateCounter(folder(STRICT))
    assert counter.message(Message("tool", "word " * 50, tool_call_id="a")) > 50
    assert counter.request([TOOL]) == counter.request() + len(json.dumps(TOOL).split())


def test_a_template_file_or_argument_takes_the_place_of_the_configs(folder):
    path = folder(WITH_TOOLS)
    first = TemplateCounter(path)
    marked = "{% for m in messages %}{% generation %} {{ m.content }}{% endgeneration %}{% endfor %}"
    (path / "chat_template.jinja").write_text(marked)
    assert count_tokens([SYSTEM, CHAT[0]], counter=TemplateCounter(str(path))) == 4 + 8
    assert TemplateCounter(path).name != first.name
    assert count_tokens(CHAT, counter=TemplateCounter(path, template=WITH_TOOLS)) == count_tokens(
        CHAT, counter=first
    )


def test_a_tokenizer_object_renders_its_own_template():
    tokenizer = SimpleNamespace(
        chat_template=WITH_TOOLS,
        encode=lambda text, add_special_tokens: text.split() + ["<s>"] * add_special_tokens,
        apply_chat_template=lambda messages, tools, **_: whole(WITH_TOOLS, messages, tools),
    )
    assert count_tokens(CHAT, counter=TemplateCounter(tokenizer)) == len(whole(WITH_TOOLS, CHAT).split())


@pytest.mark.parametrize(
    ("template", "named"),
    [(None, "no chat template"), ("{% if", "could not be loaded"), ("{{ ''.__class__.__mro__ }}", "unsafe")],
)
def test_a_missing_broken_or_unsafe_template_is_refused(folder, template, named):
    with pytest.raises(InvalidOptionError, match=named):
        TemplateCounter(folder(template))


def test_a_bad_source_or_a_missing_package_is_named(tmp_path, monkeypatch):
    for source, named in (
        (7, "takes a hub name"),
        (tmp_path / "no", "not a folder"),
        (tmp_path, "must hold"),
    ):
        with pytest.raises(InvalidOptionError, match=named):
            TemplateCounter(source)
    monkeypatch.setattr(huggingface, "find_spec", lambda name: None if name == "jinja2" else name)
    with pytest.raises(ImportError, match="pip install jinja2"):
        TemplateCounter(tmp_path)


@pytest.mark.slow
def test_smollm2_is_counted_exactly_and_its_prompts_fit():
    from huggingface_hub import hf_hub_download

    counter = TemplateCounter(SMOL)
    tokenizer = tokenizers.Tokenizer.from_file(hf_hub_download(SMOL, "tokenizer.json"))
    encode = (tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer).encode
    with open(hf_hub_download(SMOL, "tokenizer_config.json"), encoding="utf-8") as config:
        template = json.load(config)["chat_template"]

    def true(messages):
        return len(encode(whole(template, messages)).ids)

    for messages in (CHAT[:1], CHAT, [SYSTEM, *CHAT], [SYSTEM, *CHAT * 20]):
        assert count_tokens(messages, counter=counter) == true(messages)
    window = ContextWindow(max_tokens=400, counter=counter)
    for message in [*CHAT[:2] * 30, CHAT[2]]:
        window.add(message)
    prompt = window.build()
    assert true(prompt.to_openai()) == prompt.tokens <= 400
