"""The phoneme plot of a video: probabilities under a strip of mouth frames."""

import numpy as np

from lipread.files import StrPath
from lipread.reader import Reader
from lipread.transcript import Transcript
from lipread.video.mouths import CropSettings, mouth_runs
from lipread.video.source import FPS, Video
from lipread.writers.plots import plot_phonemes

MAX_SHOWN_S, MARGIN_S = 8.0, 0.3


def plot_reading(path: StrPath, reader: Reader, transcript: Transcript) -> None:
    """Shows the first few seconds of speech, or of the first face if none was seen."""
    first = transcript.segments[0] if transcript.segments else None
    start = int(((first.start - MARGIN_S) if first else 0) * FPS)
    shown = [s.end + MARGIN_S for s in transcript.segments if s.end * FPS < start + MAX_SHOWN_S * FPS]
    runs = []
    for run in mouth_runs(Video(transcript.file), CropSettings(reader.mouth_only)):
        if run.face == (first.face if first else 0) and run.stop > start:
            runs.append(run)
            if run.ended or run.stop > runs[0].start + (MAX_SHOWN_S + 1) * FPS:
                break
    crops, origin = np.concatenate([run.crops for run in runs]), runs[0].start
    frames = slice(max(start - origin, 0), round(max(shown) * FPS) - origin if shown else None)
    probabilities = np.exp(reader.network.run(crops)[frames].steps[:, 0])
    plot_phonemes(path, crops[frames], probabilities, (origin + frames.start) / FPS)
