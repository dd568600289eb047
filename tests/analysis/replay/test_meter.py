from shared_core.analysis.replay import Run, Totals
from shared_core.analysis.replay.meter import Meter
from shared_core.analysis.replay.reach import reach
from shared_core.analysis.replay.runs import Call
from shared_core.messages import Message, evolve, marked


class Letters:
    """A token a letter, 3 a request and 100 a tool."""

    def message(self, message):
        return len(message.text)

    def request(self, tools=(), *, system=False):
        return 3 + 100 * len(tools)


def said(*texts):
    return [Message("user", text) for text in texts]


def test_only_the_unchanged_head_of_a_prompt_counts_as_shared():
    meter = Meter(Letters())
    prompts = [said("aa", "bbb"), said("aa", "bbb", "c"), said("aa", "dddd", "c"), said("c")]
    for position, prompt in enumerate(prompts):
        meter.record(position, prompt)
    assert [(call.tokens, call.shared_tokens) for call in meter.calls] == [(8, 0), (9, 5), (10, 2), (4, 0)]
    assert list(map(list, Run("buffer", 10, tuple(meter.calls), "none").prompts())) == prompts


def test_tool_schemas_are_sent_each_time_and_shared_from_the_second():
    meter = Meter(Letters(), tools=[{}])
    meter.extend(1, said("aa"))
    meter.extend(2, said("bbb"))
    assert [(call.tokens, call.shared_tokens) for call in meter.calls] == [(105, 0), (108, 102)]


def test_a_prefix_costs_a_tenth_once_it_is_long_enough_to_be_cached():
    assert Call(1, 1, (), tokens=2500, shared_tokens=2000).billed == 700
    assert Call(1, 1, (), tokens=2500, shared_tokens=1023).billed == 2500


def test_totals_span_conversations():
    first = Run("buffer", 100, (Call(1, 0, (), 40, 0), Call(3, 0, (), 100, 0)), "whole")
    second = Run("buffer", 100, (Call(1, 0, (), 160, 0),), "none")
    assert Totals.of([first, second]) == Totals(
        last_tokens=130,
        mean_tokens=100,
        max_tokens=160,
        total_tokens=300,
        billed_tokens=300,
        over_budget=1,
        compactions=0,
        first_message={"whole": 1, "part": 0, "none": 1},
    )


FIRST = Message("user", "Hi. My locker is number 4417.\nPlease book the sauna.", seq=1)


def quoting(text, origin="recalled"):
    return [marked(Message("user", text), origin)]


def test_a_message_that_is_sent_or_quoted_in_full_has_reached_the_prompt():
    assert reach(FIRST, [FIRST]) == "whole"
    assert reach(FIRST, quoting("[1] user: Hi. My locker is number 4417. Please book the sauna.")) == "whole"


def test_a_cut_message_or_one_quoted_sentence_is_a_part():
    assert reach(FIRST, [marked(FIRST, "shortened", content="Hi. My [cut]")]) == "part"
    assert reach(FIRST, quoting("- user: My locker is number 4417.", "summary")) == "part"


def test_a_greeting_or_a_later_repeat_is_not_the_message():
    assert reach(FIRST, quoting("Hi.")) == "none"
    assert reach(FIRST, [evolve(FIRST, seq=9)]) == "none"
