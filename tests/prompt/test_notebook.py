from html.parser import HTMLParser

from tests.chats import Recorder, assistant, calls, chat, result, user, window, words

MARKUP = "<script>alert(1)</script><img src=x onerror=alert(1)> &amp;"


class Drawing(HTMLParser):
    def __init__(self, drawable):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(drawable._repr_html_().encode().decode())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data.replace("\xa0", " ")


def test_a_prompt_draws_its_budget_its_messages_and_their_reasons():
    live = window(400)
    live.add_many([*chat(30), user("What was note 3 about?")])
    prompt = live.build()
    text = Drawing(prompt).text
    assert f"{prompt.tokens} of 400 tokens" in text
    assert f"free {400 - prompt.tokens}" in text
    assert all(message.text[:100] in text for message in prompt.messages)
    assert all(line.reason in text for line in prompt.ledger() if line.seqs)


def test_users_text_stays_text():
    live = window(session_id=MARKUP)
    live.add_many([user(MARKUP + "\ud800"), calls("a", x=MARKUP), result("a", words(50) + MARKUP)])
    for drawing, times in ((Drawing(live), 4), (Drawing(live.build()), 3)):
        assert not drawing.tags & {"script", "img", "style"}
        assert drawing.text.count(MARKUP) == times


def test_drawing_a_window_that_is_over_its_budget_changes_nothing():
    model = Recorder()
    live = window(400, policy="summary", summarizer=model)
    live.add_many(chat(500))
    head = live.head()
    text = Drawing(live).text
    assert "the next prompt will be made to fit" in text
    assert "Reply 499" in text
    assert len(live._repr_html_()) < 40_000
    assert (live.head(), live.compactions(), model.prompts) == (head, [], [])


def test_an_empty_window_draws():
    assert "0 messages" in Drawing(window()).text


def test_merged_messages_are_drawn_as_sent():
    live = window(alternate=True)
    live.add_many([user("One."), user("Two."), assistant("Three."), user("Four.")])
    assert "One.\n\nTwo." in Drawing(live.build()).text
