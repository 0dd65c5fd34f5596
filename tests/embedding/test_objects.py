"""The user's own encoder, which is any object with an `encode` method."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from stickbreak.embedding import open_encoder
from stickbreak.embedding.objects import CHUNK_PASSAGES


class Own:
    def __init__(self, answer):
        self.answer, self.calls = answer, []

    def encode(self, texts):
        self.calls.append(list(texts))
        return self.answer(texts)


class Tensor:
    """Like one with a gradient, NumPy cannot read it."""

    def __init__(self, values):
        self.values = values

    def __array__(self, *_, **__):
        raise RuntimeError

    def detach(self):
        return self

    cpu = detach

    def float(self):
        return self.values


def counts(texts):
    return [[text.count("a"), text.count("b")] for text in texts]


def test_an_object_is_named_after_its_class():
    encoder = open_encoder(Own(counts), pytest.fail)
    assert (encoder.name, encoder.origin) == ("Own", "object")
    assert (encoder.revision, encoder.languages) == (None, ())


@pytest.mark.parametrize("form", [list, np.array, np.float16, pd.DataFrame, Tensor])
def test_any_table_of_numbers_will_do(embed, form):
    vectors = embed(Own(lambda texts: form(counts(texts))), ["aaa bbbb", "b", "c"])
    np.testing.assert_array_equal(vectors, np.float16([[0.6, 0.8], [0, 1], [0, 0]]))


def test_a_long_text_is_the_mean_of_its_passages_by_length(embed, cosine):
    own, text = Own(counts), "a " * 80 + "bbbbb " * 80
    assert cosine(embed(own, [text])[0], [159, 479]) > 0.999999
    assert own.calls == [["a " * 80, "bbbbb " * 80]]


def test_the_calls_do_not_depend_on_the_threads(embed):
    texts, one, three = [f"a{n}" for n in range(CHUNK_PASSAGES + 5)], Own(counts), Own(counts)
    embed(one, texts)
    embed(three, texts, n_threads=3)
    assert one.calls == three.calls == [texts[:-5], texts[-5:]]


def test_an_object_may_change_the_list_it_is_given(embed):
    own = Own(lambda texts: [counts(texts), texts.clear()][0])
    assert embed(own, ["a", "b"]).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (None, "a NoneType that is no table of numbers"),
        ({"dense": [[1], [2]]}, "a dict that is no table"),
        ([[1, 2], [3]], "a list that is no table"),
        ([["1"], ["2"]], "a list that is no table"),
        ([[1j], [2j]], "a list that is no table"),
        (sparse.csr_array(np.eye(2)), "a csr_array that is no table"),
        ([1, 2], r"the shape \(2,\) for 2 texts"),
        ([[1, 2]], r"the shape \(1, 2\) for 2 texts"),
        ([[], []], r"the shape \(2, 0\)"),
        (np.ones((2, 5, 3)), r"the shape \(2, 5, 3\)"),
    ],
)
def test_a_bad_answer_is_described(embed, refused, answer, said):
    with refused(f"^Own.encode returned {said}.*one vector for each text"):
        embed(Own(lambda texts: answer), ["a", "b"])


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_vector_must_be_finite(embed, refused, value):
    with refused("Own gave a vector with a missing or infinite value"):
        embed(Own(lambda texts: [[1, 2], [3, value]]), ["a", "b"])


def test_the_width_may_not_change(embed, refused):
    with refused(f"vectors of {CHUNK_PASSAGES} numbers and then of 5"):
        embed(Own(lambda texts: np.eye(len(texts))), ["a"] * (CHUNK_PASSAGES + 5))


def test_an_objects_own_error_is_not_hidden(embed):
    with pytest.raises(ZeroDivisionError):
        embed(Own(lambda texts: 1 / 0), ["a"])


@pytest.mark.parametrize(
    ("given", "said"), [(Own, "a class"), (None, "NoneType"), (b"x", "bytes"), (counts, "function")]
)
def test_other_things_are_no_encoders(refused, given, said):
    with refused(f"an object with an `encode` method, not {said}"):
        open_encoder(given, pytest.fail)


def test_an_object_needs_none_of_the_extra():
    script = """
import sys
sys.modules.update(dict.fromkeys(
    ["huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers"]
))
from stickbreak.embedding import open_encoder
from stickbreak.parallel.threads import Threads

class Own:
    def encode(self, texts):
        return [[2.0]]

assert open_encoder(Own(), print).embed(["a"], Threads(), print).tolist() == [[1]]
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
