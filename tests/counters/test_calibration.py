"""Estimates against tokenizers that ctxwin knows nothing of."""

import random
from functools import cache
from pathlib import Path
from uuid import uuid4

import pytest

from shared_core import ContextWindow
from tests.chats import assistant, chat, user, window
from tests.texts import text

pytestmark = pytest.mark.filterwarnings("ignore:The model .* is unknown")
KINDS = ["english", "chinese", "json"]
BUDGET = 3000


def by_bytes(content):
    return len(content.encode()) // 3 + sum(map(str.isdigit, content)) // 2


@cache
def real(name):
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(Path(hf_hub_download(name, "tokenizer.json")).read_text("utf-8"))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return cache(lambda content: len(tokenizer.encode(content).ids))


@pytest.fixture(
    params=[
        None,
        pytest.param("HuggingFaceTB/SmolLM2-135M-Instruct", marks=pytest.mark.slow),
        pytest.param("FacebookAI/xlm-roberta-base", marks=pytest.mark.slow),
    ]
)
def bill(request):
    count = real(request.param) if request.param else by_bytes
    return lambda prompt: 24 + sum(5 + count(message.text) for message in prompt.messages)


def foreign(**options):
    return ContextWindow(**{"max_tokens": BUDGET, "model": f"local-{uuid4()}", "policy": "buffer", **options})


def converse(subject, kind, turns, bill, chance):
    """Each turn's expected and true size."""
    sizes = []
    for _ in range(turns):
        subject.add(user(text(kind, chance)))
        prompt = subject.build()
        sizes.append((prompt.tokens, bill(prompt)))
        subject.report_usage(prompt, sizes[-1][1])
        subject.add(assistant(text(kind, chance)))
    return sizes


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("earlier", [0, 100])
def test_the_error_is_under_three_percent_after_five_replies_and_nothing_overflows(bill, kind, earlier):
    subject, chance = foreign(), random.Random(1)
    subject.add_many([role(text(kind, chance)) for _ in range(earlier) for role in (user, assistant)])
    sizes = converse(subject, kind, 50, bill, chance)
    assert max(true for _, true in sizes) <= BUDGET
    assert max(abs(expected - true) / true for expected, true in sizes[5:]) < 0.03
    assert max(true for _, true in sizes[20:]) > 0.7 * BUDGET


def test_what_was_learnt_from_english_does_not_let_chinese_overflow(bill):
    subject, chance = foreign(), random.Random(2)
    converse(subject, "english", 20, bill, chance)
    other = subject.for_session("other")
    other.add_many([role(text("chinese", chance)) for _ in range(100) for role in (user, assistant)])
    assert max(true for _, true in converse(other, "chinese", 10, bill, chance)) <= BUDGET


def line(subject, fate):
    return next((line.tokens for line in subject.build().ledger() if line.fate == fate), None)


def test_windows_on_one_model_share_the_lesson_and_the_margin_shrinks():
    name = f"local-{uuid4()}"
    first, second, third = foreign(model=name), foreign(model=name), foreign()
    second.add_many(chat(10))
    before = line(second, "margin")
    converse(first, "english", 8, lambda p: sum(4 + by_bytes(m.text) for m in p.messages), random.Random(3))
    assert line(second, "margin") < before
    assert "learnt from 8 usage reports" in second.build().explain()
    assert sum(line.tokens for line in second.build().ledger()) == BUDGET
    assert line(third, "correction") is None


def test_text_that_the_host_adds_is_not_blamed_on_the_tokenizer():
    subject, chance = foreign(), random.Random(4)
    for _ in range(25):
        subject.add_many([user(text("english", chance)), assistant(text("english", chance))])
        prompt = subject.build()
        true = sum(4 + by_bytes(message.text) for message in prompt.messages)
        subject.report_usage(prompt, true + 900, whole=False)
    assert abs(prompt.tokens - true) / true < 0.08


@pytest.mark.parametrize("billed", [0, 3, 10**7])
def test_an_absurd_report_is_ignored(billed):
    subject = foreign()
    subject.add_many(chat(10))
    subject.report_usage(subject.build(), billed)
    assert line(subject, "correction") is None


def test_an_exact_count_is_never_corrected():
    subject = window()
    subject.add_many(chat(5))
    before = subject.build().tokens
    subject.report_usage(subject.build(), before * 2)
    assert subject.build().tokens == before


def test_the_budget_can_be_a_share_of_the_window():
    assert window(0.25).budget == 32_000
    with pytest.raises(ValueError, match="unknown"):
        ContextWindow(max_tokens=0.5)
