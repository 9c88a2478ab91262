"""A video as the library's callers give it: a path, bytes or a file object."""

import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from lipread.errors import VideoError
from lipread.files import StrPath
from lipread.scratch import scratch_folder

GivenVideo = StrPath | bytes | bytearray | memoryview | IO[bytes]


@dataclass(frozen=True)
class Named:
    """Opens as `path`, but goes by `name` in results and messages."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return self.name


@contextmanager
def on_disk(video: GivenVideo) -> Iterator[StrPath]:
    """Reading seeks, and opens a video more than once, so all but a path is copied to a private folder."""
    if isinstance(video, str | os.PathLike):
        yield video
        return
    file = io.BytesIO(video) if isinstance(video, bytes | bytearray | memoryview) else video
    if not hasattr(file, "read") or isinstance(file, io.TextIOBase):
        raise VideoError(
            f"a video is a path, bytes or a binary file object, not {type(video).__name__}; `stream` takes frames"
        )
    if isinstance(file, io.IOBase) and file.seekable():
        file.seek(0)
    with scratch_folder() as folder:
        with (folder / "video").open("wb") as copy:
            shutil.copyfileobj(file, copy)
        yield Named(folder / "video", str(getattr(file, "name", "<bytes>")))
