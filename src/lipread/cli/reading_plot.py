"""The plot of a video: its likeliest phonemes or tokens under a strip of mouth frames."""

import numpy as np

from lipread.files import StrPath
from lipread.reader import Reader
from lipread.transcript import Transcript
from lipread.video.mouths import mouth_runs
from lipread.video.source import FPS, Video
from lipread.writers.plots import plot_symbols

MAX_SHOWN_S, MARGIN_S = 8.0, 0.3
MAX_SYMBOLS = 40


def plot_reading(path: StrPath, reader: Reader, transcript: Transcript) -> None:
    """Shows the first few seconds of speech, or of the first face if none was seen."""
    first = transcript.segments[0] if transcript.segments else None
    start = int(((first.start - MARGIN_S) if first else 0) * FPS)
    shown = [s.end + MARGIN_S for s in transcript.segments if s.end * FPS < start + MAX_SHOWN_S * FPS]
    runs = []
    for run in mouth_runs(Video(transcript.file), reader.crop_settings):
        if run.face == (first.face if first else 0) and run.stop > start:
            runs.append(run)
            if run.ended or run.stop > runs[0].start + (MAX_SHOWN_S + 1) * FPS:
                break
    crops, origin = np.concatenate([run.crops for run in runs]), runs[0].start
    frames = slice(max(start - origin, 0), round(max(shown) * FPS) - origin if shown else None)
    outputs = reader.outputs(crops)[frames]
    rows = np.sort(np.argsort(-outputs.log_probs.max(axis=0))[:MAX_SYMBOLS])
    symbols = [outputs.symbols[row] for row in rows]
    plot_symbols(path, crops[frames], np.exp(outputs.log_probs[:, rows]), symbols, (origin + frames.start) / FPS)
