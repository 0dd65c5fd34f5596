"""Tell a model's name from a folder and from an object, and open it."""

import os
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from stickbreak.embedding.encoder import Encoder, EncoderMissingError
from stickbreak.embedding.folder import ModelFolder
from stickbreak.embedding.objects import ObjectEncoder
from stickbreak.errors import InputError
from stickbreak.wording import installing

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_EXTRA = "onnxruntime", "onnx", "safetensors", "tokenizers", "huggingface_hub"
_PART = r"\w+(?:[.-]\w+)*"
_HUB_NAME = re.compile(rf"(?:({_PART})/)?({_PART})(?:@({_PART}(?:/{_PART})*))?", re.ASCII)
_CURE = f"give a model's name, such as {DEFAULT_ENCODER}, or the folder that holds one"


def open_encoder(
    given: object,
    say: Callable[[str], None],
    *,
    revision: str | None = None,
    may_fetch: bool = True,
) -> Encoder:
    """Open a model on the hub (`name` or `name@revision`), a folder, or an object with `encode`.

    `say` is told before anything is fetched. `revision` overrides one in the name.
    """
    if not isinstance(given, str | os.PathLike):
        if isinstance(given, type) or not callable(getattr(given, "encode", None)):
            kind = "a class" if isinstance(given, type) else type(given).__name__
            raise InputError(
                "An encoder must be a model's name, a folder or an object with an `encode` "
                f"method, not {kind}; give ready vectors as `embeddings`."
            )
        return ObjectEncoder(given)
    if not (path := os.fsdecode(given)).strip():
        raise InputError(f"The encoder's name is empty; {_CURE}.")
    # Unlike Path's methods, these do not raise on an unknown user or an impossible name.
    path = os.path.expanduser(path)  # noqa: PTH111
    exists = os.path.exists(path)  # noqa: PTH110
    named = _HUB_NAME.fullmatch(given) if isinstance(given, str) else None
    if named and (revision or not exists):
        _check_extra()
        from stickbreak.embedding.hub import snapshot

        name = f"{named[1] or 'sentence-transformers'}/{named[2]}"
        return _loaded(snapshot(name, revision or named[3], say, may_fetch))
    if not exists:
        raise EncoderMissingError(f"There is no encoder folder {path}; {_CURE}.")
    if not (folder := Path(path).resolve()).is_dir():
        raise InputError(
            f"The encoder {path} is a file; give the folder that holds the model, or ready "
            "vectors with --embeddings."
        )
    _check_extra()
    return _loaded(ModelFolder(folder, str(folder)))


def _check_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise InputError(
            f"Sentence embeddings need ONNX Runtime and other packages; {installing('embed')}."
        )


def _loaded(folder: ModelFolder) -> Encoder:
    # ONNX Runtime reports its use to Microsoft unless this is set before it starts.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    from stickbreak.embedding.transformer import TransformerEncoder

    with folder.reading("its files"):
        return TransformerEncoder(folder)
