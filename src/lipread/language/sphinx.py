"""Where pocketsphinx keeps its English models, and letting it open files."""

import locale
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

_locale_lock = Lock()


def sphinx_file(name: str) -> Path:
    # Found without importing the package, which reading with a grammar does not need.
    spec = find_spec("pocketsphinx")
    assert spec and spec.origin
    return Path(spec.origin).parent / "model" / "en-us" / name


@contextmanager
def utf8_paths() -> Iterator[None]:
    """It gives `fopen` paths in UTF-8, which Windows takes as such only in a UTF-8 locale."""
    with _locale_lock:
        before = locale.setlocale(locale.LC_CTYPE)
        locale.setlocale(locale.LC_CTYPE, ".UTF-8" if sys.platform == "win32" else before)
        try:
            yield
        finally:
            locale.setlocale(locale.LC_CTYPE, before)
