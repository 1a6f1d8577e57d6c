"""Finding a benchmark's files: under GRAPHDIS_DATA, in the cache, or at the publisher's."""

import hashlib
import logging
import os
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path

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
    """The files that sha256sums.txt lists under one folder, and where they are published."""

    folder: str
    url: str

    @cached_property
    def checksums(self) -> dict[str, str]:
        lines = files("graphdis.data").joinpath("sha256sums.txt").read_text("utf-8").splitlines()
        listed = {Path(path): digest for digest, path in map(str.split, lines)}
        return {p.name: digest for p, digest in listed.items() if p.parent == Path(self.folder)}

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
        if hashlib.sha256(content).hexdigest() != self.checksums[path.name]:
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
        try:
            pooch.retrieve(
                url,
                f"sha256:{self.checksums[name]}",
                name,
                self._cached(name).parent,
                downloader=pooch.HTTPDownloader(timeout=TIMEOUT),
            )
        except requests.exceptions.ChunkedEncodingError:
            cause = "it arrived corrupt, cut off part of the way"
        except requests.HTTPError as error:
            cause = f"the server answered {getattr(error.response, 'status_code', 'an error')}"
        except (requests.ConnectionError, requests.Timeout):
            cause = "the server cannot be reached"
        except OSError as error:
            cause = str(error)
        except ValueError:  # pooch has checked the download and thrown it away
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
