"""Holds the README's sample prompt to the product, and its table to docs/figures.md."""

import re
from datetime import datetime

from shared_core import count_tokens
from shared_core.analysis.replay.sample import bakery, converse
from tests.test_docs import ROOT

README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_sample_is_the_last_prompt_of_the_demos_chat():
    prompt = converse(bakery(), max_tokens=800, model="gpt-4o", clock=lambda: datetime(2026, 3, 2))[-1]
    system, summary, *recent, recalled, question = (f"[{m.role}] {m.text}" for m in prompt)
    made = " ".join([system, summary, f"({len(recent)} recent messages, whole)", recalled, question])
    (shown,) = re.findall(r"```text\n(.*?)```", README, re.DOTALL)
    assert shown.split() == made.split()
    assert f"{count_tokens(prompt, 'gpt-4o')} tokens" in README


def test_the_table_repeats_the_overview():
    figures = (ROOT / "docs" / "figures.md").read_text(encoding="utf-8")
    rows = re.compile(r"^\| (?:Chat|Agent): .*", re.MULTILINE)
    assert rows.findall(README) == rows.findall(figures) != []
