"""Moving through the report: Back, the keys and the jumps."""

import pytest

from tests.analysis.report.browser import find, find_all, in_view, press, sent, texts, turn_shown
from tests.chats import assistant, calls, chat, result, talk, user, window, words

pytestmark = pytest.mark.slow

CHAT = chat(20)


def choice(browser):
    """The policy and the turn, once it is known that the controls and the drawing agree on them."""
    policy, turn = find(browser, "#policy").get_property("value"), turn_shown(browser)
    assert texts(browser, ".card[aria-pressed=true] .tag") == [policy]
    assert find(browser, "#turn").get_property("value") == str(turn)
    layout = browser.execute_script("return document.getElementById('tokens').layout")
    assert layout["shapes"][0]["x0"] == turn
    assert find(browser, "#zoom").is_selected() == (layout["yaxis"]["range"][1] < 700)
    assert sent(browser) == [m.text for m in talk(window(600, policy=policy), CHAT)[turn - 1].messages]
    return policy, turn


def wait_for_address(browser, part):
    from selenium.webdriver.support.wait import WebDriverWait

    WebDriverWait(browser, 30, 0.05).until(lambda _: part in browser.current_url)


def test_back_undoes_a_choice_and_a_series_of_steps_is_one_choice(browser, show):
    from selenium.webdriver import Keys

    show([CHAT])
    find(browser, "#policy option:nth-child(2)").click()
    find(browser, "#turn").send_keys(Keys.LEFT * 4)
    find(browser, "#zoom").click()
    browser.back()
    assert not find(browser, "#zoom").is_selected()
    assert choice(browser) == ("buffer", 16)
    browser.back()
    assert choice(browser) == ("buffer", 20)
    browser.back()
    assert choice(browser) == ("hybrid", 20)
    browser.forward()
    assert choice(browser) == ("buffer", 20)


def test_the_choice_outlives_a_visit_to_another_page_and_a_reload(browser, show):
    from selenium.webdriver import Keys

    show([chat(2), CHAT])
    for control in ("#conversation option:last-child", "#policy option:nth-child(3)", "#zoom"):
        find(browser, control).click()
    find(browser, "#phrase").send_keys("note 3 & #")
    find(browser, "#turn").send_keys(Keys.LEFT * 3)
    wait_for_address(browser, "turn=17")
    browser.get("about:blank")
    for come_back in (browser.back, browser.refresh):
        come_back()
        assert choice(browser) == ("summary", 17)
        assert find(browser, "#zoom").is_selected()
        assert find(browser, "#conversation").get_property("value") == "2"
        assert find(browser, "#phrase").get_property("value") == "note 3 & #"


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("policy=buffer&turn=7", ("buffer", 7)),
        ("conversation=9&policy=<b>&turn=x&phrase=%ff%", ("hybrid", 20)),
        ("turn=-3", ("hybrid", 1)),
    ],
)
def test_a_link_opens_its_choice_or_the_nearest(browser, show, address, expected):
    show([CHAT])
    browser.get(f"{browser.current_url}#{address}")
    assert choice(browser) == expected


def test_the_arrow_keys_step_through_turns_and_leave_the_focus_where_it_is(browser, show):
    from selenium.webdriver import Keys

    show([CHAT[:6]] * 2)
    for selector in (
        "#earlier",
        "#later",
        "#turn",
        "#policy",
        "#conversation",
        ".card",
        "#to-shortened button",
    ):
        control = find(browser, selector)
        control.send_keys(Keys.LEFT)
        assert turn_shown(browser) == 2
        press(browser, Keys.LEFT * 2, Keys.RIGHT * 3)
        assert texts(browser, "#where, .card[aria-pressed=true] .tag") == ["hybrid", "Turn 3 of 3"]
        assert browser.switch_to.active_element == control


def test_the_focus_stays_in_the_prompt_when_its_rows_are_replaced(browser, show):
    from selenium.webdriver import Keys

    show([CHAT])
    find(browser, "summary").send_keys(Keys.LEFT)
    press(browser, Keys.LEFT)
    assert turn_shown(browser) == 18
    assert browser.switch_to.active_element == find(browser, "#prompt")


def test_the_jumps_visit_each_compaction_in_a_ring(browser, show):
    messages = chat(40)
    show([messages], "--policy", "buffer", width=360)
    turns = [
        n for n, prompt in enumerate(talk(window(600, policy="buffer"), messages), 1) if prompt.compacted
    ]
    assert texts(browser, "#to-compaction span") == [f"{len(turns)} compactions"]
    previous, following = find_all(browser, "#to-compaction button")
    for button, turn in [*((following, n) for n in turns), (following, turns[0]), (previous, turns[-1])]:
        button.click()
        assert turn_shown(browser) == turn
        assert in_view(browser, "#compacted")


def test_the_jumps_bring_each_shortened_result_into_view(browser, show):
    def big(name):
        return [user(), calls(name), result(name, words(5000)), assistant()]

    show([[*chat(3), *big("a"), *chat(3), *big("b"), *chat(3)]], "--policy", "buffer", budget=2000, width=360)
    assert texts(browser, "#to-shortened span") == ["2 shortened"]
    for turn, name in [(5, "look_up (a)"), (10, "look_up (b)")]:
        find(browser, "#to-shortened button:nth-child(2)").click()
        assert turn_shown(browser) == turn
        assert name in texts(browser, ".newly-shortened .names")
        assert in_view(browser, ".newly-shortened")
    find(browser, ".card").send_keys(" ")
    find(browser, "#to-shortened button").click()
    assert (texts(browser, "#to-shortened span"), turn_shown(browser)) == (["0 shortened"], 10)
