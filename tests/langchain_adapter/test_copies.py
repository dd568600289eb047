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
def test_an_edit_to_a_copy_reaches_no_later_prompt(prompt, edit):
    copies = Copies()
    edit(copies.of((A, B))[1])
    later = copies.of(prompt)
    assert [message.content for message in later] == [message.content for message in prompt]
    assert "edited" not in repr(later)


def test_a_dict_kept_from_a_dropped_copy_belongs_to_no_later_one():
    copies = Copies()
    kept = copies.of((A, B))[1].additional_kwargs
    later = copies.of((A, B))
    kept["note"] = "edited"
    assert later[1].additional_kwargs == {}
