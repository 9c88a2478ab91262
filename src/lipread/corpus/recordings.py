"""Finding videos and the files that say what is spoken in them."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lipread.errors import LipreadError
from lipread.files import StrPath, path_of, visible
from lipread.video.source import find_videos

FINGERPRINT_BYTES = 65_536
SUBTITLES = (".srt", ".vtt")
LANGUAGE_TAG = re.compile(r"\.en(g|[-_]\w\w)?$", re.IGNORECASE)
SCRIPT_SUFFIXES = (".txt", *SUBTITLES)
LABEL_SUFFIXES = (".textgrid", ".align", *SCRIPT_SUFFIXES)
"""In order of preference: a TextGrid holds the user's own corrections, and subtitles may be our guesses."""


@dataclass(frozen=True)
class Recording:
    video: Path
    labels: Path | None = None

    @property
    def speaker(self) -> str:
        return self.video.absolute().parent.name


def find_recordings(paths: StrPath | Iterable[StrPath], script: StrPath | None = None) -> list[Recording]:
    """Every video at or below the paths, with the labels beside it or in GRID's `alignments` folder."""
    if script and not Path(path_of("the script", script)).is_file():
        raise LipreadError(f"{script}: no such file")
    recordings: dict[Path, Recording] = {}
    beside = _Beside()
    listed = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str | bytes) else [paths]
    if not listed:
        raise LipreadError("no videos or folders were given")
    for path in (Path(path_of("the data", path)) for path in listed):
        if not path.exists():
            raise LipreadError(f"{path}: no such file or folder")
        videos = list(find_videos(path))
        if not videos:
            raise LipreadError(f"{path}: holds no videos")
        # GRID's alignment folders are mislabelled for many speakers, but clip names are unique.
        published = {
            file.stem: file
            for root in (path, *path.absolute().parents[:2])
            for file in root.glob("alignments/*/*.align")
        }
        for video in videos:
            labels = Path(script) if script else beside.find(video, LABEL_SUFFIXES) or published.get(video.stem)
            recordings[video.absolute()] = Recording(video, labels)
    return list(recordings.values())


def scripts_beside(videos: Iterable[StrPath]) -> list[Path | None]:
    beside = _Beside()
    return [beside.find(Path(video), SCRIPT_SUFFIXES) if Path(video).exists() else None for video in videos]


class _Beside:
    """Finds the files named after a video, listing each folder once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, Path]] = {}

    def find(self, video: Path, suffixes: tuple[str, ...]) -> Path | None:
        folder = video.absolute().parent
        if folder not in self._folders:
            entries = visible(folder)
            # Subtitles are often named as talk.en.srt.
            self._folders[folder] = {
                LANGUAGE_TAG.sub("", e.stem) + e.suffix.lower(): e for e in entries if e.suffix.lower() in SUBTITLES
            }
            self._folders[folder] |= {entry.stem + entry.suffix.lower(): entry for entry in entries}
        return next(filter(None, (self._folders[folder].get(video.stem + suffix) for suffix in suffixes)), None)


def fingerprint(video: Path) -> str:
    """Tells whether a model was trained on a video, without recording its name or place."""
    try:
        with (video if video.is_file() else visible(video)[0]).open("rb") as file:
            return f"{zlib.crc32(file.read(FINGERPRINT_BYTES)):08x}"
    except PermissionError:
        return "unreadable"
