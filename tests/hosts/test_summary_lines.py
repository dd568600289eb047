from shared_core.hosts.summary_lines import shortened
from shared_core.summarizers.layout import HEADINGS

SECTIONS = {
    "## Done": ["- Booked the hall.", "- Paid the deposit."],
    "Still to do:": ["- Order the cake."],
    HEADINGS["sentence"]: ['- user: "Use the red paint."', '- user: "Leave the porch alone."'],
    HEADINGS["request"]: ['- user: "Not red after all: use blue."'],
    HEADINGS["plan"]: ["- [done] Sand", "- [open] Paint"],
    HEADINGS["call"]: ["- order(paint=red) -> ok", "- cancel(paint=red) -> ok"],
    HEADINGS["read"]: ["- colours.txt, prices.txt"],
}
LINES = [line for heading, own in SECTIONS.items() for line in (heading, *own)]
TALLY = "(3 more calls not shown; the history has them all)"


def every_cut():
    for most in range(len("\n".join([*LINES, TALLY]))):
        if text := shortened([*LINES, TALLY], lambda text, most=most: len(text) <= most):
            assert len(text) <= most
            yield text.split("\n")[:-1]


def test_each_line_stays_under_its_own_heading_and_no_heading_is_left_empty():
    cuts = list(every_cut())
    assert len(set(map(tuple, cuts))) > 8
    for kept in cuts:
        own = {heading: [line for line in lines if line in kept] for heading, lines in SECTIONS.items()}
        assert kept == [line for heading, lines in own.items() if lines for line in (heading, *lines)]


def test_no_line_outlasts_the_one_that_withdraws_it_and_the_plan_stays_whole():
    for text in map("\n".join, every_cut()):
        assert "red paint" not in text or "use blue" in text
        assert "order(" not in text or "cancel(" in text
        assert ("Sand" in text) == ("Paint" in text)
        assert "colours.txt" not in text or "Booked" in text


def test_nothing_is_left_where_no_line_fits():
    assert shortened(LINES, lambda _: False) is None
