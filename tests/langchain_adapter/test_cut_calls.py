from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_openai_messages

from langchain_ctxwin import fit_messages
from shared_core import count_tokens


def test_cut_arguments_fit_as_langchain_spells_them():
    call = {"id": "a", "name": "save", "args": {"rows": [[n, n + 1] for n in range(3000)]}}
    log = [HumanMessage("Save."), AIMessage("", tool_calls=[call]), ToolMessage("ok", tool_call_id="a")]
    sent = convert_to_openai_messages(fit_messages(log, max_tokens=1000, model="gpt-4o", policy="buffer"))
    assert 300 < count_tokens(sent, model="gpt-4o") <= 1000


def test_a_call_whose_reasoning_was_cut_goes_without_its_item_id():
    reasoning = {
        "type": "reasoning",
        "id": "rs_1",
        "summary": [{"type": "summary_text", "text": "hm " * 3000}],
    }
    item = {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "save", "arguments": "{}"}
    step = AIMessage([reasoning, item], tool_calls=[{"id": "a", "name": "save", "args": {}}])
    log = [HumanMessage("Save."), step, ToolMessage("ok", tool_call_id="a")]
    (block,) = fit_messages(log, max_tokens=500, model="gpt-5", policy="buffer")[1].content
    assert (block["call_id"], "id" in block) == ("a", False)
