"""Fetching, with the real client and a small local stand-in for the hub."""

import hashlib
import json
import logging
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from huggingface_hub import constants, file_download, utils
from tiny_encoder import export, tiny_encoder

from stickbreak.embedding import DEFAULT_ENCODER, EncoderMissingError, open_encoder

NAME, FIRST, SECOND = "owner/tiny", "a" * 40, "b" * 40
TEXTS = ["apple pear", "the train"]


class Hub(HTTPServer):
    """Serves one model. `log` holds the requests and what the user was told, in order."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.name, self.commits, self.branches = NAME, {FIRST: folder}, {"main": FIRST}
        self.log, self.failures = [], {}  # From the end of a path to a status and an error code.

    def open(self, given=NAME, **options):
        self.log.clear()
        return open_encoder(given, lambda line: self.log.append(("SAY", line)), **options)

    def said(self):
        return [line for kind, line in self.log if kind == "SAY"]

    def sent(self):
        files = (path.partition("/resolve/")[2] for kind, path in self.log if kind == "GET")
        return [file.partition("/")[2] for file in files if file]

    def answer(self, path):
        """Return the status, the headers and the body."""
        for end, (status, code) in self.failures.items():
            if path.endswith(end):
                return status, {"X-Error-Code": code}, b""
        listing, download = f"/api/models/{self.name}", f"/{self.name}/resolve/"
        if path.startswith(download):
            revision, file = path.removeprefix(download).split("/", 1)
        elif path.partition("/revision/")[0] == listing:
            revision, file = path.partition("/revision/")[2] or "main", None
        else:
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        if (commit := self.branches.get(revision, revision)) not in self.commits:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        folder = self.commits[commit]
        files = {x.relative_to(folder).as_posix(): x for x in folder.rglob("*") if x.is_file()}
        if file is None:
            siblings = [{"rfilename": name} for name in files]
            info = {"id": self.name, "sha": commit, "siblings": siblings}
            return 200, {}, json.dumps(info).encode()
        if file not in files:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, b""
        body = files[file].read_bytes()
        return 200, {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha256(body).hexdigest()}"'}, body


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.log.append((self.command, path))
        status, headers, body = self.server.answer(path)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """The client knows only this hub, has an empty cache, and sends no token."""
    with Hub(folder) as server:
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {
            "ENDPOINT": endpoint,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        # Releases before 1.0 copy the template, and keep the offline mode in their sessions.
        monkeypatch.setattr(file_download, "HUGGINGFACE_CO_URL_TEMPLATE", template, raising=False)
        reset_sessions = getattr(utils, "reset_sessions", lambda: None)
        reset_sessions()
        monkeypatch.chdir(tmp_path)
        thread = threading.Thread(target=server.serve_forever, args=[0.005])
        thread.start()
        yield server
        server.shutdown()
        thread.join()
        reset_sessions()


@pytest.fixture
def unplug(hub, monkeypatch):
    """Send the client to a port of ours on which nothing listens."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        yield lambda: monkeypatch.setattr(constants, "ENDPOINT", endpoint)


def test_the_size_is_said_before_anything_is_fetched(hub, folder, embed, capfd):
    with (folder / "README.md").open("a") as card:
        card.write(" " * 2_600_000)
    for unused in ("pytorch_model.bin", "own.py"):
        (folder / unused).write_bytes(bytes(2_000_000))
    encoder = hub.open()
    line = f"Fetching {NAME} from 127.0.0.1: 3 MB, once."
    assert hub.said() == [line]
    assert sorted(hub.sent()) == [
        *("1_Pooling/config.json", "README.md", "config.json"),
        *("model.safetensors", "tokenizer.json"),
    ]
    del hub.log[hub.log.index(("SAY", line)) :]
    assert hub.sent() == []
    assert (encoder.name, encoder.origin) == (NAME, "hub")
    assert (encoder.revision, encoder.languages) == (FIRST, ("en",))
    np.testing.assert_array_equal(embed(encoder, TEXTS), embed(folder, TEXTS))
    assert capfd.readouterr() == ("", "")


def test_the_clients_own_settings_are_put_back(hub):
    logger = logging.getLogger("huggingface_hub")
    before = logger.level, utils.are_progress_bars_disabled()
    hub.open()
    assert (logger.level, utils.are_progress_bars_disabled()) == before


def test_a_second_opening_makes_no_request(hub):
    hub.open()
    for options in ({}, {"revision": FIRST}, {"may_fetch": False}):
        assert hub.open(**options).revision == FIRST
        assert hub.log == []


def test_without_leave_to_fetch_there_is_no_request(hub, refused):
    with refused(f"{NAME} is not on this computer; fetch it", EncoderMissingError):
        hub.open(may_fetch=False)
    assert hub.log == []


def test_a_bare_name_is_one_of_sentence_transformers(hub):
    hub.name = DEFAULT_ENCODER
    assert hub.open("all-MiniLM-L6-v2").name == DEFAULT_ENCODER


@pytest.mark.parametrize("external", [False, True])
def test_of_several_forms_only_the_onnx_file_is_fetched(hub, folder, embed, external):
    export(folder, external=external)
    encoder = hub.open()
    weights = {file for file in hub.sent() if "model" in file}
    assert weights == {"onnx/model.onnx", *["onnx/model.onnx_data"] * external}
    np.testing.assert_array_equal(embed(encoder, TEXTS), embed(folder, TEXTS))


def test_a_revision_stays_what_it_was_when_the_model_changes(hub, folder, embed, tmp_path):
    hub.commits[SECOND] = tiny_encoder(tmp_path / "second", seed=1)
    hub.branches = {"main": SECOND, "v1.0": FIRST}
    old, new = embed(folder, TEXTS), embed(hub.commits[SECOND], TEXTS)
    assert (old != new).any()
    for given, options, commit, vectors in [
        (NAME, {"revision": FIRST}, FIRST, old),
        (NAME, {}, SECOND, new),
        (f"{NAME}@v1.0", {}, FIRST, old),
        (f"{NAME}@main", {"revision": FIRST}, FIRST, old),
    ]:
        encoder = hub.open(given, **options)
        assert (encoder.name, encoder.revision) == (NAME, commit)
        np.testing.assert_array_equal(embed(encoder, TEXTS), vectors)
    assert hub.open(f"{NAME}@v1.0", may_fetch=False).revision == FIRST


def test_every_file_is_of_one_commit_though_the_model_changes_meanwhile(
    hub, folder, embed, tmp_path
):
    hub.commits[SECOND] = tiny_encoder(tmp_path / "second", seed=1)
    encoder = open_encoder(NAME, lambda line: hub.branches.update(main=SECOND))
    assert encoder.revision == FIRST
    np.testing.assert_array_equal(embed(encoder, TEXTS), embed(folder, TEXTS))


def test_a_revision_means_the_hub_even_beside_a_folder_of_that_name(hub, tmp_path):
    tiny_encoder(tmp_path / NAME)
    assert hub.open().origin == "folder"
    assert hub.open(revision=FIRST).origin == "hub"


@pytest.mark.parametrize("given", ["owner/tinny", "tinny", "owner/" + "x" * 200])
def test_a_wrong_name_is_one_sentence(hub, refused, given):
    with refused(f"{given} is neither a folder here nor a public model.*check the spelling"):
        hub.open(given)
    assert hub.said() == []


def test_a_wrong_revision_is_not_blamed_on_the_name(hub, refused):
    with refused(f"{NAME}@v9 asks for a revision that 127.0.0.1 does not have"):
        hub.open(f"{NAME}@v9")


@pytest.mark.parametrize(
    ("end", "failure", "said"),
    [
        ("config.json", (403, "GatedRepo"), "is gated; accept its terms.*HF_TOKEN"),
        (NAME, (503, "Unavailable"), "answered with error 503; try again later"),
    ],
)
def test_the_hubs_refusals_are_explained(hub, refused, end, failure, said):
    hub.failures[end] = failure
    with refused(said):
        hub.open()


def test_no_network_is_one_sentence(hub, unplug, refused):
    unplug()
    with refused("not on this computer, and 127.0.0.1 cannot be reached; check the connection"):
        hub.open()


def test_offline_mode_is_obeyed(hub, refused, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with refused("HF_HUB_OFFLINE forbids fetching it"):
        hub.open()
    assert hub.log == []


def test_a_cache_that_cannot_be_written_is_named(hub, refused, tmp_path):
    (tmp_path / "cache").touch()
    with refused("cannot be stored in .*cache .*set HF_HOME"):
        hub.open()


def test_an_error_in_telling_the_user_is_not_blamed_on_the_network(hub):
    def say(line):
        raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        open_encoder(NAME, say)


def test_an_unsupported_model_is_refused_before_its_weights_come(hub, edit, refused):
    edit("config.json", auto_map={"AutoModel": "own.Model"})
    with refused(f"{NAME} has code of its own"):
        hub.open()
    assert "model.safetensors" not in hub.sent()


@pytest.mark.parametrize("file", ["model.safetensors", "1_Pooling/config.json"])
def test_only_what_the_cache_lacks_is_fetched(hub, refused, tmp_path, file):
    hub.open()
    (link,) = tmp_path.glob(f"cache/*/snapshots/*/{file}")
    link.resolve().unlink()
    link.unlink(missing_ok=True)
    with refused("is not on this computer", EncoderMissingError):
        hub.open(may_fetch=False)
    hub.open()
    assert hub.sent() == [file]


def test_damage_in_the_cache_says_what_to_delete(hub, refused, tmp_path):
    hub.open()
    (weights,) = tmp_path.glob("cache/*/snapshots/*/model.safetensors")
    weights.write_bytes(b"")
    with refused("model.safetensors cannot be read; delete .*models--owner--tiny to fetch it"):
        hub.open()
