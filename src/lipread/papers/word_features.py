"""A feature vector for each frame of each spoken word, as the delta-LSTM paper takes them."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lipread.arrays import Floats
from lipread.corpus.alignments import TimedWord
from lipread.corpus.cache import entry_path, filled
from lipread.papers.frames import cut, pictures_at_25_fps, with_faces
from lipread.papers.vgg import Vgg
from lipread.video.source import FPS

WORD_FRAMES = 6


@dataclass(frozen=True)
class VggInput:
    region: str = "frame"
    side: int = 224
    weights: Path | None = None


def frame_span(word: TimedWord) -> range:
    return range(*(math.floor(time * FPS + 0.5 + 1e-6) for time in (word.start, word.end)))


@cache
def load_vgg(weights: Path | None) -> Vgg:
    return Vgg(weights)


def vgg_features(video: Path, words: list[TimedWord], source: VggInput, layer: str) -> dict[int, Floats]:
    """Features by frame number, for the frames within words. Every layer is cached at once."""
    wanted = sorted({frame for word in words for frame in frame_span(word)})

    def extract(folder: Path) -> None:
        frames = ((p, None) for p in pictures_at_25_fps(video)) if source.region == "frame" else with_faces(video)
        needed = set(wanted)
        images = {
            number: cut(picture.colour(), face, source.region, source.side)
            for number, (picture, face) in enumerate(frames)
            if number in needed
        }
        features = load_vgg(source.weights).features(list(images.values())) if images else {}
        np.savez(folder / "features.npz", allow_pickle=False, frames=np.array(list(images)), **features)

    entry = filled(entry_path("papers", "vgg", video, wanted, source.region, source.side, source.weights), extract)
    with np.load(entry / "features.npz") as saved:
        return dict(zip(saved["frames"].tolist(), saved.get(layer, ()), strict=True))


def word_block(frames: Floats, deltas: bool) -> Floats:
    """frames: (any, features). Pad or condense to a fixed length, take deltas, and scale to unit norm."""
    length = WORD_FRAMES + deltas
    frames = np.pad(frames, ((0, max(length - len(frames), 0)), (0, 0)), "edge")
    edges = np.linspace(0, len(frames), length + 1)[:, None]
    numbers = np.arange(len(frames))
    shares = (np.minimum(edges[1:], numbers + 1) - np.maximum(edges[:-1], numbers)).clip(0)
    block = (shares / shares.sum(axis=1, keepdims=True)) @ frames
    if deltas:
        block = np.diff(block, axis=0)
    return np.asarray(block / max(float(np.linalg.norm(block)), 1e-6), np.float32)
