import json
import os
import re
import socket
from contextlib import contextmanager

import numpy as np
import pytest
from tiny_encoder import tiny_encoder, write_json

from stickbreak.embedding import Encoder, open_encoder
from stickbreak.errors import InputError
from stickbreak.parallel.threads import Threads

# The package sets this too, but a test may import ONNX Runtime before it does.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    """Every client looks up an address before it connects. Only the tests' own servers have one."""
    look_up = socket.getaddrinfo

    def local_only(host, *arguments, **options):
        if host != "127.0.0.1":
            pytest.fail(f"A test tried to reach {host}.")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", local_only)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def folder(tmp_path):
    return tiny_encoder(tmp_path / "model")


@pytest.fixture
def edit(folder):
    """Change some settings in one of the model's JSON files."""

    def edit(file, **settings):
        path = folder / file
        write_json(path, (json.loads(path.read_text()) if path.exists() else {}) | settings)

    return edit


@pytest.fixture
def embed():
    def embed(given, texts, n_threads=1, advance=lambda done: None):
        encoder = given if isinstance(given, Encoder) else open_encoder(given, pytest.fail)
        with Threads(n_threads) as threads:
            return encoder.embed(texts, threads, advance)

    return embed


@pytest.fixture
def cosine():
    def cosine(a, b):
        a, b = np.asarray(a, float), np.asarray(b, float)
        return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)

    return cosine


@pytest.fixture
def refused(capfd):
    """Expect one sentence that matches, and nothing from the libraries beside it."""

    @contextmanager
    def refused(pattern, kind=InputError):
        with pytest.raises(kind, match=pattern) as caught:
            yield
        assert re.fullmatch(r"(?:(?!\. ).)+\.", str(caught.value))
        assert capfd.readouterr() == ("", "")

    return refused
