import threading

import pytest

from shared_core import ContextWindow, MemoryStore, Message, SQLiteStore
from shared_core.embeddings import embedder_for, library
from shared_core.errors import CtxwinWarning
from shared_core.records import Entry, SessionKey
from shared_core.runtime.cache import BoundedCache
from tests.embeddings.toys import BEAGLE, HATCHBACK, KEY, PET, Toy, filler, found, quoted, recaller, tell


@pytest.fixture(params=["memory", "sqlite"])
def store(request, tmp_path):
    store = MemoryStore() if request.param == "memory" else SQLiteStore(tmp_path / "chat.db")
    tell(store, [BEAGLE, HATCHBACK, *filler(20)])
    yield store
    store.close()


def test_a_query_with_no_word_in_common_finds_its_paraphrase(store):
    assert quoted(recaller(store, None), PET) == ""
    assert BEAGLE in quoted(recaller(store, Toy()), PET)
    assert found(recaller(store, Toy()), "vehicle") == [HATCHBACK]


def test_a_sentence_deep_in_a_long_message_is_found_and_quoted_without_the_rest(store):
    aside = "Some years after the move to the coast the beagle arrived."
    tell(store, [" ".join([*filler(10), aside, *filler(10)]), *filler(3)])
    text = quoted(recaller(store, Toy()), PET)
    assert aside in text and text.count("Weather") < 10


@pytest.mark.parametrize(("role", "count"), [("user", 16), ("assistant", 1)])
def test_the_passages_that_the_index_lists_are_embedded_in_batches(store, role, count):
    parts = [f"Part {n} of this text {'goes on and on, ' * 8}and ends." for n in range(20)]
    store.append(KEY, [Entry(Message(role, " ".join(parts)), 900, "any") for _ in range(10)])
    batches = []
    found(recaller(store, lambda texts: batches.append(texts) or Toy()(texts)), "pet")
    assert [text for batch in batches for text in batch if "Part" in text] == parts[:count] * 10
    assert max(map(len, batches)) <= 64


def test_many_close_replies_do_not_hide_what_a_person_said(store):
    store.append(KEY, [Entry(Message("assistant", "A dog."), 9, "any") for _ in range(30)])
    assert BEAGLE in [hit.message.text for hit in recaller(store, Toy()).search("pet", 40)]


@pytest.mark.parametrize("same_model", [True, False])
def test_a_vector_of_a_whole_message_serves_if_the_message_is_one_passage(store, same_model):
    toy, long = Toy(), " ".join(filler(30))
    tell(store, [long])
    space = library.Library(embedder_for(toy)).space
    vehicle = (space._mark if same_model else ~space._mark).tobytes() + bytes([0, 127, *[0] * 62])
    store.put_vectors(KEY, "function/64", {1: vehicle, store.head(KEY).seq: vehicle})
    assert set(found(recaller(store, toy), "vehicle")) == ({BEAGLE, HATCHBACK} if same_model else {HATCHBACK})
    assert (BEAGLE in toy.texts) != same_model


def test_an_exact_id_is_still_found(store):
    tell(store, ["Ticket ZX-4471 is closed."])
    assert found(recaller(store, Toy()), "ZX-4471")[0] == "Ticket ZX-4471 is closed."


def test_an_unrelated_question_recalls_nothing(store):
    assert quoted(recaller(store, Toy()), "who painted Guernica?") == ""


def test_a_remark_calls_no_model_unless_it_counts_as_asked(store):
    toy = Toy()
    assert quoted(recaller(store, toy), "nice pet") == ""
    assert toy.texts == []
    assert BEAGLE in quoted(recaller(store, toy), "nice pet", asked=True)


def test_only_messages_before_the_turn_count(store):
    finder = recaller(store, Toy())
    assert found(finder, "vehicle") == [HATCHBACK]
    assert quoted(finder, "which vehicle?", before=2) == ""


def test_each_message_is_embedded_once_even_across_a_restart(store, monkeypatch):
    first, second = Toy(), Toy()
    found(recaller(store, first), "pet")
    restart(monkeypatch)
    tell(store, ["The car is red."])
    assert set(found(recaller(store, second), "vehicle")) == {HATCHBACK, "The car is red."}
    assert first.texts.count(BEAGLE) == 1
    assert BEAGLE not in second.texts and second.texts.count("The car is red.") == 1


def restart(monkeypatch):
    """Lose the vectors that this process holds."""
    monkeypatch.setattr(library, "_matrices", BoundedCache())


def test_a_new_window_with_a_new_model_object_reads_no_vector_again(store, monkeypatch):
    found(recaller(store, Toy()), "pet")
    sizes, read = [], store.vectors
    monkeypatch.setattr(store, "vectors", lambda *args: sizes.append(len(got := read(*args))) or got)
    for _ in range(3):
        tell(store, filler(1))
        assert found(recaller(store, Toy()), "pet") == [BEAGLE]
    assert sizes and not any(sizes)


def test_a_turn_reads_only_the_new_vectors(store, monkeypatch):
    found(recaller(store, Toy()), "pet")
    restart(monkeypatch)
    sizes, read = [], store.vectors
    monkeypatch.setattr(store, "vectors", lambda *args: sizes.append(len(got := read(*args))) or got)
    finder = recaller(store, Toy())
    for _ in range(40):
        assert found(finder, "pet") == [BEAGLE]
        tell(store, filler(1))
    assert sum(sizes) == 22


def test_a_backlog_is_embedded_newest_first_and_not_within_a_tool_loop(store, monkeypatch):
    monkeypatch.setattr(library, "MOST_NEW", 15)
    finder = recaller(store, toy := Toy())
    assert quoted(finder, PET, before=23) == ""
    calls = len(toy.texts)
    assert sum("Weather" in text for text in toy.texts) == 15
    tell(store, filler(2))
    assert quoted(finder, PET, before=23) == ""
    assert len(toy.texts) == calls
    assert BEAGLE in quoted(finder, PET, before=25)


def test_messages_beyond_the_reach_are_found_by_words_alone(store, monkeypatch):
    monkeypatch.setattr(library, "REACH", 30)
    finder = recaller(store, Toy())
    assert found(finder, "pet") == [BEAGLE]
    tell(store, [*filler(50), "The dog sleeps."])
    assert found(finder, "pet") == ["The dog sleeps."]
    assert BEAGLE in found(finder, "beagle")


def test_a_rewritten_history_keeps_no_old_vector(store):
    finder = recaller(store, Toy())
    assert found(finder, "pet") == [BEAGLE]
    store.replace(KEY, store.head(KEY), after=0, checkpoint=0, entries=[])
    tell(store, [HATCHBACK, "The dog sleeps.", *filler(20)])
    assert found(finder, "pet") == ["The dog sleeps."]


@pytest.mark.parametrize("change", [lambda v: v[::-1], lambda v: [*v, 0.0]], ids=["same size", "larger"])
def test_a_changed_model_embeds_again(store, change):
    found(recaller(store, Toy()), "pet")
    assert found(recaller(store, changed := Toy(change)), "pet") == [BEAGLE]
    assert BEAGLE in changed.texts
    assert found(recaller(store, Toy()), "pet") == [BEAGLE]


def test_float_noise_is_not_a_changed_model(store, monkeypatch):
    found(recaller(store, Toy()), "pet")
    restart(monkeypatch)
    noisy = Toy(lambda v: [x + 0.001 * (-1) ** n for n, x in enumerate(v)])
    assert found(recaller(store, noisy), "pet") == [BEAGLE]
    assert BEAGLE not in noisy.texts


def refuse(values):
    raise RuntimeError(f"cannot embed {BEAGLE}")


@pytest.mark.parametrize("from_start", [True, False])
@pytest.mark.parametrize(
    "fault", [refuse, lambda v: [float("nan")] * 64, lambda v: [], lambda v: None, lambda v: [v], str]
)
def test_a_failing_model_leaves_the_words_and_is_tried_again(store, fault, from_start):
    finder = recaller(store, toy := Toy())
    if not from_start:
        found(finder, "vehicle")
    toy.change = fault
    with pytest.warns(CtxwinWarning, match="words alone") as caught:
        assert BEAGLE in quoted(finder, "who adopted one?")
    assert "beagle" not in str(caught[0].message)
    toy.change = list
    assert BEAGLE in quoted(finder, PET)


def test_a_model_that_keeps_failing_is_asked_less_often(store):
    finder = recaller(store, Toy(refuse))
    with pytest.warns(CtxwinWarning) as caught:
        results = [found(finder, "beagle") for _ in range(15)]
    assert results == [[BEAGLE]] * 15
    assert len(caught) == 4


def test_a_model_that_changes_size_while_in_use_is_taken_up_afresh(store):
    finder = recaller(store, toy := Toy())
    found(finder, "vehicle")
    toy.change = lambda values: [0.0, *values]
    with pytest.warns(CtxwinWarning, match=r"\(1, 65\)"):
        assert found(finder, "pet") == []
    assert found(finder, "pet") == [BEAGLE]


def test_long_term_reaches_the_users_other_sessions_and_nobody_elses(store):
    tell(store, ["Bob has a dog."], SessionKey("bob", "now"))
    tell(store, ["The dog sleeps."], SessionKey("ann", "short"))
    text = quoted(recaller(store, Toy(), SessionKey("ann", "new"), long_term=True), PET)
    assert BEAGLE in text and "The dog sleeps." in text and "Bob" not in text
    assert "Bob" in quoted(recaller(store, Toy(), SessionKey("bob", "new"), long_term=True), PET)


def test_a_slow_model_holds_up_no_other_thread(store):
    entered, release = threading.Event(), threading.Event()

    def slow(texts):
        if BEAGLE in texts and not entered.is_set():
            entered.set()
            assert release.wait(20)
        return Toy()(texts)

    finder = recaller(store, slow)
    thread = threading.Thread(target=found, args=(finder, "pet"))
    thread.start()
    assert entered.wait(20)
    tell(store, ["The car is red."])
    assert "The car is red." in found(finder, "vehicle")
    release.set()
    thread.join()


def test_a_speakers_name_is_left_out_of_what_the_model_is_asked():
    toy = Toy()
    window = ContextWindow(embeddings=toy)
    window.add({"role": "user", "name": "Ann", "content": BEAGLE})
    assert window.search("Is Ann's pet in Paris?")[0].message.text == BEAGLE
    assert "Is  pet in Paris?" in toy.texts


async def test_a_window_recalls_by_meaning_and_adding_calls_no_model():
    toy = Toy()
    window = ContextWindow(max_tokens=600, embeddings=toy)
    for n, text in enumerate([*filler(50), BEAGLE, *filler(200)]):
        window.add({"role": ("user", "assistant")[n % 2], "content": text})
    assert toy.texts == []
    prompt = await window.abuild([{"role": "user", "content": PET}])
    assert BEAGLE in prompt.messages[-2].text and "<recalled>" in prompt.messages[-2].text
