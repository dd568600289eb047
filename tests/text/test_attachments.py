from base64 import b64encode

import pytest

from shared_core import Message
from shared_core.text.index.words import searchable_text
from tests.text.test_languages import after_filler, recalled

TEXT = "The café's boiler is serviced by Halvorsen."
DATA = b64encode(TEXT.encode()).decode()
BINARY = b64encode(bytes(range(256))).decode()


def text_of(part):
    return searchable_text(Message("user", [part]))


@pytest.mark.parametrize(
    "part",
    [
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": TEXT}},
        {"type": "document", "source": {"type": "content", "content": [{"type": "text", "text": TEXT}]}},
        {"type": "document", "source": {"type": "base64", "media_type": "text/plain", "data": DATA}},
        {"type": "file", "file": {"filename": "a.txt", "file_data": f"data:text/plain;base64,{DATA}"}},
        {
            "type": "file",
            "file": {"filename": None, "file_data": f"data:application/octet-stream;base64,{DATA}"},
        },
        {"type": "input_file", "filename": "a.md", "file_data": DATA},
        {"type": "text-plain", "text": TEXT, "mime_type": "text/plain"},
        {"type": "file", "source_type": "text", "text": TEXT},
        {"type": "file", "base64": b64encode(TEXT.encode("utf-16")).decode(), "mime_type": "text/csv"},
    ],
)
def test_attached_text_is_recalled(part):
    window = after_filler([{"type": "text", "text": "Here you are."}, part])
    assert TEXT in recalled(window, "Who services the boiler?")


@pytest.mark.parametrize(
    ("part", "name"),
    [
        (
            {"type": "file", "file": {"filename": "a.pdf", "file_data": b64encode(b"%PDF-1.4").decode()}},
            "a.pdf",
        ),
        ({"type": "file", "base64": BINARY, "extras": {"filename": "a.bin"}}, "a.bin"),
        ({"type": "input_file", "filename": "a.txt", "file_data": "not base64 é"}, "a.txt"),
        ({"type": "image_url", "image_url": {"url": "https://example.com/my%20cat.png?key=1"}}, "my cat.png"),
    ],
)
def test_an_attachment_with_no_text_leaves_its_name(part, name):
    assert text_of(part) == f"[attached {name}]"


def test_an_attachment_with_neither_leaves_nothing():
    assert text_of({"type": "image_url", "image_url": {"url": f"data:image/png;base64,{DATA}"}}) == ""
    assert text_of({"type": "document", "source": 3, "title": [], "content": [None]}) == ""
