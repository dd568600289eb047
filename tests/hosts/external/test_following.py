"""The user's history is the source of truth."""

import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage

from shared_core import MemoryStore, StoreError
from shared_core.errors import CtxwinWarning
from tests.hosts.external.support import Listed, Lossy, Summarizer, chat, over, texts

PIN = {"ctxwin": {"pinned": True, "metadata": {"tag": 1}}}


def test_a_long_history_is_fitted_and_left_as_it_was():
    theirs = Listed(chat(60))
    sent = over(theirs, policy="hybrid").messages
    assert sum(len(text.split()) for text in texts(sent)) <= 600
    assert sent[-1].content == chat(60)[-1].content
    assert (theirs.rows, theirs.reads) == (chat(60), 1)


def test_pins_and_metadata_work_but_stay_out_of_the_history():
    theirs = Listed(chat(1))
    history = over(theirs)
    history.add_messages([HumanMessage("No peanuts.", additional_kwargs=PIN), *chat(60)])
    assert "No peanuts." in texts(history.messages)
    assert theirs.rows == [*chat(1), HumanMessage("No peanuts."), *chat(60)]


def test_an_append_or_a_late_edit_by_another_keeps_the_summary_and_the_counts():
    theirs, summarizer, counted = Listed(chat(60)), Summarizer(), []
    window = over(theirs, summarizer=summarizer, counter=lambda t: counted.append(t) or t.split()).window
    window.build()
    calls = len(summarizer.prompts)
    counted.clear()
    theirs.rows[-1] = AIMessage("Edited.")
    theirs.rows.append(HumanMessage("Added."))
    assert texts(window.build().messages)[-2:] == ["Edited.", "Added."]
    assert len(summarizer.prompts) == calls > 0
    assert not any(text.startswith("garden") for text in counted)


def test_what_another_trims_away_leaves_the_prompt_and_the_search():
    theirs = Listed([HumanMessage("My locker code is ZX-4471."), AIMessage("Noted."), *chat(60)])
    window = over(theirs, policy="hybrid").window
    window.add({"role": "user", "content": "No peanuts.", "pinned": True})
    assert "ZX-4471" in str(window.build(query="locker code").to_openai())
    del theirs.rows[:2]
    assert window.search("locker") == []
    assert "ZX-4471" not in str(window.build(query="locker code").to_openai())
    assert window.history()[-1].pinned


def test_a_backend_that_drops_fields_and_makes_up_ids_is_not_taken_for_an_editor():
    history = over(Lossy(chat(1)))
    epoch = history.window.head().epoch
    for turn in range(30):
        history.add_messages(chat(1, f"topic{turn}", name="ann", response_metadata={"model": "m"}))
        assert history.messages
    assert history.window.head().epoch == epoch
    assert history.window.head().checkpoint > 0


def test_a_retry_is_stored_once_unless_the_history_has_lost_it():
    theirs, message = Listed(), HumanMessage("Hello.", id="m1")
    history = over(theirs)
    history.add_messages([message, message])
    history.add_messages([message])
    assert theirs.rows == [message]
    theirs.clear()
    history.add_messages([message])
    assert theirs.rows == [message]


def test_forget_replace_and_clear_reach_the_history_and_spare_the_other_rows():
    rows = [HumanMessage(text, id=f"lc_{n:036}") for n, text in enumerate("abc")]
    theirs = Listed(rows)
    window = over(theirs).window
    assert window.forget(2) == 1
    assert theirs.rows == [rows[0], rows[2]]
    window.replace([window.history()[0], {"role": "assistant", "content": "d"}])
    assert theirs.rows == [rows[0], AIMessage("d")]
    window.clear()
    assert theirs.rows == []


def test_a_rewrite_that_fails_puts_the_messages_back():
    class Picky(Listed):
        def add_messages(self, messages):
            if "bad" in texts(messages):
                raise ValueError("no")
            super().add_messages(messages)

    theirs = Picky(chat(2))
    with pytest.raises(StoreError, match="rewritten"):
        over(theirs).window.replace([{"role": "user", "content": "bad"}])
    assert theirs.rows == chat(2)


def test_a_failed_write_is_a_store_error_with_no_password_and_stores_nothing():
    secret = "hunter" + "2"

    class Down(Listed):
        def add_messages(self, messages):
            raise ConnectionError(f"refused {secret}")

    history = over(Down())
    with pytest.raises(StoreError, match="ConnectionError") as caught:
        history.add_messages(chat(1))
    assert secret not in "".join(traceback.format_exception(caught.value))
    assert caught.value.__context__ is None
    assert history.all_messages() == []


def test_a_sidecar_that_fails_after_the_write_only_warns():
    class Full(MemoryStore):
        def append(self, key, entries):
            raise StoreError("The disk is full.")

    theirs = Listed(session_id="s")
    with pytest.warns(CtxwinWarning, match="disk is full"):
        over(theirs, sidecar=Full()).add_messages(chat(1))
    assert theirs.rows == chat(1)


def test_a_row_that_is_no_message_is_named():
    with pytest.raises(StoreError, match="Message 3 of"):
        over(Listed([*chat(1), RemoveMessage("x")])).all_messages()


def test_threads_lose_and_double_nothing():
    theirs = Listed()
    window = over(theirs).window

    def turn(n):
        window.add({"role": "user", "content": str(n)})
        window.build()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(turn, range(40)))
    assert sorted(map(int, texts(theirs.rows))) == list(range(40))
    assert texts(window.history()) == texts(theirs.rows)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["ours", "theirs", "edit", "drop", "forget", "read"]), st.integers(0, 5))
    )
)
def test_after_any_changes_on_either_side_both_hold_the_same(changes):
    theirs, expected = Listed(), []
    window = over(theirs, sidecar=MemoryStore(), session_id="s").window
    for change, n in changes:
        if change == "ours":
            window.add({"role": "user", "content": str(n)})
            expected.append(str(n))
        elif change == "theirs":
            theirs.rows.append(HumanMessage(str(n), id=str(n)))
            expected.append(str(n))
        elif change == "read":
            assert texts(window.build().messages) == expected or len(expected) > 50
        elif n < len(expected) and change == "edit":
            theirs.rows[n], expected[n] = HumanMessage("edited"), "edited"
        elif n < len(expected):
            theirs.rows.pop(n) if change == "drop" else window.forget(window.history()[n])
            del expected[n]
    assert texts(theirs.rows) == texts(window.history()) == expected
