"""Gets a publisher's file: from the mirror if it is there, or else from the network."""

import hashlib
import io
import logging
import time
import urllib.error
import urllib.request
import zipfile
import zlib
from http.client import HTTPException
from pathlib import Path
from typing import IO

from tafa import __version__
from tafa.core import TafaError
from tafa.core.files import atomic
from tafa.data.sources import RemoteFile

log = logging.getLogger(__name__)

MAX_BYTES = 500 * 2**20  # the largest real file is about a fifth of this


class WrongContent(Exception):
    """What came is not the file that was expected."""


FAILURES = (WrongContent, OSError, HTTPException, zipfile.BadZipFile, zlib.error, EOFError)


def fetch(
    file: RemoteFile,
    folder: Path,
    mirror: Path | None = None,
    attempts: int = 3,
    timeout: float = 30,
    pause: float = 2,
) -> Path:
    """Put the checked file at its path under `folder`. `pause` doubles with each retry."""
    failures: dict[str, object] = {}
    content = _from_mirror(file, mirror, failures) or _from_network(
        file, attempts, timeout, pause, failures
    )
    if content is None:
        raise TafaError(_advice(file, mirror, failures))
    with atomic(folder / file.path) as scratch:
        scratch.write_bytes(content)
    return folder / file.path


def _from_mirror(
    file: RemoteFile, mirror: Path | None, failures: dict[str, object]
) -> bytes | None:
    if mirror is None:
        return None
    try:
        return _checked(file, (mirror / file.path).read_bytes())
    except FAILURES as error:
        failures[str(mirror / file.path)] = getattr(error, "strerror", None) or error
        log.warning("not using %s: %s", mirror / file.path, error)
        return None


def _from_network(
    file: RemoteFile, attempts: int, timeout: float, pause: float, failures: dict[str, object]
) -> bytes | None:
    for url in file.urls:
        for attempt in range(attempts):
            time.sleep(pause * 2 ** (attempt - 1) if attempt else 0)
            try:
                return _checked(file, _unpack(_download(url, timeout), file.members))
            except FAILURES as error:
                failures[url] = error
                log.warning("attempt %d at %s failed: %s", attempt + 1, url, error)
                if isinstance(error, urllib.error.HTTPError) and error.code in (403, 404, 410):
                    break
    return None


def _download(url: str, timeout: float) -> bytes:
    request = urllib.request.Request(url, headers={"User-Agent": f"tafa/{__version__}"})
    with urllib.request.urlopen(request, timeout=timeout) as reply:
        content = _limited(reply)
        if reply.length:
            raise WrongContent(f"the reply was cut off after {len(content)} bytes")
        return content


def _unpack(content: bytes, members: tuple[str, ...]) -> bytes:
    for member in members:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = [name for name in archive.namelist() if f"/{name}".endswith(f"/{member}")]
            if not names:
                raise WrongContent(f"the archive holds no {member}")
            with archive.open(min(names, key=len)) as stream:
                content = _limited(stream)
    return content


def _limited(stream: IO[bytes]) -> bytes:
    content = bytearray()
    while chunk := stream.read(2**20):
        content += chunk
        if len(content) > MAX_BYTES:
            raise WrongContent(f"it is larger than {MAX_BYTES // 2**20} MB")
    return bytes(content)


def _checked(file: RemoteFile, content: bytes) -> bytes:
    plain = content if file.path.endswith(".gz") else content.replace(b"\r\n", b"\n")
    if file.sha256 and hashlib.sha256(plain).hexdigest() != file.sha256:
        raise WrongContent("its checksum is wrong")
    if file.lines and (lines := plain.strip().count(b"\n") + 1) != file.lines:
        raise WrongContent(f"it has {lines:,} lines instead of {file.lines:,}")
    return content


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
