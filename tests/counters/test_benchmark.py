import json

import pytest

from benchmarks.data import Data
from benchmarks.errors import BenchmarkError
from benchmarks.suite import count
from tests.versions import APPROXIMATE_COUNTER, needs

HI = {"role": "user", "content": "hi"}


def table(folder, *rows):
    keys = ("api", "model", "request", "prompt_tokens")
    lines = (json.dumps(dict(zip(keys, row, strict=True))) for row in rows)
    (folder / "billed-tokens.jsonl").write_text("\n".join(lines))
    return "\n".join(count.run(Data(folder)))


@needs(APPROXIMATE_COUNTER)
def test_the_table_gives_each_providers_error_undercount_and_cover(tmp_path):
    text = table(
        tmp_path,
        ("chat", "gpt-4o", {"messages": [HI]}, 8),
        ("chat", "gpt-4o", {"messages": [HI]}, 10),
        ("responses", "gpt-5", {"input": "hi"}, 7),
        ("messages", "claude-haiku-4-5", {"messages": [HI], "thinking": {}}, 8),
        ("vertex", "gemini-2.5-pro", {"contents": [{"role": "user", "parts": [{"text": "hi"}]}]}, 1),
    )
    assert "| **OpenAI Chat** | 2 | 10.0% | 2 | 0% | 50% |" in text
    assert "| **OpenAI Responses** | 1 | 0.0% | 0 | 0% | 100% |" in text
    assert "| hidden costs | 1 | 12.5% | 1 | 15% | 100% |" in text
    assert "| **Gemini** | 1 | 100.0% | 0 | 25% | 100% |" in text


def test_a_row_of_another_shape_names_the_file(tmp_path):
    with pytest.raises(BenchmarkError, match=r"billed-tokens\.jsonl"):
        table(tmp_path, ("chat", "gpt-4o", {}, 8))
