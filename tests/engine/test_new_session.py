import asyncio
import io

import pytest

from shared_core import InvalidOptionError, NotesFolder, Sessions
from tests import chats
from tests.chats import (
    Recorder,
    assert_sendable,
    assistant,
    calls,
    chat,
    origins,
    result,
    system,
    talk,
    text_of,
    user,
    window,
)
from tests.stores.fixtures import store  # noqa: F401

EARLY = user("Remember that the gate code is ZX-4471.")
LATE = user("Remember that the backups go to /srv/vault/nightly.")


def worked(**options):
    """A session in which EARLY, message 1, has been compacted, and LATE, the last but one, has not."""
    old = window(1500, **{"session_id": "old", "user_id": "ada", **options})
    talk(old, [EARLY, assistant(), *chat(40), LATE, assistant()])
    assert old.compactions()
    return old


def seen(subject):
    return text_of(subject.build([user("Hello again.")], query=""))


def stored(subject, session_id):
    file = io.StringIO()
    Sessions(subject.store).export(file, session_id=session_id)
    return file.getvalue()


@pytest.mark.parametrize("policy", ["summary", "hybrid", "tiered", "task"])
def test_the_summary_comes_along_with_the_recent_turns_and_is_no_history(policy):
    new = worked(policy=policy).new_session()
    prompt = new.build([user("Hello again.")])
    assert origins(prompt) == ["summary", None]
    assert "ZX-4471" in text_of(prompt) and "/srv/vault/nightly" in text_of(prompt)
    assert (new.history(), new.user_id, new.policy.name) == ([], "ada", policy)
    assert_sendable(prompt, 1500)


@pytest.mark.parametrize("turns", [2, 40])
def test_the_old_session_stays_as_it_was(turns):
    old = window()
    talk(old, chat(turns))
    before = old.history(), old.build().messages
    assert old.new_session().session_id != old.new_session().session_id
    assert (old.history(), old.build().messages) == before


def test_the_summary_outlasts_a_restart_and_later_compactions(tmp_path):
    with worked(store=tmp_path / "chat.db") as old:
        old.new_session("new")
    with window(1500, store=tmp_path / "chat.db", session_id="new", user_id="ada") as new:
        assert "ZX-4471" in seen(new)
        talk(new, chat(40, start=100))
        assert new.compactions()[-1].cause == "tokens"
        assert "ZX-4471" in seen(new)


@pytest.mark.parametrize("policy", ["buffer", "hybrid"])
def test_the_system_prompt_and_pins_come_along_and_a_pinned_result_brings_its_call(policy):
    old = window(policy=policy)
    old.add_many([system("Answer in Dutch."), user("Look it up."), calls("a"), result("a", "seat 14C")])
    old.pin(4)
    talk(old, [assistant(), *chat(30)])
    new = old.new_session()
    assert [(m.role, m.pinned) for m in new.history()] == [
        ("system", False),
        ("assistant", False),
        ("tool", True),
    ]
    prompt = new.build([user()])
    assert prompt.messages[0].text == "Answer in Dutch." and "seat 14C" in text_of(prompt)
    assert_sendable(prompt, 1000)


@pytest.mark.parametrize("name", ["old", "other", "", 7])
def test_a_taken_or_impossible_id_is_refused_and_nothing_changes(name):
    old = window(session_id="old")
    old.add_many(chat(1))
    old.for_session("other").add(user("Mine."))
    with pytest.raises(InvalidOptionError, match="session"):
        old.new_session(name)
    assert [m.text for m in old.for_session("other").history()] == ["Mine."]
    assert old.compactions() == []


def test_an_empty_session_gives_an_empty_one_and_there_is_an_async_twin():
    new = asyncio.run(window().anew_session("new"))
    assert (new.session_id, seen(new)) == ("new", "Hello again.")


@pytest.mark.parametrize("turns", [0, 40])
def test_forgetting_reaches_every_later_session_and_leaves_the_rest(store, turns):  # noqa: F811
    old = worked(store=store)
    new = old.new_session("new")
    talk(new, chat(turns, start=100))
    third = new.new_session("third")
    assert "ZX-4471" in seen(new) and "ZX-4471" in seen(third)
    for seq, text in [(1, "ZX-4471"), (83, "/srv/vault/nightly")]:
        assert all(text in seen(heir) for heir in (new, third))
        old.forget(seq)
        assert all(text not in seen(heir) + stored(heir, heir.session_id) for heir in (new, third))
    assert len(new.history()) == 2 * turns


def test_forgetting_a_pin_deletes_its_copy():
    old = window()
    old.add_many([EARLY, assistant(), LATE, assistant()])
    old.pin(1)
    old.pin(3)
    new = old.new_session()
    old.forget(3)
    assert [m.text for m in new.history()] == [EARLY["content"]]


@pytest.mark.parametrize(
    "erase",
    [
        lambda old: old.clear(),
        lambda old: old.clear(compactions=True),
        lambda old: old.replace(chat(1)),
        lambda old: Sessions(old.store).forget("old", "ada"),
    ],
)
def test_erasing_the_old_session_takes_the_whole_carried_summary(erase):
    old = worked()
    new = old.new_session("new")
    new.add_many(chat(1, start=100))
    assert "ZX-4471" in seen(new)
    erase(old)
    assert "ZX-4471" not in seen(new) + stored(new, "new")
    assert len(new.history()) == 2


def test_what_the_old_session_says_afterwards_is_never_carried():
    old = worked()
    new = old.new_session()
    old.replace([*old.history()[:-2], user("Remember that the alarm code is QQ-9090."), assistant()])
    old.forget(2)
    assert "ZX-4471" in seen(new)
    assert "QQ-9090" not in seen(new) and "/srv/vault" not in seen(new)


def test_a_model_writes_the_carried_summary_and_forgetting_calls_none():
    model = Recorder("The gate code is ZX-4471.")
    old = worked(summarizer=model)
    new = old.new_session()
    assert "/srv/vault/nightly" in model.prompts[-1]
    talk(new, chat(40, start=100))
    asked = len(model.prompts)
    old.forget(1)
    assert "ZX-4471" not in seen(new)
    assert len(model.prompts) == asked


def test_the_new_session_keeps_the_summary_until_it_is_cleared():
    old = worked()
    new = old.new_session()
    new.forget(new.add(user("Oops.")))
    assert "ZX-4471" in seen(new)
    new.clear()
    assert seen(new) == "Hello again."
    old.forget(2)
    assert seen(new) == "Hello again."


def test_an_export_keeps_the_summary_and_the_way_to_it():
    old, file = worked(), io.StringIO()
    old.new_session("new")
    Sessions(old.store).export(file)
    copy = window(1500, session_id="old", user_id="ada")
    Sessions(copy.store).restore(io.StringIO(file.getvalue()))
    assert "ZX-4471" in seen(copy.for_session("new", "ada"))
    copy.forget(1)
    assert "ZX-4471" not in seen(copy.for_session("new", "ada"))


def test_tasks_stay_apart_in_the_new_session_and_forgetting_reaches_them():
    old = window(8000, policy="task")
    old.add_many([user("Deploy the API with nginx. The port is set to 8443."), assistant()])
    assert old.task().startswith("DEPLOY-")
    old.add_many([user("For my stock portfolio, the stop loss is set to 171.25."), assistant()])
    new = old.new_session()
    question = [user("Deploy it again with nginx.")]
    assert new.task() is None
    assert "8443" in text_of(new.build(question)) and "171.25" not in text_of(new.build(question))
    old.forget(1)
    assert "8443" not in text_of(new.build(question))


@pytest.mark.parametrize("policy", ["hybrid", "task"])
@pytest.mark.parametrize(
    ("erase", "rest_stays"),
    [
        (lambda old, _: old.forget(1), True),
        (lambda old, _: old.clear(), False),
        (lambda old, _: old.clear(compactions=True), False),
        (lambda old, _: old.replace(chat(1)), False),
        (lambda old, notes: Sessions(old.store, notes=notes).forget("old", "ada"), False),
        (lambda old, notes: Sessions(old.store, notes=notes).forget_user("ada"), False),
    ],
)
def test_forgotten_text_is_in_no_file_of_the_notes(tmp_path, policy, erase, rest_stays):
    old = worked(policy=policy, notes=tmp_path)
    for later in (old.new_session(), old.for_session("unrelated", "ada")):
        later.add_many(chat(10, start=100))
        assert later.compact()
    notes = NotesFolder(tmp_path, "ada")
    assert "ZX-4471" in notes.latest_summary()
    erase(old, tmp_path)
    assert not any(b"ZX-4471" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert ("/srv/vault" in notes.latest_summary()) == rest_stays


@pytest.mark.parametrize(
    "other", [{"policy": "hybrid"}, {"max_tokens": 9000}, {"rules": {"protected_terms": ["x"]}}]
)
def test_the_carried_summary_outlasts_a_change_of_options(other):
    old = chats.window(policy="summary")
    chats.talk(old, [chats.user("My name is Ysolde."), chats.assistant(), *chats.chat(40)])
    chats.talk(old.new_session("next"), chats.chat(30))
    reopened = chats.window(**{"policy": "summary", "store": old.store, "session_id": "next", **other})
    assert "Ysolde" in chats.text_of(reopened.build())
