"""A natural voice: one of Piper's, with each word's time set by us."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from lipread.arrays import Floats
from lipread.errors import ModelError
from lipread.model import store
from lipread.model.catalogue import NATURAL, VOICE_GRAPH, VOICE_SETTINGS, VOICES
from lipread.model.fetching import install_voice
from lipread.parallel import Progress, cores, no_progress
from lipread.runtime import session
from lipread.speech.phonemising import phonemised
from lipread.transcript import Word

HOP = 256
NOISE = 0.45
BREATH_S, MAX_PHRASE_WORDS = 0.35, 40
"""Words further apart than this are spoken apart."""
GIVE_S = 0.045
"""How far a word's start may move towards the voice's own rhythm, since a word squeezed too short is lost."""
MAX_STRETCH = 1.7
PEAK = 0.8


class NaturalVoice:
    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / VOICE_SETTINGS).read_text(encoding="utf-8"))
        self.rate = int(settings["audio"]["sample_rate"])
        self._accent, self._ids = settings["espeak"]["voice"], settings["phoneme_id_map"]
        self._session = session(_with_given_durations((folder / VOICE_GRAPH).read_bytes()), cores())

    def say(self, text: str) -> Floats:
        """At its own pace."""
        ids, _ = self._encoded(text.split())
        return self._run(ids, np.ceil(self._run(ids, None)[1]))[0]

    def paced(self, words: Sequence[str]) -> Floats:
        """(words + 1,): when each word would start at its own pace, and when the last would end."""
        ids, edges = self._encoded(list(words))
        return np.asarray(np.cumsum([0, *self._run(ids, None)[1]])[edges] * HOP / self.rate)

    def timed(self, words: Sequence[Word]) -> Iterator[tuple[float, Floats]]:
        """Stretches of sound, each with the time at which it starts."""
        first = 0
        for last in range(1, len(words) + 1):
            if last in (len(words), first + MAX_PHRASE_WORDS) or words[last].start - words[last - 1].end > BREATH_S:
                yield self._phrase(words[first:last])
                first = last

    def _phrase(self, words: Sequence[Word]) -> tuple[float, Floats]:
        ids, edges = self._encoded([word.word for word in words])
        natural = self._run(ids, None)[1].clip(1)
        own = np.cumsum([0, *natural])
        given = np.array([*(word.start for word in words), words[-1].end]) * self.rate / HOP
        wanted = _eased(given, own[edges], GIVE_S * self.rate / HOP)
        durations = natural.copy()
        for (first, last), frames in zip(pairwise(edges), np.diff(wanted), strict=True):
            if last > first:
                durations[first:last] *= min(frames / natural[first:last].sum(), MAX_STRETCH)
                # What a word cannot fill is a pause, on the space that follows it.
                durations[max(last - 2, first)] += frames - durations[first:last].sum()
        samples = self._run(ids, np.diff(np.rint(np.cumsum([0, *durations]))))[0]
        return float(wanted[0] - own[edges[0]]) * HOP / self.rate, samples

    def _encoded(self, words: list[str]) -> tuple[list[int], list[int]]:
        """Piper's ids, with a blank after each; and the place among them of each word's start, and the last's end."""
        symbols, starts = phonemised(words, self._accent)
        spoken = len(symbols.rstrip(".,!?;: "))
        marked = f"^{symbols}{'.' if spoken == len(symbols) else ''}$"
        ids = [number for symbol in marked for number in (self._ids.get(symbol, self._ids[" "])[0], self._ids["_"][0])]
        return ids, [2 * min(place, spoken) + 2 for place in np.maximum.accumulate([*starts, spoken]).tolist()]

    def _run(self, ids: list[int], durations: Floats | None) -> tuple[Floats, Floats]:
        """The sound, and the frames that the voice itself would give each id. With no durations, there is no sound."""
        frames = np.eye(1, len(ids))[0] if durations is None else durations
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array([NOISE, 1, 0], np.float32),
            GIVEN: frames.astype(np.float32)[None, None],
        }
        samples, own = self._session.run(["output", OWN], inputs)
        return samples.ravel() * PEAK / max(float(np.abs(samples).max()), 0.1), own.ravel()


def _eased(wanted: Floats, own: Floats, give: float) -> Floats:
    """Each edge moves, by no more than `give`, to where it would share its two words' time as the voice does."""
    eased = wanted.copy()
    shares = (np.diff(own)[:-1] + 1e-3) / (own[2:] - own[:-2] + 2e-3)
    for _ in range(4):
        ideal = eased[:-2] + shares * (eased[2:] - eased[:-2])
        eased[1:-1] = np.clip((eased[1:-1] + ideal) / 2, wanted[1:-1] - give, wanted[1:-1] + give)
    eased[[0, -1]] += (-give / 3, give)
    return np.asarray(np.maximum.accumulate(eased))


GIVEN, OWN, UNUSED = "/Ceil_output_0", "/Mul_1_output_0", "/Ceil_output_X"


def _with_given_durations(graph: bytes) -> bytes:
    """The graph's one Ceil node gives each symbol's duration. Its output is renamed, and the old name becomes an
    input. Protobuf merges messages that are laid end to end, so this needs no ONNX library."""

    def field(number: int, contents: bytes) -> bytes:
        return bytes([number << 3 | 2, len(contents)]) + contents

    def floats(name: str) -> bytes:
        return field(1, name.encode()) + field(2, field(1, b"\x08\x01"))

    output, renamed = field(2, GIVEN.encode()), field(2, UNUSED.encode())
    if graph.count(output) != 1:
        raise ModelError("this voice is damaged; remove it with `lipread models remove`, and get it again")
    return graph.replace(output, renamed) + field(7, field(11, floats(GIVEN)) + field(12, floats(OWN)))


_loaded = lru_cache(4)(NaturalVoice)


def natural_voice(name: str = NATURAL, progress: Progress = no_progress) -> NaturalVoice:
    """Fetched on first use, since every voice on offer is openly licensed."""
    if name not in VOICES:
        raise ModelError(f"{name}: no such voice; choose from learned, {', '.join(VOICES)}")
    if not store.has_voice(name):
        install_voice(name, progress)
    return _loaded(store.voice_folder(name))
