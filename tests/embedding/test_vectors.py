"""What holds for the vectors of any collection of texts."""

import json

import numpy as np
import pytest
from generated import SUBJECTS
from tiny_encoder import VOCABULARY, WIDTH, tiny_encoder

from stickbreak.embedding import open_encoder, transformer
from stickbreak.embedding.windows import TokenWindows


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return open_encoder(tiny_encoder(tmp_path_factory.mktemp("model")), pytest.fail)


@pytest.fixture(scope="module")
def texts():
    """Many are of one length and share batches. Some have several windows, or several passages."""
    rng, words = np.random.default_rng(0), " ".join(SUBJECTS.values()).split()
    lengths = rng.permutation([1, 2, 5, 5, 5, 30, 30, 62, 63, 100, 400] * 6)
    return [" ".join(rng.choice(words, n)) for n in lengths]


def test_vectors_are_half_precision_and_of_unit_length(encoder, texts, embed):
    vectors = embed(encoder, texts)
    assert (vectors.shape, vectors.dtype) == ((len(texts), WIDTH), np.float16)
    np.testing.assert_allclose(np.linalg.norm(vectors.astype(float), axis=1), 1, atol=1e-3)


def test_no_texts_give_no_vectors(encoder, embed):
    assert len(embed(encoder, [])) == 0


@pytest.mark.parametrize("n_threads", [1, 2, 3])
def test_a_vector_is_the_same_in_any_company(encoder, texts, embed, monkeypatch, n_threads):
    alone = np.array([embed(encoder, [text])[0] for text in texts])
    assert embed(encoder, texts, n_threads).tobytes() == alone.tobytes()
    monkeypatch.setattr(transformer, "CHUNK_CHARACTERS", 700)  # Chunks now end within texts.
    assert embed(encoder, texts[::-1], n_threads).tobytes() == alone[::-1].tobytes()


def test_batches_change_no_bit_even_before_rounding(encoder):
    ids = np.random.default_rng(0).integers(len(VOCABULARY), size=(23, 17))
    alone = [encoder._pooled(window[None])[0] for window in ids]
    np.testing.assert_array_equal(encoder._pooled(ids), alone)
    assert encoder._batch_tokens > 0


def test_progress_rises_to_the_number_of_texts(encoder, texts, embed, monkeypatch):
    monkeypatch.setattr(transformer, "CHUNK_CHARACTERS", 2000)
    done = []
    embed(encoder, texts, advance=done.append)
    assert done == sorted(done)
    assert (done[0], done[-1]) == (0, len(texts))
    assert len(set(done)) > 5


@pytest.mark.parametrize("n_words", [30, 80, 1000])
def test_the_end_of_a_text_counts_as_much_as_its_start(encoder, embed, cosine, n_words):
    """These pass the tokenizer's own limit, the model's, and the length of a passage."""
    start, end = "apple " * (n_words // 2), "train " * (n_words // 2)
    whole, *halves = embed(encoder, [start + end, start, end])
    to_start, to_end = cosine(whole, halves)
    assert to_end == pytest.approx(to_start, abs=0.1)
    assert to_end > cosine(*halves) + 0.3


def test_the_last_word_of_a_long_text_counts(encoder, embed):
    a, b = embed(encoder, ["apple " * 500 + word for word in ("train", "piano")])
    assert (a != b).any()


@pytest.mark.parametrize("n_tokens", [0, 1, 6, 7, 12, 13, 30])
def test_windows_hold_every_token_once(folder, n_tokens):
    ids = list(range(5, 5 + n_tokens))
    windows = TokenWindows(folder / "tokenizer.json", 8).cut(" ".join(VOCABULARY[n] for n in ids))
    assert [n for window in windows for n in window[1:-1]] == ids
    assert {(window[0], window[-1]) for window in windows} == {(2, 3)}
    lengths = [len(window) for window in windows]
    assert max(lengths) <= min(min(lengths) + 1, 8)


def test_odd_texts_get_vectors(encoder, embed):
    texts = ["\u200b", "\x00", "😀", "火车又晚点了" * 100, "x" * 5000, "a\ud800b", "a\ufffdb"]
    vectors = embed(encoder, texts)
    np.testing.assert_allclose(np.linalg.norm(vectors.astype(float), axis=1), 1, atol=1e-3)
    np.testing.assert_array_equal(vectors[-2], vectors[-1])


@pytest.mark.parametrize("is_lowered", [False, True])
def test_case_is_dropped_only_if_the_folder_says_so(folder, edit, embed, is_lowered):
    normalizer = json.loads((folder / "tokenizer.json").read_text())["normalizer"]
    edit("tokenizer.json", normalizer=normalizer | {"lowercase": False})
    edit("sentence_bert_config.json", do_lower_case=is_lowered)
    assert np.array_equal(*embed(folder, ["APPLE", "apple"])) == is_lowered
