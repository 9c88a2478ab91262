"""A few seconds of one mouth with its words, read from the cache only when needed."""

import itertools
import json
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lipread.arrays import Floats, Pixels
from lipread.corpus.alignments import UNKNOWN, TimedWord
from lipread.corpus.recordings import Recording
from lipread.language.subtitles import Cue
from lipread.spectrum import SPECTRA_PER_FRAME, SPECTRUM_SIZE
from lipread.transcript import Phoneme
from lipread.video.crops import Crop
from lipread.video.source import FPS

CUT_PAUSE_S = 0.6
MAX_EXAMPLE_S = 8.0
MAX_MARGIN_S = 1.2
CUE_MARGIN_S, MAX_CUED_S = 0.5, 30


@dataclass(frozen=True)
class Example:
    """Frames `start` to `stop` of a video. Word times count from the start of the video."""

    video: Path
    speaker: str
    crop: Crop
    track: Path
    track_frames: range
    start: int
    stop: int
    words: tuple[TimedWord, ...]
    has_audio: bool
    whole: bool = True
    """False where a neighbouring passage was left out, so that this may be part of a sentence."""
    lag: float = 0.0
    """How far the picture lags the sound, in seconds. The words' times and the spectrum allow for it."""

    @property
    def frames(self) -> int:
        return self.stop - self.start

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    @property
    def timed(self) -> bool:
        return self.words[-1].end > 0

    def with_lag(self, lag: float) -> "Example":
        change, frames, track = lag - self.lag, round(lag * FPS) - round(self.lag * FPS), self.track_frames
        if not change:
            return self
        start = self.start if self.start == track.start else min(max(self.start + frames, track.start), track.stop - 2)
        stop = self.stop if self.stop == track.stop else min(max(self.stop + frames, start + 2), track.stop)
        words = tuple(word.moved(word.start + change, word.end + change) for word in self.words)
        return replace(self, start=start, stop=stop, words=words, lag=lag)

    def crops(self) -> Pixels:
        size = self.crop.height * self.crop.width
        pixels = np.fromfile(
            self.track, np.uint8, self.frames * size, offset=(self.start - self.track_frames.start) * size
        )
        return pixels.reshape(-1, *self.crop.shape)

    def spectrum(self) -> Floats:
        """(frames * SPECTRA_PER_FRAME, SPECTRUM_SIZE), for an example with audio."""
        hops = np.arange(self.start * SPECTRA_PER_FRAME, self.stop * SPECTRA_PER_FRAME)
        hops = (hops - round(self.lag * FPS * SPECTRA_PER_FRAME)).clip(0)
        file, first = self.track.with_name("spectrum"), int(hops[0]) * SPECTRUM_SIZE
        values = np.fromfile(file, np.float16, len(hops) * SPECTRUM_SIZE, offset=2 * first).reshape(-1, SPECTRUM_SIZE)
        return np.asarray(values.take(hops - hops[0], axis=0, mode="clip"), np.float32)

    def cut_at_pauses(self) -> list["Example"]:
        words = self.words
        gaps = np.array([after.start - before.end for before, after in itertools.pairwise(words)])
        cuts = {i + 1 for i in np.flatnonzero(gaps >= CUT_PAUSE_S).tolist()}
        first = 0
        for i, word in enumerate(words):
            if i in cuts:
                first = i
            elif word.end - words[first].start > MAX_EXAMPLE_S and i > first:
                first += int(gaps[first:i].argmax()) + 1
                cuts.add(first)
        bounds = [0, *sorted(cuts), len(words)]
        edges = [self.start, *(round((words[i - 1].end + words[i].start) / 2 * FPS) for i in bounds[1:-1]), self.stop]
        return [
            replace(
                self,
                start=max(edges[n], int((words[first].start - MAX_MARGIN_S) * FPS)),
                stop=min(edges[n + 1], int((words[last - 1].end + MAX_MARGIN_S) * FPS)),
                words=words[first:last],
                whole=self.whole or 0 < n < len(bounds) - 2,
            )
            for n, (first, last) in enumerate(itertools.pairwise(bounds))
        ]


def examples_in(entry: Path, recording: Recording, crop: Crop) -> tuple[list[Example], list[str]]:
    """A prepared recording's examples, and notes on what they leave out."""
    saved = json.loads((entry / "labels.json").read_text(encoding="utf-8"))
    words = [
        TimedWord(w["word"], w["start"], w["end"], tuple(Phoneme(**p | {"alternatives": ()}) for p in w["phonemes"]))
        for w in saved["words"]
    ]
    has_audio = (entry / "spectrum").exists()
    if not words:
        return [], ["its labels hold no words"]
    spans = {entry / track["file"]: range(track["start"], track["stop"]) for track in saved["tracks"]}
    tracks = [
        Example(recording.video, recording.speaker, crop, file, span, span.start, span.stop, (), has_audio)
        for file, span in spans.items()
    ]
    if saved["cues"]:
        return _cued(tracks, [Cue(*cue) for cue in saved["cues"]])
    if words[-1].end == 0:
        if len(tracks) > 1:
            return [], [
                "the face is lost part of the way through, and there is no sound to tell which words were missed"
            ]
        return [replace(tracks[0], words=tuple(words))], []
    examples = [piece for track in tracks for passage in _passages(track, words) for piece in passage.cut_at_pauses()]
    examples = [example for example in examples if example.frames > 1]
    notes = []
    if unknown := [word.end - word.start for word in words if word.word == UNKNOWN]:
        notes.append(f"left out {sum(unknown):.1f} s of speech that does not match the script")
    if unseen := len(words) - len(unknown) - sum(len(example.words) for example in examples):
        notes.append(f"left out {unseen} words spoken while no face was in view")
    return examples, notes


def _cued(tracks: list[Example], cues: list[Cue]) -> tuple[list[Example], list[str]]:
    """An untimed example for each cue, or each run of cues with no pause between, since their times are rough."""
    runs = cues[:1]
    for cue in cues[1:]:
        last = runs[-1]
        if cue.start - last.end < CUE_MARGIN_S and cue.end - last.start < MAX_CUED_S:
            runs[-1] = Cue(last.start, max(last.end, cue.end), f"{last.text} {cue.text}")
        else:
            runs.append(cue)
    between = [0, *((before.end + after.start) / 2 for before, after in itertools.pairwise(runs)), math.inf]
    examples = []
    for cue, (earliest, latest) in zip(runs, itertools.pairwise(between), strict=True):
        start, stop = (
            round(max(cue.start - CUE_MARGIN_S, earliest) * FPS),
            round(min(cue.end + CUE_MARGIN_S, latest) * FPS),
        )
        words, slack = tuple(TimedWord(word, 0, 0) for word in cue.text.split()), 2 * CUE_MARGIN_S * FPS
        seen = (t for t in tracks if t.start - slack <= start < t.stop and t.start < stop <= t.stop + slack)
        examples += [replace(t, start=max(start, t.start), stop=min(stop, t.stop), words=words) for t in seen][:1]
    examples = [example for example in examples if example.frames > 1]
    unseen = len(runs) - len(examples)
    return examples, [f"left out {unseen} cues during which no face was in view"] if unseen else []


def _passages(track: Example, words: list[TimedWord]) -> list[Example]:
    """The parts of a track between speech that is unknown or runs out of view."""
    passages, start, whole = [], track.start, True
    group: list[TimedWord] = []
    for word in words:
        first, last = round(word.start * FPS), round(word.end * FPS)
        if last < track.start or first > track.stop:
            continue
        if word.word != UNKNOWN and track.start - 1 <= first and last <= track.stop + 1:
            group.append(word)
            continue
        if group:
            whole &= word.start - group[-1].end > CUT_PAUSE_S / 2
            passages.append(replace(track, start=start, stop=min(first, track.stop), words=tuple(group), whole=whole))
        group, start, whole = [], max(last, track.start), False
    if group:
        passages.append(replace(track, start=start, words=tuple(group), whole=whole))
    return passages
