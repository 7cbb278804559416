"""Gets a publisher's file: from the mirror if it is there, or else from the network."""

import gzip
import hashlib
import logging
import tarfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from tafa.core import TafaError
from tafa.core.files import atomic
from tafa.data.source import RemoteFile

log = logging.getLogger(__name__)

BROKEN_ARCHIVES = EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error
GZIP_MARK = b"\x1f\x8b"


def fetch(
    file: RemoteFile,
    folder: Path,
    mirror: Path | None = None,
    attempts: int = 3,
    timeout: float = 30,
    pause: float = 2,
) -> Path:
    """Put the checked file at its path under `folder`. `pause` doubles with each retry."""
    places: list[tuple[Path | str, float]] = [(mirror / file.path, 0)] if mirror else []
    places += [(Path(file.installed), 0)] if file.installed else []
    places += [
        (url, pause * 2 ** (n - 1) if n else 0) for n in range(attempts) for url in file.urls
    ]
    failures: dict[str, object] = {}
    for place, wait in places:
        time.sleep(wait)
        try:
            content = (
                place.read_bytes() if isinstance(place, Path) else _download(place, file, timeout)
            )
            content = _checked(file, content)
        except (TafaError, OSError, *BROKEN_ARCHIVES) as error:
            failures[str(place)] = getattr(error, "strerror", None) or error
            log.warning("cannot use %s: %s", place, error)
        else:
            with atomic(folder / file.path) as scratch:
                scratch.write_bytes(content)
            return folder / file.path
    raise TafaError(_advice(file, mirror, failures))


def _download(url: str, file: RemoteFile, timeout: float) -> bytes:
    """The checksum is of the unpacked file, so pooch is given none for the archive."""
    with TemporaryDirectory() as scratch:
        downloader = pooch.HTTPDownloader(timeout=timeout)
        path = pooch.retrieve(url, None, "download", scratch, downloader=downloader)
        for member in file.members:
            unpacked = (pooch.Untar if url.endswith(".tgz") else pooch.Unzip)()(
                path, "download", None
            )
            if not (matches := [each for each in unpacked if Path(each).match(member)]):
                raise TafaError(f"the archive holds no {member}")
            path = min(matches, key=len)
        return Path(path).read_bytes()


def _checked(file: RemoteFile, content: bytes) -> bytes:
    """Refuse any other file. Return this one, packed or not as its path says."""
    is_packed = content.startswith(GZIP_MARK)
    plain = gzip.decompress(content) if is_packed else content
    if file.sha256 and not _matches(file, content):
        if not any(_matches(file, form) for form in _with_any_line_ends(plain)):
            raise TafaError("its checksum is wrong")
        if not file.path.endswith(".gz"):
            content = plain
    if file.lines and (lines := plain.strip().count(b"\n") + 1) != file.lines:
        raise TafaError(f"it has {lines:,} lines instead of {file.lines:,}")
    return gzip.compress(plain, 1) if file.path.endswith(".gz") and not is_packed else content


def _matches(file: RemoteFile, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() in (file.sha256, *file.copies)


def _with_any_line_ends(plain: bytes) -> Iterator[bytes]:
    yield plain
    if b"\0" not in plain:  # in a binary file, those bytes are data
        lines = plain.replace(b"\r\n", b"\n").removesuffix(b"\n")
        for end in (b"\n", b"\r\n"):
            yield (text := lines.replace(b"\n", end))
            yield text + end


def _advice(file: RemoteFile, mirror: Path | None, failures: dict[str, object]) -> str:
    lines = [f"cannot get {file.path}", *(f"  {place}: {why}" for place, why in failures.items())]
    if file.urls:
        unpack = f", unpack {' and from that '.join(file.members)}" if file.members else ""
        lines.append(f"Download {file.urls[0]}{unpack},")
    else:
        lines.append("It is a derived file with no public address. Get a copy,")
    if mirror:
        lines.append(f"and save it as {mirror / file.path}")
    else:
        lines.append(f"save it as FOLDER/{file.path}, and set TAFA_DATA_MIRROR=FOLDER")
    return "\n".join(lines)
