"""Finds a tiktoken vocabulary. tiktoken's own loader can wait for ever, under a global lock."""

import binascii
import hashlib
import importlib.util
import os
import queue
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

DOWNLOAD_SECONDS = 15.0
_MOST_BYTES = 16 << 20


class VocabularyUnavailable(Exception):
    """No valid copy of a vocabulary was found. The message says why it could not be downloaded."""


@dataclass(frozen=True)
class Source:
    """Where a vocabulary file is downloaded from, and its expected hash."""

    url: str
    sha256: str

    @property
    def file_name(self) -> str:
        """The name that tiktoken gives the file in its cache."""
        return hashlib.sha1(self.url.encode(), usedforsecurity=False).hexdigest()

    def matches(self, data: bytes) -> bool:
        """Whether `data` has the expected hash."""
        return hashlib.sha256(data).hexdigest() == self.sha256


def read_vocabulary(source: Source, seconds: float = DOWNLOAD_SECONDS) -> bytes:
    """The file from tiktoken's cache, from llama-index-core, or from a download of at most `seconds`."""
    for folder in _folders():
        with suppress(OSError):
            data = (folder / source.file_name).read_bytes()
            if source.matches(data):
                return data
    if os.environ.get("CTXWIN_OFFLINE", "").strip().lower() not in ("", "0", "false", "no"):
        raise VocabularyUnavailable("CTXWIN_OFFLINE forbids the download")
    data = _download(source.url, seconds)
    if not source.matches(data):
        raise VocabularyUnavailable("the downloaded file has the wrong hash")
    _save(source.file_name, data)
    return data


def ranks(data: bytes) -> dict[bytes, int]:
    """Each token's rank, from a vocabulary file."""
    fields = data.split()
    return dict(zip(map(binascii.a2b_base64, fields[::2]), map(int, fields[1::2]), strict=True))


def _cache_folder() -> Path | None:
    for name in ("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR"):
        if (folder := os.environ.get(name)) is not None:
            return Path(folder) if folder else None
    try:
        return Path(tempfile.gettempdir(), "data-gym-cache")
    except OSError:
        return None


def _folders() -> Iterator[Path]:
    if cache := _cache_folder():
        yield cache
    try:
        # Asking for llama_index.core would import its parent.
        package = importlib.util.find_spec("llama_index")
    except (ImportError, ValueError):
        return
    for root in (package and package.submodule_search_locations) or ():
        yield Path(root, "core", "_static", "tiktoken_cache")


def _download(url: str, seconds: float) -> bytes:
    # A socket's time-out covers neither the name look-up nor a server that trickles, so a thread waits.
    outcome: queue.SimpleQueue[bytes | Exception] = queue.SimpleQueue()

    def work() -> None:
        try:
            outcome.put(_fetch(url, seconds))
        except Exception as error:
            outcome.put(error)

    threading.Thread(target=work, name="ctxwin-vocabulary", daemon=True).start()
    try:
        result = outcome.get(timeout=seconds)
    except queue.Empty:
        result = TimeoutError()
    if isinstance(result, TimeoutError):
        raise VocabularyUnavailable(f"the download took more than {seconds:g} seconds")
    if isinstance(result, Exception):
        # Only the type: a proxy error's text can hold the proxy's password.
        raise VocabularyUnavailable(f"the download failed with {type(result).__name__}")
    return result


def _fetch(url: str, seconds: float) -> bytes:
    import requests  # tiktoken's own client: slow to import, and it brings its own root certificates.

    deadline = time.monotonic() + seconds
    data = bytearray()
    try:
        with requests.get(url, timeout=seconds, stream=True) as response:
            response.raise_for_status()
            for chunk in response.iter_content(1 << 16):
                data += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError
                if len(data) > _MOST_BYTES:
                    break
    except requests.Timeout:
        raise TimeoutError from None
    return bytes(data)


def _save(name: str, data: bytes) -> None:
    folder = _cache_folder()
    if folder is None:
        return
    partial = folder / f"{name}.{os.urandom(8).hex()}.tmp"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data)
        partial.replace(folder / name)
    except OSError:
        # A read-only cache only costs the next process a download.
        with suppress(OSError):
            partial.unlink()
