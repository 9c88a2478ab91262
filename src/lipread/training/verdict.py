"""What a training run came to, in the words that the command and the page both show."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from lipread.corpus.examples import Example
from lipread.corpus.lag import median_lag
from lipread.corpus.metrics import Pair, word_error
from lipread.corpus.targets import phoneme_targets
from lipread.evaluation import score_phonemes
from lipread.language.grammar import Grammar
from lipread.language.phonemes import SILENCE_ID
from lipread.language.words import spoken_words
from lipread.model.file import Model
from lipread.parallel import in_threads
from lipread.reader import Reader
from lipread.video.source import FPS

MAX_LISTED = 200
GOOD_WORD_ERROR, FAIR_WORD_ERROR, GOOD_CHOICE = 0.25, 0.5, 0.6
FEW_SENTENCES = 10
FAIR_CHOICE, FAIR_TIMES_CHANCE = 0.3, 5


@dataclass(frozen=True)
class Scores:
    """On the sentences kept back, with best guesses."""

    word_error: float
    chosen_right: float
    """The share picked right from a list of the recording's sentences."""
    phonemes: float | None
    by_speaker: dict[str, float]
    """Word error."""


@dataclass(frozen=True)
class Verdict:
    """How the model did, before and after, on the sentences kept back."""

    minutes: float
    videos: int
    left_out: int
    lag_s: float | None
    validation_sentences: int
    listed_sentences: int
    commonest_phoneme: float | None
    before: Scores | None
    after: Scores | None

    @property
    def useful(self) -> bool:
        """Whether it is good for anything."""
        return bool(self.after and self._use(self.after))

    @property
    def worse(self) -> bool:
        """Than the model that it started from. Word error past the fair is only noise."""
        if not self.before or not self.after:
            return False
        if min(self.before.word_error, self.after.word_error) <= FAIR_WORD_ERROR:
            return self.after.word_error > self.before.word_error
        return self.after.chosen_right < self.before.chosen_right

    def lines(self) -> list[str]:
        """The figures, what the model is good for, and the next step."""
        kept = f"Kept {self.minutes:.1f} minutes of speech from {self.videos} videos; left out {self.left_out} videos."
        lag = [] if self.lag_s is None else [f"The picture lags the sound by {self.lag_s * 1000:.0f} ms; allowed for."]
        if self.after is None:
            return [kept, *lag, "Too few sentences to keep any back, so accuracy is not known.", "Next: record more."]
        rough = ", too few to be more than a rough guide" if self.validation_sentences < FEW_SENTENCES else ""
        heading = f"On {self.validation_sentences} sentences kept back{rough}:"
        return [kept, *lag, heading, *(f"  {line}" for line in self._figures(self.after)), *self._outlook(self.after)]

    def _figures(self, after: Scores) -> list[str]:
        def beside(name: str, *others: str) -> str:
            earlier = getattr(self.before, name, None)
            baselines = [*([] if earlier is None else [f"before training, {earlier:.0%}"]), *others]
            return f"{getattr(after, name):.0%}" + (f" ({'; '.join(baselines)})" if baselines else "")

        chosen = beside("chosen_right", f"by chance, {1 / self.listed_sentences:.0%}")
        lines = [
            f"Right sentence from a list of {self.listed_sentences}: {chosen}",
            f"Word error: {beside('word_error')}",
        ]
        if after.phonemes is not None:
            lines.insert(
                0, f"Phonemes right in speech: {beside('phonemes', f'the commonest, {self.commonest_phoneme:.0%}')}"
            )
        if len(after.by_speaker) > 1:
            lines.append("By speaker: " + ", ".join(f"{name} {error:.0%}" for name, error in after.by_speaker.items()))
        return lines

    def _outlook(self, after: Scores) -> list[str]:
        if self.worse:
            return ["It did worse than the model that it started from.", "Next: keep that one, or record more."]
        return self._use(after) or [
            "Good for: nothing yet; it cannot tell this person's sentences apart.",
            "Next: record ten minutes or more in even light, or teach a few phrases with `lipread teach`.",
        ]

    def _use(self, after: Scores) -> list[str] | None:
        if after.word_error <= GOOD_WORD_ERROR:
            return ["Good for: reading this person's sentences.", "Next: read a video with it, and check the captions."]
        if after.word_error <= FAIR_WORD_ERROR:
            return ["Good for: rough captions that need correcting.", "Next: record more, and train again."]
        if after.chosen_right >= GOOD_CHOICE:
            return [
                "Good for: choosing among sentences that you list, but not for free speech.",
                "Next: read with --grammar and a file of them; for free speech, run `lipread models get auto-avsr`.",
            ]
        beyond_chance = after.chosen_right >= max(FAIR_CHOICE, FAIR_TIMES_CHANCE / self.listed_sentences)
        if beyond_chance and self.validation_sentences >= FEW_SENTENCES:
            return [
                "Good for: guessing among sentences that you list, though it may often be wrong.",
                "Next: try --grammar with a file of them, and record more in even light.",
            ]
        return None


@dataclass(frozen=True)
class Trained:
    """A trained `model`, which is not yet saved; its training `curve`; the `verdict`; and what was `skipped`."""

    model: Model
    curve: list[dict[str, float]]
    verdict: Verdict
    skipped: tuple[str, ...] = ()


def judged(
    model: Model, start: Model | None, training: list[Example], validation: list[Example], videos: int
) -> Verdict:
    examples = [*validation, *training]
    listed = list(dict.fromkeys(example.text for example in examples))[: max(MAX_LISTED, len(validation))]
    grammar, kept = Grammar.of_sentences(text.split() for text in listed), len({example.video for example in examples})
    spoken = [e.words[-1].end - e.words[0].start if e.timed else e.frames / FPS for e in examples]
    targets = [target for e in validation for target in phoneme_targets(e.words, e.start, e.frames)[:, 0].tolist()]
    counts = Counter(target for target in targets if target != SILENCE_ID)
    audible = [example for example in examples if example.has_audio]
    return Verdict(
        minutes=sum(spoken) / 60,
        videos=kept,
        left_out=max(videos - kept, 0),
        lag_s=median_lag(audible) if audible and "phonemes" in model.network.outputs else None,
        validation_sentences=len(validation),
        listed_sentences=len(listed),
        commonest_phoneme=max(counts.values()) / counts.total() if counts else None,
        before=_scores(replace(start, grammar=model.grammar), grammar, validation) if start and validation else None,
        after=_scores(model, grammar, validation) if validation else None,
    )


def _scores(model: Model, listed: Grammar, examples: list[Example]) -> Scores:
    reader = Reader(replace(model, takes=()), guess=True)
    chooser = Reader(replace(model, takes=(), grammar=listed), guess=True)

    def said_and_read(by: Reader) -> list[Pair]:
        texts = in_threads(lambda example: " ".join(s.text for s in by.read_crops(example.crops())), examples)
        return [
            (e.text, " ".join(spoken_words(t, model.network.language))) for e, t in zip(examples, texts, strict=True)
        ]

    pairs, speakers = said_and_read(reader), [example.speaker for example in examples]
    phonemes = score_phonemes(reader, examples) if "phonemes" in model.network.outputs else None
    return Scores(
        word_error(pairs).value,
        float(np.mean([said == read for said, read in said_and_read(chooser)])),
        phonemes["speech_frames"]["top1"] if phonemes else None,
        {
            speaker: word_error(pair for pair, own in zip(pairs, speakers, strict=True) if own == speaker).value
            for speaker in dict.fromkeys(speakers)
        },
    )
