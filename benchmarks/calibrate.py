"""Fit confidence where `train` cannot: for the bundled model, for taught phrases, and for labels.

    python benchmarks/calibrate.py ../shared/data bundled phrases labels

The bundled model is put in int8, and fitted in place on its validation clips, on new faces, and on two clips of
free English. The other parts print their weights.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from common import clips_in, main, samples_of, words_of
from quantising import quantised
from sklearn.linear_model import LogisticRegression

import lipread
from lipread.corpus import aligner
from lipread.corpus.preparation import prepare
from lipread.corpus.recordings import find_recordings
from lipread.decoding import phrases as phrase_decoder
from lipread.decoding.phrases import taught_evidence
from lipread.decoding.takes import Takes, embedding_of
from lipread.engines.small.evidence import CUT_FLOOR
from lipread.model.calibration import GRAMMAR, OPEN, Calibration
from lipread.model.store import BUNDLED_FILE
from lipread.teaching import takes_in
from lipread.training.small.calibrating import calibrated
from lipread.training.splitting import in_turn, split
from lipread.video.mouths import CropSettings

FREE_SPEECH = ("address0.mp4", "address2.mp4")
RANGE_CLIPS = 80
MIN_SENTENCE = 0.65
MIN_WORD = {GRAMMAR: 0.8, OPEN: 0.6}
TAUGHT_COUNTS = {2: 30, 5: 15, 10: 12, 20: 3}
"""How many phrases are taught, and in how many turns."""


def bundled(data, scratch):
    start = lipread.Model.load("bundled")
    training, validation = split(prepare(find_recordings([data / "grid/train"]), CropSettings()).examples, (), start)
    reader = lipread.Reader(quantised(start, [example.crops() for example in in_turn(training)[:RANGE_CLIPS]], scratch))
    known = [(example.crops(), example.text.split()) for example in validation]
    new = [
        (reader.crops(clip)[0].crops, clip.with_suffix(".txt").read_text().split())
        for clip in clips_in(data / "grid/new-face/validation")
    ]
    speeches = [reader.crops(data / "speech" / name)[0].crops for name in FREE_SPEECH]
    free = [(crops[start : start + 55], []) for crops in speeches for start in range(0, len(crops) - 40, 8)]
    samples = [*known, *new, *new, *free]
    samples = [samples[number] for number in np.random.default_rng(0).permutation(len(samples))]
    blank = dict.fromkeys(MIN_WORD, Calibration({}, 0, 0))
    model = calibrated(
        replace(reader.model, calibration=blank), samples, [example.text.split() for example in training]
    )
    # Its words are learned well enough that each must fit better than being left out.
    strict = {
        way: replace(fitted, floors={"presence": 0.0} | CUT_FLOOR, min_word=MIN_WORD[way], min_sentence=MIN_SENTENCE)
        for way, fitted in model.calibration.items()
    }
    replace(model, calibration=strict).save(BUNDLED_FILE)
    print(strict)


def labels(data, scratch):
    """Each of some training clips is aligned with one of its words changed for another of its kind."""
    clips, random = clips_in(data / "grid/train", "*.mp4")[::3], np.random.default_rng(0)
    sentences, fits, right = [[word.word for word in words_of(clip)] for clip in clips], [], []
    for clip, said in zip(clips, sentences, strict=True):
        place, script = random.integers(6), list(said)
        script[place] = sentences[random.integers(len(sentences))][place]
        if clip.parent.name != "s5" and (timed := aligner.aligner().align(samples_of(clip), script)):
            chances = np.clip([word.confidence for word in timed], 1e-9, 1 - 1e-9)
            fits += list(np.log(chances / (1 - chances)) / aligner.FIT_SLOPE + aligner.EVEN_FIT)
            right += [written == spoken for written, spoken in zip(script, said, strict=True)]
    constant, slope = regression(np.column_stack([np.ones(len(fits)), fits]), right, np.ones(len(fits)))
    print(
        f"an even chance at a fit of {-constant / slope:.0f}, with a slope of {slope:.3f}; {np.mean(right):.0%} right"
    )


def phrase_trials(takes, engine, count, turn, random):
    """Some phrases are taught less one take each, and those takes are shown. Then the same are taught whole, and
    the other phrases are shown. Gives whether it was that second kind, the matches, and the phrase shown."""
    by_phrase = {take.phrase: [own for own in takes if own.phrase == take.phrase] for take in takes}
    chosen = set(random.permutation(list(by_phrase))[:count])
    shown, taught = [own[turn % len(own)] for own in by_phrase.values()], [t for t in takes if t.phrase in chosen]
    for whole, matcher in (
        (False, Takes([t for t in taught if t not in shown], engine)),
        (True, Takes(taught, engine)),
    ):
        for take in shown:
            if not (whole and take.phrase in chosen):
                yield whole, matcher.matches(take.views, embedding_of(take, engine)), take.phrase, take.phrase in chosen


def phrases(data, scratch):
    """On the `teach` takes alone. Taught and untaught phrases count equally."""
    random, engine, groups = np.random.default_rng(0), lipread.load("bundled").engine, defaultdict(list)
    for name in ("phrases", "phrases-2"):
        takes = takes_in(data / name / "teach")[0]
        for count, turns in TAUGHT_COUNTS.items():
            for turn in range(turns):
                for whole, matches, phrase, taught in phrase_trials(takes, engine, count, turn, random):
                    groups[name, count, whole, taught].append((matches, phrase))
    rows = [
        (taught_evidence(matches), taught, 1 / len(group))
        for (_, _, whole, taught), group in groups.items()
        for matches, _ in group
        if not whole
    ]
    phrase_decoder.TAUGHT_WEIGHTS = regression(*map(np.array, zip(*rows, strict=True)))
    for (name, count, whole, taught), group in groups.items():
        chances = np.array([phrase_decoder.chances_of(matches)[0] for matches, _ in group])
        right = np.array([matches[0].phrase == phrase for matches, phrase in group])
        if whole or taught:
            shares = [f"{bar}: {np.mean((chances >= bar) & (right | whole)):.1%}" for bar in (0.5, 0.6, 0.7, 0.75, 0.8)]
            print(f"{name}, {count} taught; {'untaught spoken' if whole else 'read from two takes'} at", *shares)


def regression(evidence, right, weights):
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000).fit(evidence, right, weights / weights.mean())
    print("weights:", model.coef_[0].round(2).tolist())
    return model.coef_[0]


if __name__ == "__main__":
    main(__doc__, bundled, phrases, labels)
