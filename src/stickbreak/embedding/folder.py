"""A model's files, as Sentence Transformers lays them out, and what to say if they will not do."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from stickbreak.errors import InputError

CONFIG = "config.json"
TOKENIZER = "tokenizer.json"
MODULES = "modules.json"
POOLING = "1_Pooling/config.json"
TRANSFORMER_CONFIG = "sentence_bert_config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
MODEL_CONFIG = "config_sentence_transformers.json"
CARD = "README.md"
SAFETENSORS = "model.safetensors"

REQUIRED = CONFIG, TOKENIZER
OPTIONAL = MODULES, POOLING, TRANSFORMER_CONFIG, TOKENIZER_CONFIG, MODEL_CONFIG, CARD
WEIGHTS = "onnx/model.onnx", "model.onnx", SAFETENSORS  # The first that exists is used.

_FRONT_MATTER = re.compile(r"\A\s*---\n(.*?)\n---", re.DOTALL)
_LANGUAGE_LIST = re.compile(r"^language(?:_bcp47)?:(.*(?:\n[ -].*)*)", re.MULTILINE)
_LANGUAGE = re.compile(r"(?<![\w-])[a-z]{2}\b")  # Of pt-br, only pt.


class ModelFolder(NamedTuple):
    path: Path
    name: str
    commit: str | None = None  # If it is a snapshot in the hub's cache.

    def has(self, file: str) -> bool:
        return (self.path / file).is_file()

    def json(self, file: str) -> Any:
        """An optional file that is absent counts as empty."""
        if file in OPTIONAL and not self.has(file):
            return {}
        with self.reading(file):
            return json.loads((self.path / file).read_bytes())

    def languages(self) -> tuple[str, ...]:
        card = (self.path / CARD).read_text("utf-8-sig", "replace") if self.has(CARD) else ""
        lists = _LANGUAGE_LIST.findall("".join(_FRONT_MATTER.findall(card)))
        return tuple(dict.fromkeys(_LANGUAGE.findall(re.sub("#.*", "", "\n".join(lists)))))

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except (InputError, MemoryError, ImportError):
            raise
        except Exception as error:  # The libraries that read these files raise nothing narrower.
            raise self.damaged(what) from error

    def damaged(self, what: str) -> InputError:
        cure = "save or copy the model again"
        if self.commit:
            cure = f"delete {self.path.parents[1]} to fetch it again"
        return InputError(f"The encoder {self.name} is damaged, as {what} cannot be read; {cure}.")


def unsupported(name: str, feature: str) -> InputError:
    return InputError(
        f"The encoder {name} has {feature}, which stickbreak cannot run by itself; "
        "in Python, load it as a SentenceTransformer and pass that object."
    )


def weights_file(name: str, has: Callable[[str], bool]) -> str:
    """Choose among a model's files, or refuse them."""
    weights = next(filter(has, WEIGHTS), None)
    if not weights and has("pytorch_model.bin"):
        raise unsupported(name, "only pickled weights")
    if not weights and has(f"{SAFETENSORS}.index.json"):
        raise unsupported(name, "weights in several files")
    if not weights or not has(CONFIG):
        lacking = CONFIG if weights else f"{SAFETENSORS} or model.onnx"
        raise InputError(
            f"The encoder {name} has no {lacking}; "
            "give a whole model, such as a folder that SentenceTransformer.save wrote."
        )
    if not has(TOKENIZER):
        raise unsupported(name, f"a tokenizer without a {TOKENIZER}")
    return weights


def external_data(weights: str) -> tuple[str, ...]:
    """The files beside it in which a large ONNX model may keep its numbers."""
    return () if weights == SAFETENSORS else (f"{weights}_data", f"{weights}.data")
