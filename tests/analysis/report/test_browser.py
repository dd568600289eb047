"""The report in real Chromium."""

import json
import re

import pytest

from shared_core.cli import main
from tests.analysis.report.browser import find, resize, sent, texts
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


def test_rows_name_their_speakers_tools_and_calls_as_text(browser, show):
    step = calls("a", MARKUP[1])
    step["tool_calls"][1]["function"] = {"name": MARKUP[3], "arguments": "{}"}
    # Some logs use an id again, for another tool.
    again = calls("a")
    again["tool_calls"][0]["function"] = {"name": "grep", "arguments": "{}"}
    show([[user(name=MARKUP[0]), {**step, "name": "Bo"}, result("a"), result(MARKUP[1]), again, result("a")]])
    odd = f"{MARKUP[3]} ({MARKUP[1]})"
    names = [MARKUP[0], f"Bo · look_up (a), {odd}", "look_up (a)", odd, "grep (a)", "grep (a)"]
    assert texts(browser, ".sent .names") == names
    find(browser, ".card").click()
    assert texts(browser, ".sent .names") == names


def test_each_card_has_the_cost_with_caching(browser, show, tmp_path, capsys):
    show([chat(30, size=60)], "--policy", "buffer", budget=2000)
    capsys.readouterr()
    main(["replay", str(tmp_path / "chat.jsonl"), "--max-tokens", "2000", "--model", "gpt-4o", "--json"])
    totals = json.loads(capsys.readouterr().out)["policies"]
    whole, cut = (totals[policy]["billed_tokens"] for policy in ("keep-all", "buffer"))
    assert whole < totals["keep-all"]["total_tokens"]
    first, second = texts(browser, ".card")
    assert f"With caching: {whole:,}" in first
    change = f"{100 * abs(cut - whole) // whole}% {'more' if cut > whole else 'less'}"
    assert f"With caching: {cut:,} · {change}" in second


@pytest.mark.parametrize(("policy", "expected"), [("hybrid", {"cut", "recalled"}), ("task", {"added"})])
def test_a_compactions_note_adds_up_to_the_size_of_the_prompt(browser, show, policy, expected):
    messages = chat(30)
    for n in range(0, 30, 2):
        messages[2 * n] = user(f"What did note {n // 4} say about the {words(3, n // 2)}?")
    show([[*messages, user(), calls("a"), result("a", words(900)), assistant(), user()]], "--policy", policy)
    patterns = {"cut": r"(\d+) more were cut", "recalled": r"(\d+) were recalled", "added": r"added (\d+)"}
    seen = set()
    for _ in range(int(texts(browser, "#to-compaction span")[0].split()[0])):
        find(browser, "#to-compaction button").click()
        note = find(browser, "#compacted").text.replace(",", "")
        steps = {what: int(n) for what, pattern in patterns.items() for n in re.findall(pattern, note)}
        after = int(re.search(r"to (\d+) tokens", note)[1])
        size = after - steps.get("cut", 0) + steps.get("recalled", 0) + steps.get("added", 0)
        assert find(browser, "#spent").text == f"{size} of 600 tokens"
        assert note.endswith((f"to {size} tokens.", f"the prompt has {size}."))
        if "recalled" in steps:
            assert f"recalled {steps['recalled']}" in texts(browser, "#budget-key .tag")
        seen |= set(steps)
    assert expected <= seen


CLIPPED = """
const page = document.documentElement;
const outside = (box, frame) => box.left < frame.left - 1 || box.right > frame.right + 1
    || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT), clipped = [];
while (walker.nextNode()) {
  const range = new Range(), parent = walker.currentNode.parentElement;
  range.selectNode(walker.currentNode);
  const box = range.getBoundingClientRect();
  if (!box.width || parent.closest(".text")) continue;
  const frame = parent.closest("svg, button, .row, section, main").getBoundingClientRect();
  if (outside(box, frame)) clipped.push(parent.textContent);
}
return page.scrollWidth > page.clientWidth ? [...clipped, "the page"] : clipped;
"""


def test_no_label_is_clipped_at_any_width(browser, show):
    long_id = "call_" + "x" * 80
    messages = [*chat(60, size=300), user(name="n" * 64), calls(long_id), result(long_id, words(3000))]
    policies = [f"--policy={name}" for name in ("buffer", "summary", "tiered", "task", "hybrid")]
    show([messages, chat(1)], *policies, budget=2000, name="f" * 90 + ".jsonl")
    assert len(texts(browser, ".cost")[0]) >= len("1,000,000")
    find(browser, "#phrase").send_keys("note 1")
    for width in (320, 360, 600, 780, 1280):
        resize(browser, width, 900)
        browser.refresh()
        assert browser.execute_script(CLIPPED) == [], width


def test_a_long_prompt_unfolds_and_fits_a_phone(browser, show):
    messages = [*chat(50), user("x" * 300)]
    show([messages], "--policy", "buffer", width=360, budget=9000)
    assert "about as many tokens" in find(browser, "h1").text
    assert len(sent(browser)) < len(messages)
    find(browser, ".more").click()
    assert sent(browser) == [message["content"] for message in messages]
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
