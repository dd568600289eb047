from hypothesis import given, settings
from hypothesis import strategies as st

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
