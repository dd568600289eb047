import base64
import inspect
import json
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared_core.counters import counter_for

MODELS = {"gpt-4o": "o200k_base", "gpt-4": "cl100k_base"}
NOISE = random.Random(0).randbytes(600)
SAMPLES = {
    "english": "We're taking the morning ferry, and if the weather holds we should be back before dinner.",
    "german": "Wir nehmen die Fähre am Morgen, und wenn das Wetter hält, sind wir vor dem Abendessen zurück.",
    "finnish": "Lähdemme aamun lautalla, ja jos sää pysyy hyvänä, palaamme kotiin ennen illallista.",
    "russian": "Мы поедем на утреннем пароме и, если погода не испортится, вернёмся домой к ужину.",
    "greek": "Θα πάρουμε το πρωινό πλοίο και, αν ο καιρός είναι καλός, θα γυρίσουμε πριν από το δείπνο.",
    "arabic": "سنركب العبارة في الصباح، وإذا بقي الطقس جيدا فسنعود إلى البيت قبل العشاء.",
    "hindi": "हम सुबह की नाव से जाएँगे और अगर मौसम ठीक रहा तो रात के खाने से पहले लौट आएँगे।",
    "thai": "เราจะขึ้นเรือเที่ยวเช้า และถ้าอากาศดีเราจะกลับถึงบ้านก่อนอาหารเย็น",
    "chinese": "我们打算坐早上的渡轮，如果天气一直不错，晚饭以前就能回到家里。",
    "japanese": "朝のフェリーに乗って、天気が良ければ夕食の前には家に帰るつもりです。",
    "korean": "우리는 아침 배를 타고 가서, 날씨가 좋으면 저녁 식사 전에 집에 돌아올 거예요.",
    "emoji": "🚢🌊🐬🌅🧳🎣🦀🍤🙂👍🏽",
    "numbers": ", ".join(str(byte * 37.25) for byte in NOISE[:80]),
    "json": json.dumps([{"order_id": f"W{n * 7919}", "paid": True, "total": n * 1.5} for n in range(20)]),
    "code": inspect.getsource(textwrap.dedent),
    "base64": base64.b64encode(NOISE).decode(),
    "hex": NOISE.hex(),
}
AWKWARD = {
    "control token": "<|endoftext|>",
    "surrogate": "a\ud800b",
    "nul": "\0",
    "spaces": " " * 10**6 + "x",
}


@pytest.mark.parametrize("model", MODELS)
@given(text=st.text() | st.text("aA'sSlL 1\n\r\t/.é中"))
def test_text_counts_equal_tiktokens(T, model, text):
    assert counter_for(model).text(text) == T(text, MODELS[model])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("kind", ["english", "chinese", "json", "code"])
def test_long_text_is_sliced_without_changing_its_count(T, model, kind):
    text = SAMPLES[kind] * (30_000 // len(SAMPLES[kind]))
    assert counter_for(model).text(text) == T(text, MODELS[model])


@pytest.mark.parametrize("model", [*MODELS, None])
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_text_is_counted(model, kind):
    assert 1 <= counter_for(model).text(AWKWARD[kind]) <= len(AWKWARD[kind])


def test_a_control_token_is_counted_as_the_text_that_it_is():
    assert counter_for("gpt-4o").text("<|endoftext|>") == len(["<", "|", "end", "of", "text", "|", ">"])


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_margin_covers_the_estimates_error_and_the_estimate_is_not_wasteful(T, kind):
    counter, text = counter_for(), SAMPLES[kind]
    true = max(T(text, encoding) for encoding in MODELS.values())
    assert true <= counter.text(text) * (1 + counter.margin)
    assert counter.text(text) <= 1.5 * true


@given(st.text() | st.text("thyou .“"))
def test_only_empty_text_is_estimated_at_nothing(text):
    tokens = counter_for().text(text)
    assert tokens > 0 if text else tokens == 0
