"""Reading users' text and writing results without ever leaving half a file."""

import os
import re
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lipread.errors import TextError

StrPath = str | os.PathLike[str]
DATA = Path(__file__).parent / "data"
MAX_TEXT_CHARACTERS = 5_000_000


def read_text(path: StrPath) -> str:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TEXT_CHARACTERS + 1)
    except OSError as error:
        raise TextError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise TextError(f"{path}: not UTF-8 text; save it again as UTF-8") from error
    if len(text) > MAX_TEXT_CHARACTERS:
        raise TextError(f"{path}: longer than the limit of {MAX_TEXT_CHARACTERS:,} characters")
    if "\0" in text:
        raise TextError(f"{path}: not UTF-8 text; save it again as UTF-8")
    return text


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is whole and on disk."""
    # As if the file were written in place: a link still leads to it, and a private file stays private.
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}.part{Path(path).suffix}")
    try:
        scratch.touch(target.stat().st_mode | stat.S_IWUSR if target.exists() else 0o666)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        if error.filename and Path(error.filename) != scratch:
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: StrPath, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def visible(folder: Path) -> list[Path]:
    """A folder's entries in natural order (2 before 10), without hidden and macOS side files."""

    def natural(entry: Path) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", entry.name)]

    return sorted((e for e in folder.iterdir() if not e.name.startswith((".", "__MACOSX"))), key=natural)
