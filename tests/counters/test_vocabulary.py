import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tiktoken.load import read_file_cached

from shared_core.counters.vocabulary import Source, VocabularyUnavailable, read_vocabulary

FILE = b"YQ== 0\nYg== 1\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """Makes a Source on a loopback server, with downloads allowed and an empty cache."""
    monkeypatch.delenv("CTXWIN_OFFLINE")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    done = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            source.requests += 1
            if self.path == "/silent":
                done.wait()
                return
            self.send_response(404 if self.path == "/missing" else 200)
            self.end_headers()
            while self.path == "/trickle" and not done.wait(0.02):
                self.wfile.write(b"x")
            self.wfile.write(FILE if self.path == "/good" else b"<html>")

        def log_message(self, *args):
            pass

    def source(path):
        return Source(f"http://127.0.0.1:{server.server_port}/{path}", hashlib.sha256(FILE).hexdigest())

    source.requests = 0
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield source
        done.set()
        server.shutdown()


def run(code, cache):
    env = {**os.environ, "TIKTOKEN_CACHE_DIR": str(cache), "CTXWIN_OFFLINE": "1"}
    result = subprocess.run(
        [sys.executable, "-c", code], env=env, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_a_download_is_saved_where_tiktoken_finds_it(served):
    source = served("good")
    assert read_vocabulary(source) == read_vocabulary(source) == read_file_cached(source.url) == FILE
    assert served.requests == 1


def test_a_damaged_cache_file_is_replaced(served, tmp_path):
    read_vocabulary(served("good"))
    (saved,) = (tmp_path / "cache").iterdir()
    saved.write_bytes(FILE[:5])
    assert read_vocabulary(served("good")) == saved.read_bytes() == FILE


def test_a_cache_that_cannot_be_written_does_not_spoil_the_download(served, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    assert read_vocabulary(served("good")) == FILE


@pytest.mark.parametrize(
    ("path", "seconds", "reason"),
    [("portal", 15, "hash"), ("missing", 15, "HTTPError"), ("silent", 0.3, "took"), ("trickle", 0.3, "took")],
)
def test_a_bad_or_slow_download_is_given_up(served, tmp_path, path, seconds, reason):
    with pytest.raises(VocabularyUnavailable, match=reason):
        read_vocabulary(served(path), seconds)
    assert not (tmp_path / "cache").exists()


def test_offline_forbids_the_download(served, monkeypatch):
    monkeypatch.setenv("CTXWIN_OFFLINE", "1")
    with pytest.raises(VocabularyUnavailable, match="CTXWIN_OFFLINE"):
        read_vocabulary(served("good"))
    assert served.requests == 0


def test_llama_indexs_copy_is_used_without_importing_it_or_changing_the_environment(tmp_path):
    code = """
import os, sys, shared_core.counters
before = dict(os.environ)
print("tiktoken" in sys.modules)
print(shared_core.counters.counter_for("gpt-4").margin, "llama_index" in sys.modules, os.environ == before)
"""
    assert run(code, tmp_path) == ["False", "0.0 False True"]


def test_with_no_vocabulary_many_threads_get_an_estimate_and_one_warning(tmp_path):
    code = """
import sys, warnings
from concurrent.futures import ThreadPoolExecutor
sys.modules["llama_index"] = None
from shared_core.counters import counter_for
with warnings.catch_warnings(record=True) as caught, ThreadPoolExecutor(8) as pool:
    warnings.simplefilter("always")
    counters = list(pool.map(counter_for, ["gpt-4o", "gpt-5"] * 8))
print(len(caught), {(c.name.split("/")[0], c.margin > 0) for c in counters})
"""
    assert run(code, tmp_path) == ["1 {('estimate', True)}"]
