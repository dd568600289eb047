"""A provider that bills by a rule of its own, and real clients for it."""

import json
from uuid import uuid4

from langchain_anthropic import ChatAnthropic


def bill(body):
    """Two and a half characters a token, which is far above any estimate for English."""
    texts = [str(body.get("system") or ""), json.dumps(body.get("tools") or "")]
    for message in body["messages"]:
        content = message["content"] or ""
        texts += [content] if isinstance(content, str) else [block.get("text", "") for block in content]
    return int(len("".join(texts)) / 2.5) + 3 * len(body["messages"])


def claude(mock, **options):
    """Its name is its own, because windows that name one model share what they learn."""
    name = f"claude-sonnet-4-5-x{uuid4().hex}"
    return ChatAnthropic(model=name, base_url=mock.root, api_key="none", max_retries=0, **options)


def reports(window):
    """How many bills the window's next prompt is corrected by."""
    lines = [line for line in window.build().ledger() if line.fate == "correction"]
    return int(lines[0].reason.split()[2]) if lines else 0
