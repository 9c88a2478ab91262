"""Fetching speakers of the GRID corpus as it is published, resumably."""

import http.client
import urllib.error
import urllib.request
import zipfile
import zlib
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path

from lipread.errors import LipreadError
from lipread.parallel import Progress, no_progress

ZENODO = "https://zenodo.org/records/3625687/files"
SPEAKERS = tuple(f"s{number}" for number in range(1, 35) if number != 21)
BLOCK_BYTES = 1 << 16
TIMEOUT_S = 60


def archive_names(speakers: Iterable[str]) -> list[str]:
    names = [speaker if speaker.startswith("s") else f"s{speaker}" for speaker in speakers]
    if unknown := [name for name in names if name not in SPEAKERS]:
        raise LipreadError(f"GRID has no video of {unknown[0]}; its speakers are s1 to s34, less s21")
    return ["alignments", *dict.fromkeys(names)]


def download(name: str, folder: Path, source: str = ZENODO, progress: Progress = no_progress) -> None:
    """Fetch and unpack one archive, which gives the folder `name`. The zip's own checksums vouch for it."""
    if (folder / name).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / f".{name}.zip"
    try:
        _fetch(f"{source}/{name}.zip?download=1", partial, progress)
    except (urllib.error.URLError, http.client.HTTPException, ConnectionError, TimeoutError) as error:
        raise LipreadError(f"{name}.zip: download stopped ({error}); run the command again to go on") from error
    unpacked = folder / f".{name}"
    try:
        with zipfile.ZipFile(partial) as archive:
            wanted = [
                m
                for m in archive.namelist()
                if m.startswith(f"{name}/") and "/." not in m and m.endswith((".mpg", ".align"))
            ]
            if not wanted:
                raise zipfile.BadZipFile
            archive.extractall(unpacked, wanted)
    except (zipfile.BadZipFile, zlib.error) as error:
        partial.unlink()
        raise LipreadError(f"{name}.zip: arrived damaged; run the command again to fetch it afresh") from error
    (unpacked / name).rename(folder / name)
    unpacked.rmdir()
    partial.unlink()


def _fetch(url: str, path: Path, progress: Progress) -> None:
    have = path.stat().st_size if path.exists() else 0
    try:
        response = urllib.request.urlopen(
            urllib.request.Request(url, headers={"Range": f"bytes={have}-"}), timeout=TIMEOUT_S
        )
    except urllib.error.HTTPError as error:
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            return
        raise
    with response, path.open("ab" if response.status == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
        total = file.tell() + int(response.headers.get("Content-Length", 0))
        while block := response.read(BLOCK_BYTES):
            file.write(block)
            progress(file.tell(), total)
        if file.tell() < total:
            raise ConnectionError("the connection closed early")
