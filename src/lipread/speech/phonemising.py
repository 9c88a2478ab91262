"""Words as the symbols that Piper's voices were trained on, which are eSpeak NG's."""

import threading
from functools import cache
from typing import Any

from rapidfuzz.distance import Levenshtein

from lipread.runtime import runtime

_espeak_lock = threading.Lock()


@cache
def _espeak() -> Any:
    # Piper imports onnxruntime, which must first be told to send no telemetry.
    runtime()
    from piper_tts.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()


def _symbols(text: str, accent: str) -> str:
    with _espeak_lock:
        return " ".join("".join(sentence) for sentence in _espeak().phonemize(accent, text)).strip()


def phonemised(words: list[str], accent: str) -> tuple[str, list[int]]:
    """The symbols of a sentence, and the place at which each word begins among them."""
    sentence, alone = _symbols(" ".join(words), accent), [_symbols(word, accent) for word in words]
    # In a sentence, small words are weakened and run together, so each is found by how it sounds alone.
    places = [len(sentence)] * (sum(map(len, alone)) + len(words))
    for step in Levenshtein.opcodes(" ".join(alone), sentence):
        for offset in range(step.src_end - step.src_start):
            places[step.src_start + offset] = min(step.dest_start + offset, step.dest_end)
    starts, reached = [], 0
    for symbols in alone:
        place = places[reached]
        starts.append(place + (sentence[place : place + 1] == " "))
        reached += len(symbols) + 1
    return sentence, starts
