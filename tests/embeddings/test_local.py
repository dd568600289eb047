import json
import shutil

import numpy as np
import pytest

from shared_core import MemoryStore
from shared_core.embeddings import LocalEmbeddings
from shared_core.embeddings.encoder import downloaded, pooled
from shared_core.errors import CtxwinWarning, InvalidOptionError
from tests.embeddings.toys import BEAGLE, HATCHBACK, PET, filler, found, quoted, recaller, tell


@pytest.fixture(scope="module")
def minilm():
    return LocalEmbeddings()


@pytest.mark.parametrize(
    ("mode", "expected"), [("mean", [2, 3]), ("cls", [1, 4]), ("max", [3, 4]), ("lasttoken", [3, 2])]
)
def test_pooling_ignores_padding(mode, expected):
    states, mask = np.array([[[1.0, 4], [3, 2], [99, 99]]]), np.array([[True, True, False]])
    assert pooled(states, mask, mode).tolist() == [expected]


def test_a_path_that_is_no_folder_is_refused_at_once(tmp_path):
    with pytest.raises(InvalidOptionError, match="not a folder"):
        LocalEmbeddings(tmp_path / "missing")


def test_a_folder_without_a_model_says_what_it_lacks(tmp_path):
    tell(store := MemoryStore(), [BEAGLE])
    with pytest.warns(CtxwinWarning, match=r"tokenizer\.json and an \.onnx file"):
        assert found(recaller(store, LocalEmbeddings(tmp_path)), "beagle") == [BEAGLE]


@pytest.mark.slow
def test_minilm_recalls_paraphrases_and_leaves_the_unrelated(minilm):
    tell(store := MemoryStore(), [BEAGLE, HATCHBACK, "Peanuts make my throat swell.", *filler(100)])
    finder = recaller(store, minilm)
    assert BEAGLE in quoted(finder, PET)
    assert found(finder, "what car is mine")[0] == HATCHBACK
    assert "Peanuts" in found(finder, "food allergies")[0]
    assert found(finder, "who painted Guernica?") == []


@pytest.mark.slow
def test_a_text_has_nearly_the_same_vector_in_any_batch(minilm):
    texts = [BEAGLE, "word " * 5000, "", "我叫张三 \ud800", HATCHBACK * 5]
    together = np.array(minilm.embed_documents(texts))
    alone = np.array([minilm.embed_query(text) for text in texts])
    assert together.shape == (5, 384)
    # An int8 model scales its values batch by batch, so the two are close and not equal.
    assert (together * alone).sum(axis=1) == pytest.approx(1, abs=0.07)


@pytest.mark.slow
def test_a_folder_sets_the_pooling_and_the_length(minilm, tmp_path):
    folder = shutil.copytree(downloaded(minilm.model_name), tmp_path / "model")
    assert LocalEmbeddings(folder).embed_query(BEAGLE) == pytest.approx(minilm.embed_query(BEAGLE))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}))
    assert np.dot(LocalEmbeddings(folder).embed_query(BEAGLE), minilm.embed_query(BEAGLE)) < 0.9
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": 4}))
    short = LocalEmbeddings(folder)
    assert short.embed_query("one two three") == short.embed_query("one two four")
    assert short.embed_query("one two") != short.embed_query("one four")
