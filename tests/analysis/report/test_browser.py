"""The report in real Chromium."""

import json
import os

import pytest

from tests.analysis.report import browser as chromium
from tests.chats import assistant, calls, chat, result, system, user, window, words

pytestmark = pytest.mark.slow

MARKUP = [
    "</script><script>window.injected = 1</script>",
    '<img class="injected" src="data:," onerror="window.injected = 1">',
    "<!-- <script> $title ${script} &amp; \u2028 \u2029 </SCRIPT >",
    "</style></title></option></select><b class='injected'>bold</b>",
]
MESSAGES = [
    system(MARKUP[0]),
    *(
        make(f"{MARKUP[(n + shift) % 4]} Note {n}\nis about the {words(6, 2 * n + shift)}.")
        for n in range(20)
        for shift, make in enumerate([user, assistant])
    ),
]


@pytest.fixture(scope="module")
def browser():
    if reason := chromium.missing():
        if os.environ.get("CTXWIN_REQUIRE_SERVERS") == "1":
            pytest.fail(reason, pytrace=False)
        pytest.skip(reason)
    with chromium.start() as started:
        yield started


@pytest.fixture
def show(browser, report, tmp_path):
    """Opens a report. Whatever the test does there may cause no console message, request or injection."""
    address = (tmp_path / "report.html").as_uri()

    def run(conversations, *options, width=1280, **keywords):
        assert report(conversations, *options, **{"budget": 600, **keywords}) == 0
        chromium.resize(browser, width, 900)
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(address)

    yield run
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert {url for url in asked if not url.startswith("data:")} == {address}
    assert browser.execute_script("return window.injected ?? document.querySelector('.injected')") is None


def find(browser, selector):
    return browser.find_element("css selector", selector)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.textContent)"
    return browser.execute_script(script, selector)


def sent(browser):
    return texts(browser, ".sent > div > .text")


def prompt_at(turn, policy):
    live = window(600, policy=policy)
    for message in MESSAGES[: 2 * turn]:
        live.add(message)
        if message["role"] == "user":
            prompt = live.build()
    return prompt


def test_markup_in_messages_and_in_the_files_name_stays_text(browser, show):
    name = "<b class=injected>&amp;$title.jsonl"
    show([MESSAGES, [user(MARKUP[3]), assistant("a\0b\ud800")] * 2], name=name)
    assert texts(browser, "#file") == [name]
    assert browser.title.startswith(name)
    assert sent(browser) == [message.text for message in prompt_at(20, "hybrid").messages]
    find(browser, ".card").click()
    assert sent(browser) == [message["content"] for message in MESSAGES[:-1]]
    find(browser, "#conversation option:last-child").click()
    assert sent(browser) == [MARKUP[3], r"a\x00b\ud800", MARKUP[3]]


def test_the_keys_the_buttons_and_the_slider_choose_the_prompt(browser, show):
    from selenium.webdriver import Keys

    show([MESSAGES])
    find(browser, "body").send_keys(Keys.LEFT * 3, "pp")
    find(browser, "#earlier").click()
    assert texts(browser, "#where") == ["Turn 16 of 20"]
    assert sent(browser) == [message.text for message in prompt_at(16, "buffer").messages]
    find(browser, "#turn").send_keys(Keys.HOME, Keys.RIGHT)
    assert sent(browser) == [message["content"] for message in MESSAGES[:4]]


def test_a_click_on_a_compactions_mark_shows_that_turn_with_its_reasons(browser, show):
    from selenium.webdriver import ActionChains

    show([MESSAGES], "--policy", "summary")
    turns = [turn for turn in range(1, 21) if prompt_at(turn, "summary").compacted]
    marks = browser.find_elements("css selector", "#tokens .scatterlayer .point")
    assert len(marks) == len(turns) > 1
    ActionChains(browser).move_to_element(marks[0]).pause(0.2).click().perform()
    prompt = prompt_at(turns[0], "summary")
    assert texts(browser, "#where") == [f"Turn {turns[0]} of 20"]
    assert find(browser, "#compacted").is_displayed()
    assert sent(browser) == [message.text for message in prompt.messages]
    lines = [line for line in prompt.ledger() if line.fate not in ("request", "free")]
    assert texts(browser, ".row .tag") == [line.fate for line in lines]
    assert texts(browser, ".row .reason") == [line.reason for line in lines]


def test_messages_that_are_not_sent_whole_can_be_read(browser, show):
    long = words(900)
    show([[*chat(20), user(), calls("a"), result("a", long)]], "--policy", "buffer")
    assert {"left out", "shortened"} <= set(texts(browser, ".row .tag"))
    for summary in browser.find_elements("css selector", "summary"):
        summary.click()
    browser.execute_async_script("setTimeout(arguments[0])")
    assert {chat(1)[0]["content"], long} <= set(texts(browser, ".original .text"))
    assert "lacks the first message" in find(browser, "h1").text


def test_a_long_prompt_unfolds_and_fits_a_phone(browser, show):
    messages = [*chat(50), user("x" * 300)]
    show([messages], "--policy", "buffer", width=360, budget=9000)
    assert "about as many tokens" in find(browser, "h1").text
    assert len(sent(browser)) < len(messages)
    find(browser, ".more").click()
    assert sent(browser) == [message["content"] for message in messages]
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
