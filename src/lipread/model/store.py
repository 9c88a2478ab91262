"""Named models: a folder for each under the user's data folder, and which of them is the default."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from lipread.errors import ModelError
from lipread.files import DATA, StrPath, read_text, write_text
from lipread.model.catalogue import CATALOGUE, VOICES
from lipread.scratch import scratch_folder

BUNDLED, BUNDLED_FILE = "bundled", DATA / "bundled.lipread"
MODEL_FILE = "model.lipread"
NAME = re.compile(r"\w([\w.-]{0,62}\w)?")
RESERVED = (BUNDLED, "none", "learned", *VOICES)


def data_folder() -> Path:
    return Path(os.environ.get("LIPREAD_HOME") or platformdirs.user_data_dir("lipread", appauthor=False))


def models_folder() -> Path:
    return data_folder() / "models"


def model_file(name: str) -> Path:
    return models_folder() / name / MODEL_FILE


def installed() -> list[str]:
    return sorted(f.parent.name for f in models_folder().glob(f"*/{MODEL_FILE}") if NAME.fullmatch(f.parent.name))


def voice_folder(name: str) -> Path:
    return data_folder() / "voices" / name


def has_voice(name: str) -> bool:
    return name in VOICES and voice_folder(name).is_dir()


def default_name() -> str:
    choice = data_folder() / "default-model"
    name = read_text(choice).strip() if choice.exists() else BUNDLED
    return name if name in installed() else BUNDLED


def locate(model: StrPath | None) -> Path:
    """The file of a model given by name or by path. With neither, the default's."""
    if not isinstance(model, str | os.PathLike | None):
        raise ModelError(f"a model is a Model, a name or a path, not {type(model).__name__}")
    name = default_name() if model is None else os.fspath(model)
    if name == BUNDLED:
        return BUNDLED_FILE
    if model is not None and Path(name).is_file():
        return Path(name)
    if name in installed():
        return model_file(name)
    if name in CATALOGUE:
        raise _not_installed(name)
    if NAME.fullmatch(name) and not Path(name).suffix and not Path(name).exists():
        raise ModelError(f"{name}: no such file, and `lipread models` lists no model of that name")
    return Path(name)


def use(name: str) -> None:
    if name in VOICES:
        raise ModelError(f"{name}: is a voice; choose it with --voice")
    if name not in (BUNDLED, *installed()):
        raise _not_installed(name)
    write_text(data_folder() / "default-model", name)


def remove(name: str) -> None:
    """Also removes what a stopped download left."""
    if name == BUNDLED:
        raise ModelError("the bundled model is part of lipread, and cannot be removed")
    begun = name in CATALOGUE | VOICES and downloads_folder(name).exists()
    if not (name in installed() or has_voice(name) or begun):
        raise _not_installed(name)
    if default_name() == name:
        use(BUNDLED)
    model_file(name).unlink(missing_ok=True)
    for folder in filter(Path.exists, (models_folder() / name, voice_folder(name), downloads_folder(name))):
        shutil.rmtree(folder)


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Keeps other processes and threads from changing a model file between our reading and writing it."""
    from filelock import FileLock

    key = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(path)))).hexdigest()[:32]
    (data_folder() / "locks").mkdir(parents=True, exist_ok=True)
    with FileLock(data_folder() / "locks" / key):
        yield


def downloads_folder(name: str) -> Path:
    return data_folder() / "downloads" / name


def check_free(name: str) -> None:
    if not NAME.fullmatch(name) or name.casefold() in RESERVED:
        raise ModelError(f'"{name}" cannot name a model; use up to 64 letters, digits, dots and hyphens')
    if name.casefold() in map(str.casefold, installed()):
        raise ModelError(f"{name}: already installed; choose another name, or run `lipread models remove {name}`")


@contextmanager
def installing(name: str) -> Iterator[Path]:
    """Yield a scratch folder, which becomes the named model only once it is whole."""
    check_free(name)
    models_folder().mkdir(parents=True, exist_ok=True)
    with scratch_folder(models_folder()) as scratch:
        Path(scratch, name).mkdir()
        yield Path(scratch, name)
        check_free(name)
        # A removal that was stopped leaves a folder with no model in it.
        shutil.rmtree(models_folder() / name, ignore_errors=True)
        Path(scratch, name).rename(models_folder() / name)


def _not_installed(name: str) -> ModelError:
    fix = f"run `lipread models get {name}`" if name in CATALOGUE else "`lipread models` lists those that are"
    return ModelError(f"{name}: not installed; {fix}")
