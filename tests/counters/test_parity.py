from hypothesis import given, settings
from hypothesis import strategies as st

from shared_core import Message
from shared_core.counters import counter_for

PIECES = [
    " ",
    "  ",
    "\t",
    "\n",
    "\r\n",
    "\xa0",
    "\u3000",
    "\x1c",
    "\x85",
    "a",
    "Word",
    "'s",
    "42",
    "/",
    "{",
    "字",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_mix_of_blanks_counts_as_tiktoken_counts_it(T, text):
    assert counter_for("gpt-4o").text(text) == T(text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, "\nuser: ", ".", "\n7"]), max_size=20).map("".join))
def test_a_summary_counts_by_its_lines_as_it_does_whole(T, text):
    summary = Message("user", text, metadata={"ctxwin": "summary"})
    for model, encoding in (("gpt-4o", "o200k_base"), ("gpt-4", "cl100k_base")):
        assert counter_for(model).message(summary) == T(text, encoding) + 4
