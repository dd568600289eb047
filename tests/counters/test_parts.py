import base64
import io
import wave

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shared_core import Message
from shared_core.counters import counter_for

REMOTE = "https://example.com/cat.png"


def cost(part, model="gpt-4o"):
    return counter_for(model).message(Message("user", [part])) - 4


def b64(data):
    return base64.b64encode(data).decode()


def picture(size, kind="PNG", mode="RGB", **options):
    file = io.BytesIO()
    Image.new(mode, size).save(file, kind, **options)
    return file.getvalue()


def inline(data, **fields):
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{b64(data)}", **fields}}


@pytest.mark.parametrize(
    "options",
    [
        {"kind": "PNG"},
        {"kind": "GIF"},
        {"kind": "JPEG"},
        {"kind": "JPEG", "progressive": True, "icc_profile": b"\xff\xc0" * 70_000},
        {"kind": "WEBP"},
        {"kind": "WEBP", "lossless": True},
        {"kind": "WEBP", "mode": "RGBA"},
    ],
)
def test_an_image_is_priced_by_the_size_in_its_header(options):
    assert cost(inline(picture((513, 512), **options))) == 85 + 2 * 170


def test_every_shape_of_image_part_costs_the_same():
    data = picture((100, 100))
    url = f"data:image/png;base64,{b64(data)}"
    parts = [
        {"type": "image_url", "image_url": url},
        {"type": "input_image", "image_url": url},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": b64(data)}},
        {"type": "image", "source_type": "base64", "data": b64(data)},
        {"type": "image", "base64": base64.encodebytes(data).decode()},
        {"type": "image", "image": base64.b64encode(data)},
        {"type": "media", "mime_type": "image/png", "data": data},
        inline(data + bytes(500_000)),
    ]
    assert [cost(part) for part in parts] == [255] * len(parts)


@pytest.mark.parametrize(
    ("model", "size", "detail", "tokens"),
    [
        ("gpt-4o", (1024, 1024), "auto", 765),
        ("gpt-4o", (2048, 4096), "high", 1105),
        ("gpt-4o", (1024, 1024), "low", 85),
        ("gpt-4o-mini", (1024, 1024), "auto", 2833 + 4 * 5667),
        ("gpt-5.2", (1024, 1024), "auto", 1229),
        ("gpt-5.4", (2048, 2048), "auto", 3000),
        ("gpt-5.5", (2048, 2048), "auto", 4916),
        ("gpt-5.5", (2048, 2048), "low", 308),
    ],
)
def test_each_model_has_its_own_image_rule(model, size, detail, tokens):
    assert cost(inline(picture(size, mode="1"), detail=detail), model) == tokens


@pytest.mark.parametrize("url", [REMOTE, "data:image/png;base64,é!", "data:image/png;base64," + "A" * 99_999])
def test_an_image_that_cannot_be_read_costs_the_most_tiles(url):
    assert cost({"type": "image_url", "image_url": {"url": url}}) == 85 + 8 * 170


@given(st.sampled_from([b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF89a", b"RIFF0000WEBPVP8X"]), st.binary())
def test_a_damaged_image_still_has_a_bounded_price(magic, rest):
    assert 255 <= cost(inline(magic + rest)) <= 1445
    assert 1 <= cost(inline(magic + rest), None) <= 1568


def test_an_image_inside_a_tool_result_is_priced_as_an_image():
    result = {"type": "tool_result", "tool_use_id": "a", "content": [inline(picture((9, 9)) + bytes(99_999))]}
    assert 255 <= cost(result) < 270


def test_audio_is_priced_by_its_length():
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 16_000, 0, "NONE", ""))
        sound.writeframes(bytes(2 * 16_000 * 10))
    part = {"type": "input_audio", "input_audio": {"data": b64(file.getvalue()), "format": "wav"}}
    assert cost(part) == pytest.approx(10 * 32, abs=1)
    assert cost({"type": "audio", "url": REMOTE}) == 60 * 32


def test_files_are_priced_by_their_text_or_else_their_size():
    text = "word " * 500
    assert cost({"type": "file", "file": {"file_id": "f"}}) == 3000
    archive = f"data:application/zip;base64,{b64(bytes(300_000))}"
    assert cost({"type": "file", "file": {"file_data": archive}}) == 15_000
    for part in (
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": text}},
        {"type": "file", "mime_type": "text/plain", "base64": b64(text.encode())},
        {"type": "text-plain", "text": text},
        {"type": "something_else", "body": {"passages": [text]}},
    ):
        assert 500 <= cost(part) < 520


def test_reasoning_text_is_counted_and_signatures_are_not(T):
    thought, seal = "The ferry leaves at nine.", "Zm9v" * 500
    summary = [{"type": "summary_text", "text": thought}]
    assert cost({"type": "thinking", "thinking": thought, "signature": seal}) == T(thought)
    assert cost({"type": "reasoning", "summary": summary, "encrypted_content": seal}) == T(thought)
    assert cost({"type": "redacted_thinking", "data": seal}) == 0
    message = Message("assistant", extra={"reasoning_content": thought, "thought_signature": seal})
    assert counter_for("gpt-4o").message(message) == 4 + T(thought)
