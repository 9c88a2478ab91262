"""Finding the stretches of a sound that hold speech."""

import itertools

import numpy as np

from lipread.arrays import Floats, true_runs
from lipread.video.sound import SAMPLE_RATE, Sound

STEPS_PER_S = 100
BLOCK_S = 60
MIN_RISE_DB = 15
QUIETEST_SPEECH_DB = -62
MIN_PAUSE_S, MIN_SPEECH_S, MAX_STRETCH_S, MARGIN_S = 0.4, 0.12, 20, 0.2


def speech_stretches(sound: Sound) -> list[tuple[float, float]]:
    """Start and end times, with a margin. Empty for a recording of room noise."""
    if sound.duration < MIN_SPEECH_S:
        return []
    steps = int(sound.duration * STEPS_PER_S)
    blocks = range(0, int(sound.duration) + 1, BLOCK_S)
    levels = np.concatenate([_levels_db(sound.between(start, start + BLOCK_S)) for start in blocks])[:steps]
    quiet, loud = np.percentile(levels, (5, 99))
    if loud - quiet < MIN_RISE_DB or loud < QUIETEST_SPEECH_DB:
        return []
    threshold = max(quiet + 0.4 * (loud - quiet), loud - 30)
    waiting = true_runs(levels > threshold, round(MIN_PAUSE_S * STEPS_PER_S))[::-1]
    found = []
    while waiting:
        start, stop = waiting.pop()
        if stop - start > MAX_STRETCH_S * STEPS_PER_S:
            earliest = start + MAX_STRETCH_S * STEPS_PER_S // 4
            smooth = np.convolve(levels[earliest : start + MAX_STRETCH_S * STEPS_PER_S], np.ones(10), "valid")
            cut = earliest + int(smooth.argmin()) + 5
            waiting += [(cut, stop), (start, cut)]
        elif stop - start >= MIN_SPEECH_S * STEPS_PER_S:
            found.append((start / STEPS_PER_S, stop / STEPS_PER_S))
    middles = [0, *((a[1] + b[0]) / 2 for a, b in itertools.pairwise(found)), sound.duration]
    return [(max(s - MARGIN_S, middles[i]), min(e + MARGIN_S, middles[i + 1])) for i, (s, e) in enumerate(found)]


def _levels_db(samples: Floats) -> Floats:
    # Pre-emphasis: hum and rumble should not count as speech, and weak consonants should.
    emphasised = samples - 0.9 * np.roll(samples, 1)
    return np.asarray(10 * np.log10((emphasised.reshape(-1, SAMPLE_RATE // STEPS_PER_S) ** 2).mean(axis=1) + 1e-10))
