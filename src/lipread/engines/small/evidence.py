"""What tells whether a word is right. A model's calibration weighs it."""

import numpy as np

from lipread.arrays import Flags
from lipread.engines.small.outputs import STEPS_PER_FRAME
from lipread.engines.small.search import PathWord
from lipread.model.calibration import Evidence

MAX_MARGIN, FAINT_PRESENCE = 100, 15
USUAL_PHONEMES, USUAL_STEPS = 20, 4
"""In a sentence, and in a phoneme."""
CUT_FLOOR = {"presence_at_cut": 20.0}
"""A cut looks like a quick word, so one there must fit this much better than none. Weak models cannot be held to it."""


def word_evidence(sentence: list[PathWord]) -> Evidence:
    margins, misfits, doubts = np.array([(w.margin, w.misfit, w.doubt) for w in sentence]).clip(0, MAX_MARGIN).T
    presence = np.clip([word.presence for word in sentence], -MAX_MARGIN, MAX_MARGIN)
    lengths = [word.edges[-1] - word.edges[0] for word in sentence]
    misfit = (misfits @ lengths + max(sum(word.stray for word in sentence), 0)) / sum(lengths)
    phonemes = np.array([len(word.phonemes) for word in sentence])
    ones = np.ones(len(sentence))
    return {
        "constant": ones,
        "margin": np.log1p(margins),
        "presence": np.arcsinh(presence),
        "faintness": np.exp(-presence.clip(0) / FAINT_PRESENCE),
        "haste": phonemes / lengths,
        "misfit": np.sqrt(misfits),
        "doubt": doubts,
        "sentence_margin": ones * np.log1p(margins).mean(),
        "sentence_presence": ones * np.arcsinh(presence.mean()),
        "sentence_misfit": ones * np.sqrt(misfit),
        "sentence_doubt": ones * np.average(doubts, weights=lengths),
        "sentence_fit": ones * np.average([word.fit for word in sentence], weights=lengths),
        # The rest are means, by which a short wrong sentence can fit as well as a long right one.
        "sentence_length": ones * np.log(phonemes.sum() / USUAL_PHONEMES),
        "sentence_haste": ones * USUAL_STEPS * phonemes.sum() / sum(lengths),
    }


def cut_evidence(sentence: list[PathWord], cuts: Flags) -> Evidence:
    """`cuts` are the frames after which the picture may have been cut."""

    def at_cut(word: PathWord) -> bool:
        return bool(cuts[max(word.edges[0] // STEPS_PER_FRAME - 2, 0) : word.edges[-1] // STEPS_PER_FRAME + 1].any())

    return {"presence_at_cut": np.array([word.presence if at_cut(word) else MAX_MARGIN for word in sentence])}
