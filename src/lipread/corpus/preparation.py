"""Turning recordings into cached mouth crops, spectra and timed words."""

import json
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lipread.corpus.alignments import TimedWord
from lipread.corpus.cache import entry_path, filled
from lipread.corpus.examples import Example, examples_in
from lipread.corpus.labels import labels_of
from lipread.corpus.recordings import Recording
from lipread.errors import LipreadError
from lipread.language.words import ENGLISH
from lipread.parallel import Progress, in_processes, no_progress
from lipread.spectrum import SPEECH_LEVEL, analyse
from lipread.video.mouths import CropSettings, mouth_runs
from lipread.video.sound import Sound, has_sound, sound_of
from lipread.video.source import FPS, Video

PREPARATION_VERSION = 6
SPECTRUM_BLOCK_S = 20


@dataclass(frozen=True)
class Corpus:
    examples: list[Example]
    skipped: list[str]
    """One line for each recording or passage that was left out, with the reason."""


def prepare(
    recordings: list[Recording], settings: CropSettings, progress: Progress = no_progress, language: str = ENGLISH
) -> Corpus:
    missing = [recording for recording in recordings if not _entry(recording, settings, language).exists()]
    work = partial(_prepare, settings, language)
    # One recording alone keeps the cores for its own labelling.
    results = in_processes(work, missing) if len(missing) > 1 else map(work, missing)
    faults = {}
    for done, (recording, fault) in enumerate(zip(missing, results, strict=True), 1):
        faults[recording] = fault
        progress(done, len(missing))
    corpus = Corpus([], [])
    for recording in recordings:
        if fault := faults.get(recording):
            corpus.skipped.append(fault)
            continue
        examples, notes = examples_in(_entry(recording, settings, language), recording, settings.crops[0])
        corpus.examples.extend(examples)
        corpus.skipped.extend(f"{recording.video}: {note}" for note in notes)
    return corpus


def _entry(recording: Recording, settings: CropSettings, language: str) -> Path:
    labels = recording.labels if recording.labels and recording.labels.exists() else None
    return entry_path("examples", PREPARATION_VERSION, recording.video, labels, settings, language)


def _prepare(settings: CropSettings, language: str, recording: Recording) -> str | None:
    try:
        filled(_entry(recording, settings, language), partial(_fill, recording, settings, language))
    except LipreadError as error:
        return str(error)
    return None


def _fill(recording: Recording, settings: CropSettings, language: str, folder: Path) -> None:
    video = Video(recording.video)
    tracks = _save_tracks(video, settings, folder)
    with ExitStack() as stack:
        # The aligner knows only English, so other speech is taken as if it were silent.
        audible = language == ENGLISH and has_sound(recording.video)
        sound = stack.enter_context(sound_of(recording.video)) if audible else None
        labels = labels_of(recording, sound, video.duration, language)
        if sound and labels.sound_offset is not None:
            _save_spectrum(sound, labels.words, labels.sound_offset, video.duration, folder / "spectrum")
    description = {"tracks": tracks, "words": [asdict(word) for word in labels.words], "cues": labels.cues}
    (folder / "labels.json").write_text(json.dumps(description), encoding="utf-8")


def _save_tracks(video: Video, settings: CropSettings, folder: Path) -> list[dict[str, Any]]:
    """Write each face track to its own file. Where faces share the picture, keep the mouth that moves most."""
    tracks: list[dict[str, Any]] = []
    current: dict[int, dict[str, Any]] = {}
    for run in mouth_runs(video, settings):
        if run.face not in current:
            current[run.face] = {"file": f"track{len(tracks)}", "start": run.start, "motion": 0.0}
            tracks.append(current[run.face])
        track = current.pop(run.face) if run.ended else current[run.face]
        track["stop"] = run.stop
        track["motion"] += float(np.abs(np.diff(run.crops[:, 20:-20, 20:-20].astype(np.int16), axis=0)).sum())
        with (folder / track["file"]).open("ab") as file:
            file.write(run.crops.tobytes())
    kept: list[dict[str, Any]] = []
    for track in sorted(tracks, key=lambda track: -track["motion"]):
        if any(track["start"] < other["stop"] - 1 and other["start"] < track["stop"] - 1 for other in kept):
            (folder / track["file"]).unlink()
        else:
            kept.append(track)
    return sorted(kept, key=lambda track: track["start"])


def _save_spectrum(sound: Sound, words: list[TimedWord], offset: float, duration: float, path: Path) -> None:
    power = np.mean(
        [float(np.mean(sound.between(w.start + offset, w.end + offset + 0.01) ** 2)) for w in words[:500]] or [1.0]
    )
    gain = SPEECH_LEVEL / max(float(np.sqrt(power)), 1e-4)
    with path.open("wb") as file:
        for start in range(0, int(duration) + 1, SPECTRUM_BLOCK_S):
            frames = min(SPECTRUM_BLOCK_S * FPS, round((duration + 1 - start) * FPS))
            file.write(
                analyse(sound.between(start + offset, start + offset + frames / FPS) * gain)
                .astype(np.float16)
                .tobytes()
            )
