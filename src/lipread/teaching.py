"""Adding taught phrases to a model, and removing them."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from lipread.corpus.recordings import fingerprint
from lipread.decoding.movement import FAINT, moving, trimmed
from lipread.decoding.takes import embedding_of
from lipread.engines.interface import open_engine
from lipread.errors import LipreadError, VideoError
from lipread.files import StrPath, path_of, visible
from lipread.model.file import GivenModel, Model, model_of
from lipread.model.takes import Take, with_one_spelling
from lipread.parallel import in_threads
from lipread.video.crops import TAKE_CROPS, Views
from lipread.video.mouths import CropSettings, joined, mouth_runs
from lipread.video.source import FPS, Video, find_videos

MAX_PHRASE_CHARACTERS = 200
MAX_TAKE_S = 30
MAX_TAKES = 2000


def tidy_phrase(text: str) -> str:
    """One line, with accents stored the same way whichever system named the folder."""
    spaced = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)
    printable = " ".join(unicodedata.normalize("NFC", spaced).split())
    if not 0 < len(printable) <= MAX_PHRASE_CHARACTERS:
        raise LipreadError(f"a phrase needs from 1 to {MAX_PHRASE_CHARACTERS} characters")
    return printable


def make_take(phrase: str, views: Views, source: str = "") -> Take:
    if not moving(views, FAINT).any():
        raise VideoError("the lips do not move in it")
    kept = trimmed(views, margin=12)
    return Take(tidy_phrase(phrase), Views({crop: np.array(views[kept].view(crop)) for crop in TAKE_CROPS}), source)


def takes_in(folder: StrPath, mouth_only: bool = False) -> tuple[list[Take], list[LipreadError]]:
    """A take from each FOLDER/<phrase>/<video>, and the errors of those that give none."""
    if not Path(folder).is_dir():
        raise LipreadError(f"{folder}: no such folder")
    videos = [(entry.name, video) for entry in visible(Path(folder)) if entry.is_dir() for video in find_videos(entry)]
    if not videos:
        raise LipreadError(f"{folder}: holds no takes; lay them out as {Path(folder, '<phrase>', '<video>')}")

    def attempt(job: tuple[str, Path]) -> Take | LipreadError:
        try:
            return _take(*job, CropSettings(mouth_only, TAKE_CROPS))
        except LipreadError as error:
            return error

    results = list(in_threads(attempt, videos))
    return [r for r in results if isinstance(r, Take)], [r for r in results if isinstance(r, LipreadError)]


def _take(phrase: str, video: Path, settings: CropSettings) -> Take:
    runs = []
    for run in mouth_runs(Video(video), settings):
        if run.stop > MAX_TAKE_S * FPS:
            raise VideoError(f"{video}: longer than the limit of {MAX_TAKE_S} s for a take")
        runs.append(run)
    try:
        return make_take(
            phrase,
            max((track.views for track in joined(runs)), key=lambda views: int(moving(views).sum())),
            fingerprint(video),
        )
    except LipreadError as error:
        raise VideoError(f"{video}: {error}") from None


def with_takes(model: Model, takes: Iterable[Take]) -> Model:
    """The model with these takes too. One that it already holds is not added twice."""
    merged = with_one_spelling((*model.takes, *takes))
    if len(merged) > MAX_TAKES:
        raise LipreadError(f"a model holds at most {MAX_TAKES} takes")
    if model.network.base:
        # Worked out now, so that they are saved with the takes and reading starts at once.
        engine = open_engine(model.network)
        for take in merged:
            embedding_of(take, engine)
    return replace(model, takes=merged)


def without_phrases(model: Model, phrases: Iterable[str]) -> Model:
    unwanted = {_taught(model, phrase) for phrase in phrases}
    return replace(model, takes=tuple(take for take in model.takes if take.phrase not in unwanted))


def without_takes(model: Model, names: Iterable[str]) -> Model:
    unwanted = set(names)
    if unknown := unwanted - {take.name for take in model.takes}:
        raise LipreadError(f"there is no take {min(unknown)}")
    return replace(model, takes=tuple(take for take in model.takes if take.name not in unwanted))


def with_phrase_renamed(model: Model, old: str, new: str) -> Model:
    """If the new wording is another phrase's, the two become one."""
    old, new = _taught(model, old), tidy_phrase(new)
    return replace(
        model, takes=with_one_spelling(replace(t, phrase=new) if t.phrase == old else t for t in model.takes)
    )


def _taught(model: Model, phrase: str) -> str:
    for taught in model.phrases:
        if taught.casefold() == tidy_phrase(phrase).casefold():
            return taught
    raise LipreadError(f'"{phrase}" is not among the taught phrases')


def teach(folder: StrPath, start: GivenModel = None, *, mouth_only: bool = False) -> Model:
    """`start`, or the default model, with the takes in FOLDER/<phrase>/ added. Any bad take is an error."""
    takes, errors = takes_in(path_of("folder", folder), mouth_only)
    if errors:
        raise errors[0]
    return with_takes(model_of(start), takes)
