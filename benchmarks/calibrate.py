"""Fit the weights in `lipread.decoding.confidence`, on clips that a model was not trained on.

    python benchmarks/calibrate.py held-out.lipread ../shared/data

Known and new speakers count equally. Clips played backwards, and two clips of free English, stand for
speech outside the grammar.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import lipread
from lipread.corpus.metrics import matched_words
from lipread.corpus.preparation import prepare
from lipread.corpus.recordings import find_recordings, fingerprint
from lipread.decoding.confidence import logistic, word_evidence
from lipread.video.mouths import CropSettings, joined, mouth_runs
from lipread.video.source import Video

FREE_SPEECH = ("address0.mp4", "address2.mp4")
GROUP_WEIGHTS = {"known": 1.0, "new": 1.0, "backwards": 0.4, "free": 0.4}


def sentences(reader, crops, said):
    """The evidence for each word of each sentence read, and whether the word was right."""
    outputs = reader.network.run(crops)
    found = reader.decoder.sentences(outputs.steps)
    right = {j for _, j in matched_words(said, [word.word for sentence in found for word in sentence])}
    starts = np.cumsum([0, *map(len, found)])
    return [(word_evidence(s), [at + i in right for i in range(len(s))]) for at, s in zip(starts, found, strict=False)]


def fit(reader, data, every):
    trained, known = reader.model.trained_on(), reader.model.provenance["sentences_by_speaker"]
    groups = {name: [] for name in GROUP_WEIGHTS}
    for example in prepare(find_recordings([data / "grid/train"]), CropSettings()).examples[::every]:
        if fingerprint(example.video) not in trained:
            crops = example.crops()
            groups["known" if example.speaker in known else "new"] += sentences(reader, crops, example.text.split())
            groups["backwards"] += sentences(reader, crops[::-1].copy(), [])
    for name in FREE_SPEECH:
        (track,) = joined(mouth_runs(Video(data / "speech" / name), CropSettings()))
        for start in range(0, len(track.crops) - 40, 4 * every):
            groups["free"] += sentences(reader, track.crops[start : start + 50], [])
        groups["free"] += sentences(reader, track.crops, [])
    rows = [
        (x, y, GROUP_WEIGHTS[name] / len(group))
        for name, group in groups.items()
        for xs, ys in group
        for x, y in zip(xs, ys, strict=True)
    ]
    evidence, right, weights = map(np.array, zip(*rows, strict=True))
    fitted = (
        LogisticRegression(C=10, fit_intercept=False, max_iter=1000)
        .fit(evidence, right, weights / weights.mean())
        .coef_[0]
    )
    print("weights:", fitted.round(2).tolist())
    for name, group in groups.items():
        confidence = np.array([logistic(evidence @ fitted).mean() for evidence, _ in group])
        accuracy = np.array([np.mean(right) for _, right in group])
        cells = [
            f"{t}: {kept.mean():.0%} stated, {accuracy[kept].sum() / max(kept.sum(), 1):.0%} right"
            for t, kept in ((t, confidence >= t) for t in (0.5, 0.6, 0.7, 0.8))
        ]
        print(f"{name} ({len(group)}; highest {confidence.max():.2f}, lowest {confidence.min():.2f})", *cells, sep="; ")


if __name__ == "__main__":
    for open_vocabulary, every in ((False, 1), (True, 2)):
        fit(lipread.load(sys.argv[1], open_vocabulary=open_vocabulary), Path(sys.argv[2]), every)
