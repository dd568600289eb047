import json
import os

import pytest

from shared_core.cli import main
from tests.analysis.report import browser as chromium
from tests.servers import absent


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in ("CTXWIN_POLICY", "CTXWIN_MODEL", "CTXWIN_MAX_TOKENS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def report(tmp_path):
    """Saves conversations, and runs `ctxwin replay --html` on them. Returns the exit code."""
    pytest.importorskip("plotly")

    def run(conversations, *options, name="chat.jsonl", out="report.html", budget=400):
        (tmp_path / name).write_text("\n".join(json.dumps({"messages": m}) for m in conversations))
        files = [os.fspath(tmp_path / name), "--html", os.fspath(tmp_path / out)]
        return main(["replay", *files, "--max-tokens", str(budget), "--model", "gpt-4o", *options])

    return run


@pytest.fixture(scope="module")
def browser():
    if reason := chromium.missing():
        absent(reason)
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
