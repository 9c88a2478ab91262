"""Reading users' text and writing results without ever leaving half a file."""

import errno
import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lipread.errors import LipreadError, TextError
from lipread.scratch import PREFIX, scratch_folder

StrPath = str | os.PathLike[str]
DATA = Path(__file__).parent / "data"
MAX_TEXT_CHARACTERS = 5_000_000


def path_of(name: str, given: object) -> StrPath:
    if not isinstance(given, str | os.PathLike):
        raise LipreadError(f"{name} must be a path, not {type(given).__name__}")
    return given


def read_text(path: StrPath, limit: int = MAX_TEXT_CHARACTERS) -> str:
    """UTF-8, or whichever Unicode encoding a byte-order mark names, with any line ends."""
    import webencodings

    try:
        with Path(path_of("a text file", path)).open("rb") as file:
            contents = file.read(4 * limit + 1)
        text = webencodings.decode(contents, "utf-8", "strict")[0] if len(contents) <= 4 * limit else None
    except OSError as error:
        raise TextError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise TextError(f"{path}: not UTF-8 text; save it again as UTF-8") from error
    if text is None or len(text) > limit:
        raise TextError(f"{path}: longer than the limit of {limit:,} characters")
    if "\0" in text:
        raise TextError(f"{path}: not UTF-8 text; save it again as UTF-8")
    return io.StringIO(text, newline=None).read()


def is_read_only(path: Path) -> bool:
    # Its mode too, since an administrator's access says nothing of what the owner meant.
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole and on disk."""
    # As if the file were written in place: a link still leads to it, and a private file stays private.
    target = Path(os.path.realpath(path_of("the output", path)))
    if is_read_only(target):
        raise PermissionError(errno.EACCES, "Is read-only", str(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with scratch_folder(target.parent) as folder:
            scratch = folder / f"new{Path(path).suffix}"
            scratch.touch(target.stat().st_mode if target.exists() else 0o666)
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
    except OSError as error:
        if error.filename and not str(error.filename).startswith(str(target.parent / PREFIX)):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def visible(folder: Path) -> list[Path]:
    """A folder's entries in natural order (2 before 10), without hidden and macOS side files."""

    def natural(entry: Path) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", entry.name)]

    return sorted((e for e in folder.iterdir() if not e.name.startswith((".", "__MACOSX"))), key=natural)
