import pytest

from shared_core import InvalidOptionError, SummaryItem, count_tokens
from shared_core.counters.tools import unannotated
from tests.chats import MODEL, calls, chat, result, text_of, user, window, words

PARAMETERS = {"type": "object", "properties": {"shelf": {"type": "integer"}}}


def schema(name, **hints):
    return {"type": "function", "function": {"name": name, "parameters": PARAMETERS}, "annotations": hints}


def effects_seen(tools, **options):
    seen = []

    class Spy:
        def summarize(self, request):
            seen.append(dict(request.effects))
            return [SummaryItem("Notes.", "prose", 1, 1)]

    subject = window(summarizer=Spy(), **options)
    subject.add_many(chat(60))
    subject.build(tools=tools)
    return seen[-1]


def test_annotations_reach_the_summarizer_in_each_form_of_schema():
    tools = [
        schema("a", readOnlyHint=True, destructiveHint=True),
        {"name": "b", "inputSchema": PARAMETERS, "annotations": {"destructiveHint": True}},
        {"type": "function", "function": {"name": "c", "annotations": {"readOnlyHint": False}}},
        schema("d", readOnlyHint=None, title="D"),
        {"name": "e", "annotations": "read"},
    ]
    assert effects_seen(tools) == {"a": "read", "b": "change", "c": "change"}


def test_the_option_wins_over_an_annotation():
    tools = [schema("a", readOnlyHint=True), schema("b", readOnlyHint=True)]
    assert effects_seen(tools, tool_effects={"a": "change"}) == {"a": "change", "b": "read"}


@pytest.mark.parametrize("auto_compact", [True, False])
def test_a_change_is_quoted_where_a_read_is_only_named(auto_compact):
    def sent(tools=(), **options):
        subject = window(policy="summary", auto_compact=auto_compact, **options)
        subject.add_many([user("Audit."), calls("a", path="a.txt"), result("a", "Locked for audit.")])
        for n in range(8):
            subject.add_many([calls(f"c{n}", path="b.txt"), result(f"c{n}", words(200, n))])
        return text_of(subject.build(tools=tools))

    assert "Locked for audit." not in sent()
    assert "Locked for audit." in sent(tool_effects={"look_up": "change"})
    assert "Locked for audit." in sent([schema("look_up", destructiveHint=True)])


def test_annotations_are_not_counted_and_an_mcp_schema_is():
    plain = {"type": "function", "function": {"name": "a", "parameters": PARAMETERS}}
    mcp = {"name": "a", "inputSchema": PARAMETERS, "annotations": {"title": words(50)}}
    assert len({count_tokens([user()], MODEL, [t]) for t in (plain, mcp, schema("a", title=words(50)))}) == 1
    assert unannotated(schema("a", readOnlyHint=True)) == plain


@pytest.mark.parametrize(
    ("option", "cause"),
    [(["a"], "dict by tool name, not list"), ({"a": "write"}, "not 'write'"), ({len: "read"}, "names")],
)
def test_a_bad_option_is_refused_with_its_cause(option, cause):
    with pytest.raises(InvalidOptionError, match=cause):
        window(tool_effects=option)
