"""Find a model in the Hugging Face cache, or fetch the files that are needed into it."""

import errno
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import huggingface_hub as hub
from huggingface_hub import constants, errors, utils

from stickbreak.embedding import folder as files
from stickbreak.embedding.encoder import EncoderMissingError
from stickbreak.embedding.folder import ModelFolder
from stickbreak.embedding.recipe import read_recipe
from stickbreak.errors import InputError

_SMALL = files.CONFIG, *files.OPTIONAL
_TIMEOUT = 10  # Seconds for the first answer, which is not asked for twice.
_DISK_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS, errno.ENOTDIR, errno.EEXIST}


class _Listing(NamedTuple):
    """What the hub has of a model, at one commit."""

    commit: str
    listed: set[str]
    weights: str

    def wanted(self) -> tuple[str, ...]:
        return *_SMALL, files.TOKENIZER, *files.external_data(self.weights), self.weights


def snapshot(
    name: str, revision: str | None, say: Callable[[str], None], may_fetch: bool
) -> ModelFolder:
    label = f"{name}@{revision}" if revision else name
    with _explained(label):
        if folder := _cached(name, revision):
            return folder
        if not may_fetch:
            raise EncoderMissingError(
                f"The encoder {label} is not on this computer; fetch it, or give a folder with it."
            )
        with _quiet():
            listing = _listing(name, revision)
            sizes = _sizes_to_fetch(name, listing)
    if sizes:  # Outside the blocks, which would hide its warnings and misname its errors.
        say(f"Fetching {name} from {_host()}: {max(round(sum(sizes) / 1e6), 1):,} MB, once.")
    with _explained(label), _quiet():
        return _fetch(name, revision, listing)


def _cached(name: str, revision: str | None) -> ModelFolder | None:
    """A snapshot is whole if each file that matters is there, or is known not to exist."""
    config = hub.try_to_load_from_cache(name, files.CONFIG, revision=revision)
    if not isinstance(config, str):
        return None
    folder = _folder_of(config, name)
    weights = next(filter(folder.has, files.WEIGHTS), None)
    if not weights or not folder.has(files.TOKENIZER):
        return None
    optional = *files.OPTIONAL, *files.external_data(weights)
    is_whole = all(folder.has(file) or _absence(folder, file).exists() for file in optional)
    return folder if is_whole else None


def _listing(name: str, revision: str | None) -> _Listing:
    info = hub.HfApi(constants.ENDPOINT).model_info(name, revision=revision, timeout=_TIMEOUT)
    listed = {file.rfilename for file in info.siblings or ()}
    return _Listing(info.sha, listed, files.weights_file(name, listed.__contains__))


def _sizes_to_fetch(name: str, listing: _Listing) -> list[int]:
    urls = (
        hub.hf_hub_url(name, file, revision=listing.commit, endpoint=constants.ENDPOINT)
        for file in listing.wanted()
        if file in listing.listed
        and not isinstance(hub.try_to_load_from_cache(name, file, revision=listing.commit), str)
    )
    return [hub.get_hf_file_metadata(url).size or 0 for url in urls]


def _fetch(name: str, revision: str | None, listing: _Listing) -> ModelFolder:
    def download(file: str, at: str | None = listing.commit) -> str:
        return str(hub.hf_hub_download(name, file, revision=at, endpoint=constants.ENDPOINT))

    config, *_ = [download(file) for file in _SMALL if file in listing.listed]
    folder = _folder_of(config, name)
    read_recipe(folder, listing.weights)  # If it is to be refused, then before the long wait.
    for file in listing.wanted():
        if file in listing.listed:
            download(file)
        else:
            _absence(folder, file).parent.mkdir(parents=True, exist_ok=True)
            _absence(folder, file).touch()
    download(files.CONFIG, revision)  # This makes the cache note which commit the revision means.
    return folder


def _folder_of(config: str, name: str) -> ModelFolder:
    path = Path(config).parent
    return ModelFolder(path, name, commit=path.name)


def _absence(folder: ModelFolder, file: str) -> Path:
    """The mark by which the cache remembers that a commit has no such file."""
    return folder.path.parents[1] / ".no_exist" / folder.path.name / file


def _host() -> str:
    return str(urlsplit(constants.ENDPOINT).hostname or constants.ENDPOINT)


@contextmanager
def _quiet() -> Iterator[None]:
    logger = logging.getLogger("huggingface_hub")
    level, had_bars = logger.level, not utils.are_progress_bars_disabled()
    with warnings.catch_warnings(action="ignore"):
        logger.setLevel(logging.CRITICAL)
        utils.disable_progress_bars()
        try:
            yield
        finally:
            logger.setLevel(level)
            if had_bars:
                utils.enable_progress_bars()


@contextmanager
def _explained(label: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Each major release of the client has another HTTP library.
        raise InputError(_explanation(label, error)) from error


def _explanation(label: str, error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return (
            f"The encoder {label} is gated; accept its terms on {_host()}, "
            "and set HF_TOKEN to your access token."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return (
            f"The encoder {label} asks for a revision that {_host()} does not have; "
            "check what follows the @."
        )
    if status in (400, 401, 403, 404) or isinstance(error, errors.HFValidationError):
        return (
            f"The encoder {label} is neither a folder here nor a public model on {_host()}; "
            "check the spelling, or set HF_TOKEN if it is private."
        )
    if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
        return (
            f"The encoder {label} cannot be stored in {constants.HF_HUB_CACHE} ({error.strerror}); "
            "make room there, or set HF_HOME to another folder."
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        cause, cure = "HF_HUB_OFFLINE forbids fetching it", "unset that"
    elif status:
        cause, cure = f"{_host()} answered with error {status}", "try again later"
    else:
        cause, cure = f"{_host()} cannot be reached", "check the connection"
    return (
        f"The encoder {label} is not on this computer, and {cause}; "
        f"{cure}, or give a folder with the model."
    )
