import threading

import pytest

from shared_core import ContextWindow, CtxwinWarning, InvalidOptionError, is_overflow
from shared_core.cli.endpoint import Endpoint, EndpointError
from shared_core.cli.settings import CliSettings
from tests import mock_openai
from tests.mock_openai import MockOpenAI

HELLO = [{"role": "user", "content": "Hello"}]
TOO_LONG = "This model's maximum context length is 300 tokens. However, your messages resulted in 600 tokens."
KEY = "harbour-7741-lantern"


@pytest.fixture
def mock():
    with MockOpenAI("Grüße aus 上海, all well.") as server:
        yield server


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_a_reply_comes_whole_or_in_pieces(mock, ending):
    endpoint = Endpoint(mock.url + ending, "small")
    assert endpoint.ask("Hello") == "Grüße aus 上海, all well."
    assert list(endpoint.stream(HELLO)) == ["Grüße ", "aus ", "上海, ", "all ", "well."]
    assert [(r["model"], r["messages"]) for r in mock.requests] == [("small", HELLO)] * 2


def test_the_key_is_sent_and_never_shown(mock, monkeypatch):
    headers, answer = [], mock_openai._Handler._answer

    def recording(handler, body):
        headers.append(handler.headers["Authorization"])
        answer(handler, body)

    monkeypatch.setattr(mock_openai._Handler, "_answer", recording)
    monkeypatch.setenv("CTXWIN_API_KEY", KEY)
    mock.reply = (401, f"Incorrect API key provided: {KEY}.")
    endpoint = Endpoint.of(CliSettings(endpoint=mock.url), "small")
    with pytest.raises(EndpointError, match="answered 401: Incorrect API key provided") as caught:
        endpoint.ask("Hello")
    assert headers == [f"Bearer {KEY}"]
    assert KEY not in f"{caught.value} {endpoint!r}"


@pytest.mark.parametrize(("status", "overflow"), [(400, True), (429, False)])
def test_an_error_keeps_the_providers_wording(mock, status, overflow):
    mock.reply = (status, TOO_LONG)
    with pytest.raises(EndpointError) as caught:
        list(Endpoint(mock.url, "small").stream(HELLO))
    assert TOO_LONG in str(caught.value)
    assert is_overflow(caught.value) is overflow


def test_a_window_recovers_from_an_overflow(mock, chat):
    mock.reply = lambda body: (400, TOO_LONG) if len(body["messages"]) > 30 else "It fits."
    window, endpoint = ContextWindow(policy="buffer"), Endpoint(mock.url, "small")
    window.add_many(chat)
    with pytest.warns(CtxwinWarning, match="too long"):
        assert window.send(lambda prompt: endpoint.complete(prompt.to_openai()), HELLO) == "It fits."


def test_a_silent_server_times_out(mock):
    done = threading.Event()
    mock.reply = lambda _: done.wait() and "Too late."
    try:
        with pytest.raises(EndpointError, match=r"timed out after 0\.05 s\. Raise CTXWIN_TIMEOUT"):
            Endpoint(mock.url, "small", timeout=0.05).ask("Hello")
    finally:
        done.set()


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ('data: {"choices": [{"delta": {"content": "Half"}}]}\n\n', "broke off"),
        ('data: {"error": {"message": "Out of memory", "code": "oom"}}\n\n', r"Out of memory \(oom\)"),
        ("data: <html>\n\n", "other than a chat completion"),
    ],
)
def test_a_faulty_stream_is_never_taken_for_a_reply(mock, monkeypatch, events, cause):
    monkeypatch.setattr(mock_openai, "_events", lambda *_: events)
    with pytest.raises(EndpointError, match=cause):
        list(Endpoint(mock.url, "small").stream(HELLO))


def test_a_server_that_hangs_up_is_named(mock, monkeypatch):
    monkeypatch.setattr(mock_openai._Handler, "_answer", lambda *_: None)
    with pytest.raises(EndpointError, match=r"127\.0\.0\.1:\d+ cannot be reached"):
        Endpoint(mock.url, "small").ask("Hello")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CTXWIN_ENDPOINT", f"http://me:{KEY}@127.0.0.1/v1"),
        ("CTXWIN_ENDPOINT", KEY),
        ("CTXWIN_ENDPOINT", ""),
        ("CTXWIN_API_KEY", f"{KEY}\nmore"),
        ("CTXWIN_TIMEOUT", "soon"),
    ],
)
def test_a_bad_setting_names_its_variable_and_no_secret(mock, monkeypatch, name, value):
    monkeypatch.setenv("CTXWIN_ENDPOINT", mock.url)
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidOptionError, match=name) as caught:
        Endpoint.of(CliSettings(), "small")
    assert KEY not in str(caught.value)
