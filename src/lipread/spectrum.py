"""Speech as the network predicts it, 100 times a second: mel band levels, pitch and voicing."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipread.arrays import Floats
from lipread.video.sound import SAMPLE_RATE
from lipread.video.source import FPS

HOP = 160
SPECTRA_PER_FRAME = SAMPLE_RATE // HOP // FPS
WINDOW, FFT_SIZE, PITCH_WINDOW = 400, 512, 640
BANDS = 48
PITCH, VOICING = BANDS, BANDS + 1
SPECTRUM_SIZE = BANDS + 2
FLOOR = 2e-3
LOWEST_HZ, PITCH_RANGE_HZ, USUAL_PITCH_HZ = 50, (60, 400), 130
PITCH_WEIGHT = 4
"""Pitch is stored as this many times its log ratio to the usual pitch, so that it varies like a band."""
SPEECH_LEVEL = 0.1
"""Recordings are scaled so that speech has this RMS."""
VOICED_CORRELATION, VOICED_SHARE = 0.5, 0.15


@cache
def mel_filters() -> Floats:
    """(bands, FFT bins) triangles that peak at 1."""
    bins = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE) / 700)
    edges = np.linspace(np.log1p(LOWEST_HZ / 700), bins[-1], BANDS + 2)
    return np.array([np.interp(bins, edges[i : i + 3], (0, 1, 0)) for i in range(BANDS)], np.float32)


def windows(samples: Floats, length: int) -> Floats:
    """A window centred on the middle of each hop."""
    return sliding_window_view(np.pad(samples, (length - HOP) // 2), length)[::HOP]


def band_levels(magnitudes: Floats) -> Floats:
    filters = mel_filters()
    return np.asarray(np.sqrt(magnitudes**2 @ filters.T / filters.sum(axis=1)))


def analyse(samples: Floats) -> Floats:
    """(samples / HOP, SPECTRUM_SIZE)"""
    magnitudes = np.abs(np.fft.rfft(windows(samples, WINDOW) * np.hanning(WINDOW), FFT_SIZE))
    stretches = windows(samples, PITCH_WINDOW)
    taper = np.hanning(PITCH_WINDOW)
    tapered = np.vstack([taper, (stretches - stretches.mean(axis=1, keepdims=True)) * taper])
    shortest, longest = (SAMPLE_RATE // hz for hz in reversed(PITCH_RANGE_HZ))
    correlation = np.fft.irfft(np.abs(np.fft.rfft(tapered, 1024)) ** 2)[:, :longest]
    correlation /= correlation[:, :1] + 1e-4
    # The square root undoes only part of the taper's slope, which favours the true period over its double.
    correlation = (correlation[1:] / np.sqrt(correlation[0]))[:, shortest:]
    voiced = (correlation.max(axis=1) > VOICED_CORRELATION) & (stretches.std(axis=1) > VOICED_SHARE * SPEECH_LEVEL)
    pitch = PITCH_WEIGHT * np.log(SAMPLE_RATE / (correlation.argmax(axis=1) + shortest) / USUAL_PITCH_HZ)
    steps = np.arange(len(pitch))
    pitch = np.interp(steps, steps[voiced], pitch[voiced]) if voiced.any() else np.zeros(len(pitch))
    return np.column_stack([np.log(band_levels(magnitudes) + FLOOR), pitch, voiced]).astype(np.float32)
