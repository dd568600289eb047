import io
import json

import pytest

from shared_core import BufferPolicy, ContextWindow
from shared_core.cli.commands.chat import slash_commands as chat_commands
from shared_core.cli.commands.chat.endpoint import endpoint_of
from shared_core.cli.settings import CliSettings
from tests import mock_openai
from tests.mock_providers import MockProvider

STORE = ".ctxwin/chat.db"


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with MockProvider() as server:
        yield server


@pytest.fixture
def talk(ctxwin, mock, monkeypatch, request):
    def run(*lines, flags="", terminal=False):
        typed = io.StringIO("".join(f"{line}\n" for line in lines))
        typed.isatty = lambda: terminal
        monkeypatch.setattr("sys.stdin", typed)
        # What is learnt from usage is shared by a model's name.
        return ctxwin("chat", "--endpoint", mock.url, "--model", f"m{id(request)}", *flags.split())

    return run


def stored(session="default"):
    with ContextWindow(store=STORE, session_id=session) as window:
        return [message.text for message in window.history()]


@pytest.fixture
def long_session(ctxwin, chat):
    assert ctxwin("import", "chat.json", "--session", "default").code == 0


def test_a_pipe_gets_only_the_replies_and_each_turn_gets_a_gauge(talk, mock):
    mock.script = ["Hello, Ada.", "Grüße aus 上海."]
    result = talk("\ufeffI am Ada.\r", "", "Greet me.")
    assert (result.code, result.out) == (0, "Hello, Ada.\nGrüße aus 上海.\n")
    assert stored() == ["I am Ada.", "Hello, Ada.", "Greet me.", "Grüße aus 上海."]
    assert [request["stream"] for request in mock.requests] == [True, True]
    assert all(f"tokens | billed {tokens} | hybrid" in result.err for tokens in mock.billed)


def test_a_session_is_resumed_where_it_left_off(talk, mock):
    talk("The key is under the pot.")
    result = talk("Where is it?")
    assert "after 2 messages" in result.err
    assert "user: The key is under the pot." in result.err
    assert mock.sent[0]["content"] == "The key is under the pot."


def test_usage_corrects_the_estimate(talk):
    assert "learnt from 1 usage report" in " ".join(
        talk("Which train is first?", "Why?", "/explain").out.split()
    )


def test_a_server_that_refuses_to_report_usage_is_asked_once(talk, mock):
    mock.reply = lambda body: (422, "stream_options is not permitted") if "stream_options" in body else "Yes."
    assert talk("One?", "Two?").out == "Yes.\nYes.\n"
    assert len(mock.requests) == 3


def test_a_server_that_wants_strict_turns_gets_them_with_the_summary(talk, mock, long_session):
    mock.alternate = True
    assert talk("/compact", "One?", "Two?", flags="--max-tokens 900").code == 0
    assert len(mock.refusals) == 1
    assert mock.sent[0]["content"].startswith(mock.requests[0]["messages"][0]["content"])


def test_an_overflow_is_sent_again_smaller_before_anything_is_shown(talk, mock, long_session):
    mock.limit = 700
    result = talk("And now?")
    assert (result.code, result.out) == (0, "Noted, thank you.\n")
    assert result.err.index("Lower --max-tokens") < result.err.index("billed")
    assert stored()[60:] == ["And now?", "Noted, thank you."]


@pytest.mark.parametrize("failure", [500, 429, " "])
def test_a_pipe_stops_at_a_failure_and_gives_the_message_back(talk, mock, failure):
    mock.script = ["Fine.", failure]
    result = talk("One.", "Two.", "Three.")
    assert (result.code, len(mock.requests), stored()) == (1, 2, ["One.", "Fine."])
    assert "is not stored:\nTwo.\n" in result.err


def test_a_reply_that_breaks_off_is_not_stored(ctxwin, monkeypatch):
    half = 'data: {"choices": [{"delta": {"content": "Half"}}]}\n\n'
    monkeypatch.setattr(mock_openai, "_events", lambda *_: half)
    monkeypatch.setattr("sys.stdin", io.StringIO("Hi\n"))
    with mock_openai.MockOpenAI() as server:
        result = ctxwin("chat", "--endpoint", server.url, "--model", "small")
    assert (result.code, result.out, stored()) == (1, "Half\n", [])


def test_on_a_terminal_a_failed_message_can_be_sent_again(talk, mock):
    mock.script = [500]
    result = talk("Hello?", "/retry", "/retry", terminal=True)
    assert (result.code, stored()) == (0, ["Hello?", "Noted, thank you."])
    assert "answered 500" in result.err
    assert "No message is waiting" in result.err


def test_an_interrupted_pipe_keeps_what_came_and_exits_with_130(talk, monkeypatch):
    def interrupt(piece):
        if piece == "thank ":
            raise KeyboardInterrupt
        return piece

    monkeypatch.setattr(chat_commands, "harmless", interrupt)
    assert (talk("Hi", "Unread").code, stored()) == (130, ["Hi", "Noted, thank "])


def test_no_text_acts_as_markup_or_as_an_escape(talk, mock):
    text = "[bold]quay[/] :smile: \x1b[2J\x9b1m\u202e\x07"
    mock.reply = f"{text}\n\t👩\u200d💻"
    first, second = talk(text, "/search quay"), talk()
    for shown in (first.out, second.err):
        assert r"[bold]quay[/] :smile: \x1b[2J\x9b1m\u202e\x07" in shown
        assert not set(shown) & set("\x1b\x9b\u202e\x07")
    assert "\n\t👩\u200d💻" in first.out
    assert stored() == [text, mock.reply]


def test_slashes_and_several_lines_can_be_sent(talk):
    talk("//etc/hosts is empty", '"""', "/quit", "", "  b", '"""', "/quit", "Unread")
    assert stored()[::2] == ["/etc/hosts is empty", "/quit\n\n  b"]


@pytest.mark.parametrize("line", ["/etc/hosts", "/policy best", "/search", "/quit smoking"])
def test_a_wrong_command_is_never_sent(talk, mock, line):
    assert talk(line).code == 2
    assert talk(line, terminal=True).code == 0
    assert mock.requests == []


def test_commands_search_compact_and_explain_within_80_columns(talk, mock, long_session):
    result = talk("/search quay 87", "/compact", "/explain", "/help", flags="--max-tokens 900")
    assert "crate 29 left from quay 87" in result.out
    assert "Compacted" in result.err
    assert "summarised" in result.out
    lines = (result.out + result.err).splitlines()
    assert max(len(line) for line in lines if not line.startswith("ctxwin: warning")) <= 80
    assert (mock.requests, len(stored())) == ([], 60)


def test_a_switch_to_the_task_policy_shows_the_task_and_changes_the_prompt(talk, mock):
    result = talk("/policy", "/policy task", "Deploy the ledger to amber-7.", "Check my portfolio.")
    assert result.out.index("Policy  hybrid") < result.out.index("Policy  task")
    assert result.err.index("task DEPLOY-") < result.err.index("task STOCK-")
    assert "amber-7" not in json.dumps(mock.sent)


def test_the_guard_advises_once_and_a_new_session_carries_the_summary(talk, mock):
    lines = ["Remember that the backups go to /srv/vault.", "Two.", "Three.", "/new next", "Where?"]
    assert talk(*lines, flags="--rounds 2").err.count("/new starts") == 1
    assert "/srv/vault" in json.dumps(mock.sent)
    assert (len(stored()), stored("next")) == (6, ["Where?", "Noted, thank you."])


def test_a_named_model_writes_the_summary(talk, mock, long_session):
    talk("/compact", flags="--max-tokens 900 --summarizer-model writer")
    assert {request["model"] for request in mock.requests} == {"writer"}


def test_a_session_compacted_under_options_of_code_needs_a_policy(talk, long_session):
    with ContextWindow(store=STORE, policy=BufferPolicy(max_messages=6), max_tokens=500) as window:
        window.compact()
    assert (talk("Hi").code, talk("Hi", flags="--policy buffer").code) == (1, 0)


@pytest.mark.parametrize(("arguments", "cause"), [("", "--model"), ("--model small", "--endpoint")])
def test_with_no_model_or_address_nothing_is_created(ctxwin, mock, tmp_path, arguments, cause):
    result = ctxwin("chat", *arguments.split())
    assert (result.code, list(tmp_path.iterdir())) == (2, [])
    assert cause in result.err


def test_a_key_is_paired_only_with_its_own_address(mock, monkeypatch):
    def resolved(**flags):
        endpoint = endpoint_of(CliSettings(model="small", **flags))
        return endpoint.url, endpoint.key

    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    assert resolved() == ("https://api.openai.com/v1", "theirs")
    assert resolved(endpoint=mock.url) == (mock.url, None)
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("OPENAI_BASE_URL", mock.url)
    monkeypatch.setenv("CTXWIN_API_KEY", "ours")
    assert resolved() == (mock.url, None)
    assert resolved(endpoint=mock.url) == (mock.url, "ours")
