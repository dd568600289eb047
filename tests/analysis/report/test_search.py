"""The report's search for a phrase."""

import pytest

from tests.analysis.report.browser import find, find_all, in_view, press, sent, texts, turn_shown
from tests.chats import assistant, calls, chat, result, talk, text_of, user, window, words

pytestmark = pytest.mark.slow


def search(browser, phrase):
    from selenium.webdriver import Keys

    find(browser, "#phrase").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, phrase)


def turns_found(browser, line):
    spans = [text.split("–") for text in texts(browser, f"#found p:nth-child({line}) button")]
    return [turn for span in spans for turn in range(int(span[0]), int(span[-1]) + 1)]


def test_it_lists_the_turns_at_which_each_policy_sent_the_phrase(browser, show):
    messages = [*chat(2), user("My locker code is 7731."), assistant(), *chat(40, start=2)]
    messages += [user("What is my locker code?"), assistant()]
    show([messages], "--policy", "buffer", "--policy", "hybrid")
    press(browser, "/", "CODE  is 7731")
    assert turns_found(browser, 1) == list(range(3, 45))
    for line, policy in [(2, "buffer"), (3, "hybrid")]:
        prompts = talk(window(600, policy=policy), messages)
        turns = [n for n, prompt in enumerate(prompts, 1) if "code is 7731" in text_of(prompt)]
        assert turns_found(browser, line) == turns
        assert texts(browser, "#found .quiet")[line - 1] == f"{len(turns)} of 44 turns"
        assert (44 in turns) == (policy == "hybrid")


def test_a_click_on_a_turn_shows_the_phrase_however_deep_it_lies(browser, show):
    lines = "\n".join(words(3, n) for n in range(60))
    show([[*chat(40), user(f"{lines}\nthe red\nkey"), assistant(), *chat(40)]], budget=9000)
    search(browser, "red key")
    assert texts(browser, ".sent mark") == ["red\nkey"]
    find(browser, "#found p:nth-child(2) button").click()
    assert (find(browser, "#policy").get_property("value"), turn_shown(browser)) == ("buffer", 41)
    assert in_view(browser, ".sent mark")


def test_a_phrase_that_was_cut_is_not_in_the_prompt_but_is_shown_in_the_log(browser, show):
    long = f"{words(900)} needle {words(900, 1)}"
    show([[user(), calls("call_9"), result("call_9", long)]], "--policy", "buffer")
    search(browser, "needle")
    assert texts(browser, "#found .quiet") == ["1 of 2 turns", "0 of 2 turns"]
    assert texts(browser, "summary") == ["As stored in the log · the phrase is in 1 message here"]
    find(browser, "summary").click()
    browser.execute_async_script("setTimeout(arguments[0])")
    assert texts(browser, "mark") == ["needle"]
    search(browser, "call_9")
    assert turns_found(browser, 2) == [2]


def test_the_phrase_and_what_it_finds_stay_text(browser, show):
    markup = '<img class="injected" src="data:," onerror="window.injected = 1">'
    phrases = [markup, "a.*b", "(x|[y", "c:\\d+$&", "^{2}?/-", "ÉTÉ 東京"]
    text = f"{' '.join(phrases)} a to b, don’t"
    show([[user(text)]])
    for phrase, found in [*zip(phrases, phrases, strict=True), ("été", "ÉTÉ"), ("don't", "don’t")]:
        search(browser, phrase)
        assert texts(browser, "mark") == [found]
        assert sent(browser) == [text]
    search(browser, "  ")
    assert find_all(browser, "mark, #found p") == []


def test_keys_that_are_typed_in_the_search_change_nothing_else(browser, show):
    from selenium.webdriver import Keys

    show([chat(3)])
    search(browser, f"pp{Keys.LEFT}/")
    assert find(browser, "#phrase").get_property("value") == "p/p"
    assert (find(browser, "#policy").get_property("value"), turn_shown(browser)) == ("hybrid", 3)
