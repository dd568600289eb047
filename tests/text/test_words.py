from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared_core.text.index.words import index_words


@pytest.mark.parametrize(
    ("told", "asked"),
    [
        ("She was PAINTING", "paints"),
        ("I bought it", "buy"),
        ("Zoë's café", "cafe"),
        ("ＡＢＣ", "abc"),
        ("Straße", "STRASSE"),
        ("Ich habe die Wohnungen", "wo ist meine Wohnung"),
        ("Je suis avec les chevaux", "où est mon cheval"),
        ("Tengo las canciones", "cuál es mi canción"),
        ("У меня есть собака", "собаку"),
        ("我叫张三", "张三"),
        ("我的猫很胖", "猫"),
        ("東京に住んでいます", "東京"),
        ("제 이름은 민수입니다", "이름이"),
        ("ฉันชอบกาแฟมาก", "กาแฟ"),
        ("मेरी किताब", "किताब"),
        ("call getUserName()", "user"),
        ("MAX_RETRY_COUNT", "retry"),
        ("see src/app/main.py", "app"),
        ("on GitHub", "github"),
    ],
)
def test_other_forms_of_a_word_match(told, asked):
    assert set(index_words(told)) & set(index_words(asked))


@pytest.mark.parametrize("name", ["inv-2024-0042", "src/app/main.py", "max_retry_count", "ann@example.com"])
def test_an_id_is_kept_whole(name):
    assert name in index_words(f"It is {name.upper()}.")


def test_a_file_name_is_whole_inside_its_path():
    assert "main.py" in index_words("/srv/app/main.py")


def test_stop_words_are_dropped():
    assert index_words("Oh, what is it? I don't, and you won't.") == []


def test_english_words_that_are_stop_words_elsewhere_are_kept():
    assert index_words("my son and the war") == ["son", "war"]


@given(st.text(st.characters()))
def test_any_text_gives_words_that_are_not_empty(text):
    assert all(index_words(text + "\ud800\0"))


@pytest.mark.parametrize("unit", ["a", " ", "-", "a-", "aB", "_", "é"])
def test_a_long_run_gives_no_long_word(unit):
    assert all(len(word) <= 200 for word in index_words(unit * 20_000))


def test_threads_do_not_disturb_each_others_stems():
    roots = [f"{a}{b}ark" for a in "bcdfgh" for b in "lmnprt"]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(index_words, (root + "ing" for root in roots))) == [[root] for root in roots]
