import os
import select
import signal
import subprocess
import sys
import threading

import pytest

from shared_core import ContextWindow
from tests import mock_openai

pty = pytest.importorskip("pty")


def read_until(terminal, text):
    seen = b""
    while text.encode() not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)
    return seen.decode()


def test_ctrl_c_in_a_reply_keeps_what_came_and_the_chat_goes_on(tmp_path, monkeypatch):
    send, done = mock_openai._Handler._send, threading.Event()

    def stall(handler, status, kind, text):
        if len(handler.server.mock.requests) > 1:
            return send(handler, status, kind, text)
        handler.send_response(status)
        handler.end_headers()
        handler.wfile.write(text[: text.index("time")].encode())
        return done.wait(60)

    monkeypatch.setattr(mock_openai._Handler, "_send", stall)
    terminal, other_end = pty.openpty()
    with mock_openai.MockOpenAI("Once upon a time") as mock:
        flags = ["--endpoint", mock.url, "--model", "small", "--store", str(tmp_path / "chat.db")]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
        # A runner in the background hands down an ignored SIGINT; a handled one goes back to the default.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        child = subprocess.Popen([sys.executable, "-m", "shared_core.cli", "chat", *flags], **streams)
        signal.signal(signal.SIGINT, before)
        try:
            read_until(terminal, "> ")
            os.write(terminal, b"A story.\n")
            read_until(terminal, "upon a ")
            child.send_signal(signal.SIGINT)
            assert "stored as far as it came" in read_until(terminal, "> ")
            os.write(terminal, b"Again.\n")
            assert "billed" in read_until(terminal, "> ")
            os.write(terminal, b"/quit\n")
            assert child.wait(60) == 0
        finally:
            done.set()
            child.kill()
            child.wait()
            os.close(terminal)
            os.close(other_end)
    with ContextWindow(store=tmp_path / "chat.db") as window:
        texts = [message.text for message in window.history()]
    assert texts == ["A story.", "Once upon a ", "Again.", "Once upon a time"]
