"""Listening to short stretches of sound with pocketsphinx: which words, and when."""

import tempfile
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder
from pocketsphinx.lm import ArpaBoLM

from lipread.arrays import Floats
from lipread.corpus.alignments import UNKNOWN, TimedWord
from lipread.language.phonemes import PHONEME_IDS, PHONEMES
from lipread.language.pronunciations import pronunciations
from lipread.language.sphinx import utf8_paths
from lipread.model.calibration import logistic
from lipread.transcript import Phoneme

STEP_S = 0.01
WINDOW_LAG_S = 0.008
"""Sphinx numbers a 26 ms window by its start, but its evidence lies around the middle."""
WORST_FIT = -30
"""In Sphinx's score a step. On GRID, over 9 in 10 right words do better, and about 1 in 4 wrong ones."""
EVEN_FIT, FIT_SLOPE = -51, 0.1
"""The chance that a word is the one spoken, by its fit. `benchmarks/calibrate.py` fits these."""
STRAY_RARITY = 3000
"""A short script is repeated up to this many words, so that stray sounds are as rare as in a long one."""
SURPRISE = 0.05
"""The chance that a word is not one that the script has next."""
STRAY_SOUNDS = {f"~{name.lower()}": name for name in PHONEMES[1:]}
"""Each phoneme as a word, so that speech outside the script is not forced onto the script's words."""


class Aligner:
    def __init__(self) -> None:
        with utf8_paths():
            # Windows maps files through a call that no locale makes take UTF-8.
            self._decoder = Decoder(lm=None, dict=None, bestpath=False, fwdflat=False, mmap=False, loglevel="FATAL")
        self._known: set[str] = set(STRAY_SOUNDS)
        self._script: str | None = None
        for word, phoneme in STRAY_SOUNDS.items():
            self._decoder.add_word(word, phoneme, False)

    def hear(self, samples: Floats, script: str) -> list[TimedWord]:
        """Recognise speech, expecting the script's words in about its order. One line is one sentence."""
        if script != self._script:
            self._learn(script.split())
            repeats = 1 + STRAY_RARITY // len(script.split())
            model = ArpaBoLM(
                text="\n".join([*[script] * repeats, *STRAY_SOUNDS]), add_start=True, discount_mass=SURPRISE
            )
            model.compute()
            with tempfile.TemporaryDirectory() as folder, utf8_paths():
                with Path(folder, "script.arpa").open("w", encoding="utf-8") as file:
                    model.write(file)
                self._decoder.add_lm_file("script", file.name)
            self._script = script
        self._decoder.activate_search("script")
        self._listen(samples)
        heard = []
        for segment in self._decoder.seg() or ():
            word = segment.word.partition("(")[0]
            if word in self._known:
                times = (segment.start_frame * STEP_S, (segment.end_frame + 1) * STEP_S)
                heard.append(TimedWord(UNKNOWN if word in STRAY_SOUNDS else word, *times))
        return heard

    def align(
        self, samples: Floats, words: list[str], offset: float = 0.0, doubted: Container[int] = ()
    ) -> list[TimedWord] | None:
        """Times for the words and their phonemes, or None. Doubted words that fit badly become unknown."""
        self._learn(words)
        try:
            self._decoder.set_align_text(" ".join(words))
            self._listen(samples)
            self._decoder.set_alignment()
            self._listen(samples)
        except RuntimeError:
            return None
        offset += WINDOW_LAG_S
        timed: list[TimedWord] = []
        for word in self._decoder.get_alignment() or ():
            phonemes = tuple(
                Phoneme(p.name, offset + p.start * STEP_S, offset + (p.start + p.duration) * STEP_S) for p in word
            )
            name = word.name.partition("(")[0]
            if name in self._known and all(p.phoneme in PHONEME_IDS for p in phonemes):
                times = (phonemes[0].start, phonemes[-1].end)
                wrong = len(timed) in doubted and word.score < WORST_FIT * word.duration
                confidence = float(logistic(np.array(word.score / max(word.duration, 1) - EVEN_FIT) * FIT_SLOPE))
                timed.append(TimedWord(UNKNOWN, *times) if wrong else TimedWord(name, *times, phonemes, confidence))
        whole = len(timed) == len(words) and all(word.end > word.start for word in timed)
        return timed if whole else None

    def _learn(self, words: Iterable[str]) -> None:
        for word in sorted(set(words) - self._known):
            for number, phonemes in enumerate(pronunciations(word), 1):
                self._decoder.add_word(word if number == 1 else f"{word}({number})", " ".join(phonemes), False)
            self._known.add(word)

    def _listen(self, samples: Floats) -> None:
        # A fixed level and a little noise: the acoustic model has never heard digital silence.
        level = 20_000 / max(float(np.abs(samples).max()), 1e-4)
        noisy = samples * level + np.random.default_rng(0).normal(0, 3, len(samples))
        self._decoder.start_utt()
        self._decoder.process_raw(noisy.astype(np.int16).tobytes(), full_utt=True)
        self._decoder.end_utt()


@cache
def aligner() -> Aligner:
    return Aligner()
