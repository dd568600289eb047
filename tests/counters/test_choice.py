from types import SimpleNamespace

import pytest

from shared_core import CtxwinWarning, InvalidOptionError, count_tokens
from shared_core.counters import TokenCounter, counter_for, window_of

THREE_WORDS = [{"role": "user", "content": "one two three"}]


def own(**changes):
    fields = {"name": "own", "margin": 0.1, "text": len, "message": lambda m: 10}
    return SimpleNamespace(**{**fields, "request": lambda tools=(), system=False: 1, **changes})


@pytest.mark.parametrize(
    ("model", "window"),
    [
        ("gpt-4", 8192),
        ("gpt-4-32k-0613", 32_768),
        ("GPT-4o", 128_000),
        ("gpt-35-turbo", 16_385),
        ("openrouter/openai/gpt-4-turbo-2024-04-09", 128_000),
        ("ft:gpt-4.1-mini-2025-04-14:acme:gpt-4:x1", 1_047_576),
        ("o1-mini", 128_000),
        ("gpt-5.1", 272_000),
        ("gpt-4all", None),
        ("o1x", None),
        (None, None),
    ],
)
def test_the_longest_matching_name_gives_the_window(model, window):
    assert window_of(model) == window


def test_a_known_model_has_one_exact_counter():
    counter = counter_for("gpt-4o")
    assert isinstance(counter, TokenCounter)
    assert counter.margin == 0
    assert counter_for("openai/gpt-4o-2024-08-06") is counter


def test_counters_that_count_differently_have_different_names():
    counters = [counter_for(model) for model in (None, "gpt-4", "gpt-4o", "gpt-4o-mini", "gpt-5")]
    counters += [counter_for(counter=f) for f in (lambda t: len(t), lambda t: len(t) // 4)]
    assert len({counter.name for counter in counters}) == len(counters)
    assert counter_for(counter=lambda t: len(t)).name == counters[-2].name


def test_an_unknown_model_gives_a_labelled_estimate_and_one_warning():
    with pytest.warns(CtxwinWarning, match="ferryman-7b") as caught:
        first, second = counter_for("ferryman-7b"), counter_for("ferryman-7b")
    assert len(caught) == 1
    assert first is second is counter_for(None)
    assert first.name.startswith("estimate")
    assert first.margin > 0


@pytest.mark.parametrize("function", [str.split, lambda t: len(t.split()), lambda t: len(t.split()) * 0.9])
def test_a_function_may_return_tokens_or_a_count(function):
    assert count_tokens(THREE_WORDS, "unheard-of", counter=function) == 3 + 4 + 3


def test_a_users_own_counter_is_used_as_it_is():
    assert count_tokens(THREE_WORDS * 2, "gpt-4o", counter=own()) == 21


@pytest.mark.parametrize(
    "options",
    [
        {"model": ""},
        {"model": ["gpt-4o"]},
        {"counter": "o200k_base"},
        {"counter": lambda text: None},
        {"counter": lambda text: -1},
        {"counter": lambda text: text},
        {"counter": lambda text: {"input_ids": [1], "attention_mask": [1]}},
        {"counter": own(margin=-1)},
        {"counter": own(name=None)},
    ],
)
def test_an_impossible_option_is_named(options):
    with pytest.raises(InvalidOptionError, match=f"^{next(iter(options))}"):
        counter_for(**options)
