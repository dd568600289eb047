import pytest

from shared_core import ContextWindow
from shared_core.text.cues import asks
from shared_core.text.index.words import index_words

TURKISH, HEBREW = "Yedek anahtar mavi saksının altında.", "המפתח נמצא מתחת לעציץ הכחול."
ARABIC = "المفتاح الاحتياطي تحت الأصيص الأزرق."


def after_filler(message):
    window = ContextWindow(model="gpt-4o", max_tokens=1000, policy="hybrid")
    window.add({"role": "user", "content": message})
    for n in range(200):
        window.add({"role": "user", "content": "OK, thanks."})
        window.add({"role": "assistant", "content": f"The kitchen is quiet on day {n}."})
    return window


def recalled(window, question):
    prompt = window.build([{"role": "user", "content": question}])
    return "".join(message.text for message in prompt.messages if "<recalled>" in message.text)


@pytest.mark.parametrize(
    ("told", "questions"),
    [
        (TURKISH, ["Anahtarım nerede?", "anahtarim nerede", "Saksıda ne vardı?"]),
        (HEBREW, ["מה עם העציץ?", "איפה המפתח"]),
        (ARABIC, ["أين مفتاحي", "وماذا عن الاصيص؟"]),
        ("Kunci cadangan ada di bawah pot biru.", ["di mana saya menaruh kunci cadangan"]),
    ],
)
def test_a_question_recalls_another_form_of_its_word(told, questions):
    window = after_filler(told)
    for question in questions:
        assert told in recalled(window, question)
        assert window.search(question)[0].message.text == told


@pytest.mark.parametrize(
    ("told", "asked"),
    [
        (TURKISH, "anahtarlar"),
        (TURKISH, "saksi"),
        ("Kedim Pamuk", "kedi"),
        ("Kedi uyuyor", "kedimin"),
        ("Kitap masada", "kitabım"),
        ("Köpeğimin adı Karabaş", "köpek"),
        ("Arabam kırmızı", "arabayı"),
        ("Evimiz çok güzel", "evde"),
        ("İzmir'de yaşıyorum", "izmir"),
        ("ובבית", "הבית"),
        ("המפתחות", "מפתח"),
        ("כשהכלב", "לכלבים"),
        ("שָׁלוֹם", "שלום"),
        ("בגן", "הגן"),
        ("وبالمفتاح", "مفتاحي"),
        ("للسيارة", "سيارتي"),
        ("قطتي", "القطة"),
        ("الْكِتَابُ", "كتابها"),
        ("أحمد", "لاحمد"),
    ],
)
def test_affixes_are_ignored_with_no_sign_of_the_language(told, asked):
    assert set(index_words(told)) & set(index_words(asked))


def test_english_gets_no_turkish_stems():
    assert index_words("the premium seller") == ["premium", "seller"]


@pytest.mark.parametrize(
    "text",
    ["Anahtarım nerede.", "Bu doğru mu", "ומתי הטיסה.", "من هو طبيبي.", "هل عندي موعد.", "kde mám klíč"],
)
def test_a_question_needs_no_mark(text):
    assert asks(text)


@pytest.mark.parametrize("text", [TURKISH, HEBREW, ARABIC, "the key is under the pot", "sounds good"])
def test_a_statement_asks_nothing(text):
    assert not asks(text)
