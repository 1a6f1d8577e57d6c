"""Finding a benchmark's files: under GRAPHDIS_DATA, in the cache, or at the publisher's."""

import hashlib
import logging
import os
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path, PurePosixPath

import platformdirs

from graphdis.errors import InputError
from graphdis.files import reading

log = logging.getLogger("graphdis")

TIMEOUT = (3, 10)  # seconds to connect, and to wait for the next bytes


def cache_folder() -> Path:
    return _folder("GRAPHDIS_CACHE") or platformdirs.user_cache_path("graphdis")


def _folder(variable: str) -> Path | None:
    return Path(value).expanduser() if (value := os.environ.get(variable)) else None


@dataclass(frozen=True)
class Source:
    """Files that checksums.txt lists in one folder, and where they are published."""

    folder: str
    url: str
    pattern: str = "*"

    @cached_property
    def checksums(self) -> dict[str, list[str]]:
        lines = files("graphdis.data").joinpath("checksums.txt").read_text("utf-8").splitlines()
        listed = {PurePosixPath(path): digests for path, *digests in map(str.split, lines)}
        here = (path for path in listed if str(path.parent) == self.folder)
        return {path.name: listed[path] for path in here if path.match(self.pattern)}

    def is_local(self) -> bool:
        return all(self._given(name) or self._cached(name).is_file() for name in self.checksums)

    def read(self) -> dict[str, bytes]:
        """Each file's bytes. These very bytes have matched their checksum."""
        contents = {name: self._read_local(name) for name in self.checksums}
        missing = [name for name, content in contents.items() if content is None]
        if missing:
            log.info("Downloading %s to %s", self.folder, cache_folder() / self.folder)
        for name in missing:
            self._download(name, missing)
        return {
            name: self._verified(self._cached(name)) if content is None else content
            for name, content in contents.items()
        }

    def read_one(self) -> bytes:
        (content,) = self.read().values()
        return content

    def _matches(self, name: str, content: bytes) -> bool:
        if hashlib.sha256(content).hexdigest() in self.checksums[name]:
            return True
        blob = hashlib.sha1(b"blob %d\0" % len(content) + content)
        return f"git:{blob.hexdigest()}" in self.checksums[name]

    def _given(self, name: str) -> Path | None:
        root = _folder("GRAPHDIS_DATA")
        return root / self.folder / name if root and (root / self.folder / name).is_file() else None

    def _cached(self, name: str) -> Path:
        return cache_folder() / self.folder / name

    def _read_local(self, name: str) -> bytes | None:
        if given := self._given(name):
            return self._verified(given)
        if self._cached(name).is_file():
            try:
                return self._verified(self._cached(name))
            except InputError:
                log.warning("%s is corrupt, and will be downloaded again.", self._cached(name))
        return None

    def _verified(self, path: Path) -> bytes:
        with reading(path):
            content = path.read_bytes()
        if not self._matches(path.name, content):
            raise InputError(
                f"{path} is corrupt: its checksum is wrong, as for a truncated file or a saved "
                f"HTML page. Replace it with {self.url}/{path.name}"
            )
        return content

    def _download(self, name: str, missing: list[str]) -> None:
        import pooch
        import requests

        mirror = os.environ.get("GRAPHDIS_MIRROR", "").rstrip("/")
        url = f"{mirror}/{self.folder}/{name}" if mirror else f"{self.url}/{name}"
        pooch.get_logger().setLevel(logging.WARNING)

        def fetch_and_check(url: str, draft: str, _: object) -> None:
            pooch.HTTPDownloader(timeout=TIMEOUT)(url, draft, None)
            if not self._matches(name, Path(draft).read_bytes()):
                raise ValueError(url)

        try:
            self._cached(name).unlink(missing_ok=True)  # if it is there, it is corrupt
            pooch.retrieve(url, None, name, self._cached(name).parent, downloader=fetch_and_check)
        except requests.exceptions.ChunkedEncodingError:
            cause = "it arrived corrupt, cut off part of the way"
        except requests.HTTPError as error:
            cause = f"the server answered {getattr(error.response, 'status_code', 'an error')}"
        except (requests.ConnectionError, requests.Timeout):
            cause = "the server cannot be reached"
        except OSError as error:
            cause = str(error)
        except ValueError:  # pooch throws the draft away
            cause = (
                "it arrived corrupt, with a wrong checksum, as a truncated file or an HTML page has"
            )
        else:
            return
        raise InputError(
            f"Cannot download {url}: {cause}.\n"
            f"To work offline, copy these files from {self.url}/\n"
            f"  {' '.join(missing[missing.index(name) :])}\n"
            f"into {self._cached(name).parent}, or into $GRAPHDIS_DATA/{self.folder}."
        )
