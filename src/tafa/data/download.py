"""Gets a publisher's file: from the mirror if it is there, or else from the network."""

import gzip
import hashlib
import logging
import tarfile
import time
import zipfile
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from tafa.core import TafaError
from tafa.core.files import atomic
from tafa.data.source import RemoteFile

log = logging.getLogger(__name__)

BROKEN_ARCHIVES = EOFError, tarfile.TarError, zipfile.BadZipFile, zlib.error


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
            _check(file, content)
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


def _check(file: RemoteFile, content: bytes) -> None:
    """A checksum may be of the file as it is, or of its plain form: unpacked, or with LF ends."""
    is_packed = file.path.endswith(".gz")
    plain = gzip.decompress(content) if is_packed else content.replace(b"\r\n", b"\n")
    found = {hashlib.sha256(form).hexdigest() for form in (content, plain)}
    if file.sha256 and found.isdisjoint([file.sha256, *file.copies]):
        raise TafaError("its checksum is wrong")
    if file.lines and (lines := plain.strip().count(b"\n") + 1) != file.lines:
        raise TafaError(f"it has {lines:,} lines instead of {file.lines:,}")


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
