"""Training windows, drawn from the cache: natural stretches, and words spliced into new orders."""

import itertools
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipread.arrays import Flags, Floats, Ints
from lipread.corpus.examples import Example
from lipread.corpus.targets import phoneme_targets
from lipread.engines.small.outputs import STEPS_PER_FRAME
from lipread.language.phonemes import PHONEMES, SILENCE_ID
from lipread.spectrum import SPECTRA_PER_FRAME, SPECTRUM_SIZE
from lipread.training.small.dimming import filmed_dimly
from lipread.video.source import FPS

MEAN_SAMPLE = 100
SHARE_SAMPLE = 25
LOW_RATES = (12, 24)
CUT_FADE = np.array([0.42, 0.25, 0.1], np.float32)


@dataclass(frozen=True)
class BatchSettings:
    windows: int = 14
    frames: int = 48
    plain_share: float = 0.45
    """Plain windows stay close to the recordings, and teach fine detail. The rest teach other faces."""
    plain_stretch: float = 1.08
    plain_spliced_share: float = 0.35
    speaker_power: float = 0.55
    """A speaker's share of the varied windows grows with this power of their amount of speech."""
    spliced_share: float = 0.7
    max_stretch: float = 1.25
    low_rate_share: float = 0.15
    plain_low_rate_share: float = 0.1
    dim_share: float = 0.15
    cut_share: float = 0.25
    """Of the natural stretches, those with a word cut out. A network that never saw a cut reads a word into it."""
    margin_frames: int = 12
    idle_share: float = 0.05
    max_idle_speed: float = 0.2
    """Speech slowed this far stands in for smiling, chewing and holding a pose, and counts as silence."""


class Batch(NamedTuple):
    crops: Floats
    """(windows, frames, height, width)"""
    phonemes: Ints
    """(windows, frames, STEPS_PER_FRAME, 3)"""
    spectra: Floats
    """(windows, frames, SPECTRA_PER_FRAME, SPECTRUM_SIZE), less the speaker's mean"""
    has_audio: Flags
    """(windows, frames)"""
    plain: Flags
    """(windows,)"""


class _Window(NamedTuple):
    crops: Floats
    phonemes: Ints
    spectra: Floats
    has_audio: Flags


class Speaker:
    def __init__(self, examples: list[Example]) -> None:
        self.examples = examples
        self.words = [(example, i) for example in examples for i in range(len(example.words))]
        counts = Counter(example.words[i].word for example, i in self.words)
        # Rare words are spliced in more often, which also evens out a corpus whose sentences begin alike.
        self.word_odds = np.cumsum([counts[example.words[i].word] ** -0.7 for example, i in self.words])
        spectra = [example.spectrum() for example in [e for e in examples if e.has_audio][:MEAN_SAMPLE]]
        self.voice: Floats | None = np.concatenate(spectra).mean(axis=0) if spectra else None


class Batches:
    def __init__(self, examples: list[Example], settings: BatchSettings) -> None:
        self._settings = settings
        grouped = defaultdict(list)
        for example in examples:
            grouped[example.speaker].append(example)
        self.speakers = sorted(map(Speaker, grouped.values()), key=lambda speaker: -len(speaker.words))
        self._sizes = np.array([len(speaker.words) for speaker in self.speakers], float)

    def draw(self, random: np.random.Generator) -> Batch:
        plain = random.random(self._settings.windows) < self._settings.plain_share
        windows = [self._window(is_plain, random) for is_plain in plain.tolist()]
        crops, phonemes, spectra, has_audio = map(np.stack, zip(*windows, strict=True))
        return Batch(crops, phonemes, spectra, has_audio, plain)

    def phoneme_shares(self) -> Floats:
        """(3, classes): the log of how often each target is drawn."""
        random = np.random.default_rng(0)
        targets = np.concatenate([self.draw(random).phonemes.reshape(-1, 3) for _ in range(SHARE_SAMPLE)])
        counts = np.stack([np.bincount(head, minlength=len(PHONEMES)) for head in targets.T])
        return np.log((counts + 3) / len(targets))

    def _window(self, plain: bool, random: np.random.Generator) -> _Window:
        settings = self._settings
        speaker = self.speakers[_pick(np.cumsum(self._sizes ** (1 if plain else settings.speaker_power)), random)]
        spliced = random.random() < (settings.plain_spliced_share if plain else settings.spliced_share)
        speed = (settings.plain_stretch if plain else settings.max_stretch) ** random.uniform(-1, 1)
        is_low_rate = random.random() < (settings.plain_low_rate_share if plain else settings.low_rate_share)
        low_rate = random.uniform(*LOW_RATES) / FPS if is_low_rate else None
        if random.random() < settings.idle_share:
            return self._idle_window(speaker, random)
        parts, missing = [], settings.frames
        while missing:
            cut = (0.0, 0.0)
            if spliced:
                example, index = speaker.words[_pick(speaker.word_odds, random)]
                first, last = (
                    max(index - int(random.integers(2)), 0),
                    min(index + int(random.integers(2)), len(example.words) - 1),
                )
                start = example.words[first].start * FPS - (
                    random.uniform(0, 6) if first == 0 else random.uniform(-0.5, 1)
                )
                stop = example.words[last].end * FPS + (
                    random.uniform(0, 6) if last == len(example.words) - 1 else random.uniform(-0.5, 1)
                )
            else:
                example = speaker.examples[random.integers(len(speaker.examples))]
                margin = settings.margin_frames * (3 if random.random() < 0.15 else 1)
                earliest = max(example.words[0].start * FPS - margin, example.start)
                stop = min(example.words[-1].end * FPS + margin, example.stop)
                if len(example.words) > 1 and random.random() < settings.cut_share:
                    word = example.words[random.integers(len(example.words))]
                    cut = (round(word.start * FPS), round(word.end * FPS) - round(word.start * FPS))
                    stop -= cut[1]
                start = random.uniform(earliest, max(stop - missing * speed, earliest))
            count = int(np.clip(round((stop - start) / speed), 1, missing))
            times = start + speed * np.arange(count)
            times += cut[1] * (times > cut[0] - 0.5)
            parts.append(_sampled(example, speaker, times - example.start, speed, low_rate))
            missing -= count
        for before, after in itertools.pairwise(parts):
            _ease_cut(before.crops, after.crops)
        window = _Window(*map(np.concatenate, zip(*parts, strict=True)))
        is_dim = random.random() < settings.dim_share
        return window._replace(crops=filmed_dimly(window.crops, random)) if is_dim else window

    def _idle_window(self, speaker: Speaker, random: np.random.Generator) -> _Window:
        example, index = speaker.words[random.integers(len(speaker.words))]
        speeds = self._settings.max_idle_speed * np.interp(
            np.linspace(0, 4, self._settings.frames), range(5), random.uniform(-1, 1, 5)
        )
        window = _sampled(
            example, speaker, example.words[index].start * FPS - example.start + np.cumsum(speeds), 0, None
        )
        return window._replace(
            phonemes=np.full_like(window.phonemes, SILENCE_ID), has_audio=np.zeros_like(window.has_audio)
        )


def _ease_cut(before: Floats, after: Floats) -> None:
    """Spread the jump at a splice over a few frames, or it would give the word's boundary away."""
    jump = after[0] - before[-1]
    for pictures, sign in ((before[::-1], 1), (after, -1)):
        pictures[: len(CUT_FADE)] += sign * CUT_FADE[: len(pictures), None, None] * jump


def _pick(cumulative_odds: Floats, random: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative_odds, random.random() * cumulative_odds[-1]))


def _sampled(example: Example, speaker: Speaker, times: Floats, speed: float, low_rate: float | None) -> _Window:
    """The example at these times, in frames. `low_rate` mimics a camera with that share of the frames."""
    crops = example.crops()

    def at(moments: Floats) -> Floats:
        return np.asarray(crops[np.rint(moments).astype(int).clip(0, len(crops) - 1)], np.float32)

    # Blended between two frames, as video at another rate is when it is read.
    gap = speed / low_rate if low_rate else 1.0
    earlier = np.floor(times / gap) * gap
    share = ((times - earlier) / gap).astype(np.float32)[:, None, None]
    pictures = at(earlier)
    pictures += share * (at(earlier + gap) - pictures)

    def within(per_frame: int) -> Ints:
        moments = (times[:, None] + speed * (np.arange(per_frame) + 0.5) / per_frame) * per_frame
        return np.asarray(moments.astype(int).clip(0, len(crops) * per_frame - 1))

    phonemes = phoneme_targets(example.words, example.start, example.frames)[within(STEPS_PER_FRAME)]
    spectra: Floats = np.zeros((len(times), SPECTRA_PER_FRAME, SPECTRUM_SIZE), np.float32)
    if example.has_audio and speaker.voice is not None:
        spectra = example.spectrum()[within(SPECTRA_PER_FRAME)] - speaker.voice
    return _Window(pictures, phonemes, spectra, np.full(len(times), example.has_audio))
