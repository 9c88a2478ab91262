"""Fit the mouth model that `synthetic.py` animates: a few shapes, and each word's average path through them.

python scripts/learn_mouth_motion.py ../shared/data/grid/train/s1
"""

import sys
from collections import defaultdict

import numpy as np
from synthetic import MOTION

from lipread.corpus.preparation import prepare
from lipread.corpus.recordings import find_recordings
from lipread.video.mouths import CropSettings
from lipread.video.source import FPS

SHAPES = 20


def main():
    lengths, takes, rests = defaultdict(list), defaultdict(list), []
    examples = prepare(find_recordings(sys.argv[1:]), CropSettings()).examples
    for word in (word for example in examples for word in example.words):
        lengths[word.word].append((word.end - word.start) * FPS)
    for example in examples:
        crops = example.crops().astype(np.float32)
        crops /= crops[:, 16:-16, 16:-16].mean()
        rests.append(crops[-5:].mean(axis=0))
        for word in example.words:
            frames = round(np.median(lengths[word.word]))
            times = (word.start + (word.end - word.start) * (np.arange(frames) + 0.5) / frames) * FPS - example.start
            takes[word.word].append(crops[times.astype(int).clip(0, len(crops) - 1)])
    rest = np.mean(rests, axis=0)
    paths = {word: (np.mean(own, axis=0) - rest).reshape(-1, rest.size) for word, own in takes.items()}
    basis = np.linalg.svd(np.concatenate(list(paths.values())), full_matrices=False)[2][:SHAPES]
    arrays = {"rest": rest, "basis": basis.reshape(-1, *rest.shape)}
    arrays |= {f"word {word}": path @ basis.T for word, path in paths.items()}
    np.savez_compressed(MOTION, **{name: array.astype(np.float16) for name, array in arrays.items()})


if __name__ == "__main__":
    main()
