import pytest

from langchain_ctxwin.convert import Copies
from shared_core.messages import Message

A, B, C = Message("user", "a"), Message("assistant", "b"), Message("user", "c")
NEXT_PROMPTS = [(A, B), (A, B, C), (B, C), (C, B, A), (B,), (B, B)]
EDITS = [
    lambda message: setattr(message, "content", "edited"),
    lambda message: setattr(message, "note", "edited"),
    lambda message: message.additional_kwargs.update(note="edited"),
    lambda message: message.tool_calls.append({"name": "edited"}),
]


@pytest.mark.parametrize("prompt", NEXT_PROMPTS)
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_to_a_dropped_copy_reaches_no_later_prompt(prompt, edit):
    copies = Copies()
    edit(copies.of((A, B))[1])
    later = copies.of(prompt)
    assert [message.content for message in later] == [message.content for message in prompt]
    assert "edited" not in repr(later)


@pytest.mark.parametrize("prompt", NEXT_PROMPTS)
def test_a_copy_that_is_still_held_is_not_handed_out_again(prompt):
    copies = Copies()
    held = copies.of((A, B))[1]
    later = copies.of(prompt)
    assert len({id(message) for message in (held, *later)}) == len(prompt) + 1
