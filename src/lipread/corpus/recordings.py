"""Finding videos and the files that say what is spoken in them."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from lipread.errors import LipreadError
from lipread.files import StrPath, visible
from lipread.video.source import find_videos

FINGERPRINT_BYTES = 65_536
LABEL_SUFFIXES = (".textgrid", ".align", ".txt")
"""In order of preference: a TextGrid holds the user's own corrections."""


@dataclass(frozen=True)
class Recording:
    video: Path
    labels: Path | None = None

    @property
    def speaker(self) -> str:
        return self.video.absolute().parent.name


def find_recordings(paths: Iterable[StrPath], script: StrPath | None = None) -> list[Recording]:
    """Every video at or below the paths, with the labels beside it or in GRID's `alignments` folder."""
    if script and not Path(script).is_file():
        raise LipreadError(f"{script}: no such file")
    recordings: dict[Path, Recording] = {}
    beside: dict[Path, dict[str, Path]] = {}
    for path in map(Path, paths):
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
            folder = video.absolute().parent
            if folder not in beside:
                beside[folder] = {e.stem + e.suffix.lower(): e for e in visible(folder)}
            found = (beside[folder].get(video.stem + suffix) for suffix in LABEL_SUFFIXES)
            labels = Path(script) if script else next(filter(None, found), published.get(video.stem))
            recordings[video.absolute()] = Recording(video, labels)
    return list(recordings.values())


def fingerprint(video: Path) -> str:
    """Tells whether a model was trained on a video, without recording its name or place."""
    with (video if video.is_file() else visible(video)[0]).open("rb") as file:
        return f"{zlib.crc32(file.read(FINGERPRINT_BYTES)):08x}"
