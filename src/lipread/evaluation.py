"""Scoring a reader on labelled videos."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lipread.arrays import Ints
from lipread.corpus import metrics
from lipread.corpus.alignments import UNKNOWN, TimedWord, read_align, read_textgrid
from lipread.corpus.examples import Example
from lipread.corpus.lag import median_lag, synchronised
from lipread.corpus.preparation import prepare
from lipread.corpus.recordings import Recording, find_recordings, fingerprint
from lipread.corpus.targets import phoneme_targets
from lipread.engines.interface import open_engine
from lipread.errors import LipreadError, TextError
from lipread.files import StrPath, read_text
from lipread.language.scripts import read_script
from lipread.language.words import spoken_words
from lipread.model.file import GivenModel, Model
from lipread.model.store import BUNDLED
from lipread.parallel import Progress, in_threads, no_progress
from lipread.reader import Reader, reader_of
from lipread.transcript import Transcript


@dataclass
class Evaluation:
    """How a model read labelled videos. `summary` gives the figures."""

    language: str = "en"
    pairs: dict[str, list[metrics.Pair]] = field(default_factory=lambda: defaultdict(list))
    """By speaker."""
    boundary_errors_s: list[float] = field(default_factory=list)
    stated_words: list[tuple[float, bool]] = field(default_factory=list)
    """Each word's confidence, and whether it was right."""
    readings: list[dict[str, str]] = field(default_factory=list)
    phonemes: dict[str, dict[str, float]] | None = None
    lag_s: float | None = None
    warnings: list[str] = field(default_factory=list)
    errors: list[LipreadError] = field(default_factory=list)

    @property
    def all_pairs(self) -> list[metrics.Pair]:
        """What was said and what was read, for each clip."""
        return [pair for pairs in self.pairs.values() for pair in pairs]

    def add(
        self, speaker: str, said: list[TimedWord], transcript: Transcript | None, file: str = "", lag: float = 0
    ) -> None:
        """Score one more clip, whose picture lags its labels by `lag` seconds."""
        said = [word.moved(word.start + lag, word.end + lag) if word.end else word for word in said]
        words = transcript.words if transcript else ()
        read = [(part, word) for word in words for part in spoken_words(word.word, self.language)]
        # What was said in an unknown stretch cannot be scored.
        unknown = [word for word in said if word.word == UNKNOWN]
        read = [(p, w) for p, w in read if not any(u.start <= (w.start + w.end) / 2 <= u.end for u in unknown)]
        said = [word for word in said if word.word != UNKNOWN]
        texts = [word.word for word in said], [part for part, _ in read]
        self.pairs[speaker].append((" ".join(texts[0]), " ".join(texts[1])))
        reading = transcript.text if transcript else ""
        self.readings.append({"file": file, "reference": " ".join(texts[0]), "reading": reading})
        right = {j: said[i] for i, j in metrics.matched_words(*texts)}
        for j, (_, word) in enumerate(read):
            self.stated_words.append((word.confidence, j in right))
            if j in right and right[j].end:
                self.boundary_errors_s += [abs(word.start - right[j].start), abs(word.end - right[j].end)]

    def summary(self) -> dict[str, Any]:
        """What `lipread evaluate --format json` prints: `wer`, `cer`, `ser`, each clip's reading, and more."""
        overall = _rates(self.all_pairs)
        return overall | {
            "stated_share": len(self.stated_words) / max(overall["words"], 1),
            "stated_right": float(np.mean([right for _, right in self.stated_words])) if self.stated_words else None,
            "median_boundary_error_s": float(np.median(self.boundary_errors_s)) if self.boundary_errors_s else None,
            "phonemes": self.phonemes,
            "lag_s": self.lag_s,
            "readings": self.readings,
            "speakers": {speaker: _rates(pairs) for speaker, pairs in self.pairs.items()},
        }


def evaluate(
    data: StrPath | Iterable[StrPath],
    model: Reader | GivenModel = None,
    *,
    phonemes: bool = True,
    progress: Progress = no_progress,
) -> Evaluation:
    """Score a model, or a `Reader` with its options, on the labelled videos at or below `data`.

    A video that cannot be read counts as all wrong. One with no usable labels is left out.
    """
    recordings, reader = find_recordings(data), reader_of(model)
    evaluation, labelled = Evaluation(reader.model.network.language), {}
    for recording in recordings:
        try:
            said = _said(recording, reader)
        except LipreadError as error:
            evaluation.errors.append(error)
            continue
        if any(word.word != UNKNOWN for word in said):
            labelled[recording] = said
        else:
            evaluation.warnings.append(f"{recording.video}: skipped, since its labels hold no words")
    if not labelled:
        raise LipreadError(f"nothing to score: {[*evaluation.errors, *evaluation.warnings][0]}")
    evaluation.warnings += _flattery(reader.model, recordings)
    lags: dict[Path, list[Example]] = defaultdict(list)
    if phonemes and "phonemes" in reader.model.network.outputs and not reader.model.takes:
        bundled = Model.load(BUNDLED)
        # A model would flatter itself by finding each clip's lag, so the bundled one finds only its speakers'.
        own = bundled.network.identity == reader.model.network.identity
        examples = in_step_with_lips(prepare(list(labelled), reader.crop_settings, progress).examples, bundled, own)
        evaluation.phonemes = score_phonemes(reader, examples)
        evaluation.lag_s = median_lag(examples) if evaluation.phonemes else None
        for example in examples:
            lags[example.video].append(example)
    results = reader.read_many([recording.video for recording in labelled])
    for done, ((recording, said), result) in enumerate(zip(labelled.items(), results, strict=True), 1):
        if isinstance(result, LipreadError):
            evaluation.errors.append(result)
        transcript = result if isinstance(result, Transcript) else None
        evaluation.add(recording.speaker, said, transcript, str(recording.video), median_lag(lags[recording.video]))
        progress(done, len(labelled))
    return evaluation


def _flattery(model: Model, recordings: list[Recording]) -> Iterator[str]:
    videos = [fingerprint(recording.video) for recording in recordings]
    trained_on, takes = model.trained_on(), {take.source for take in model.takes}
    if seen := sum(video in trained_on for video in videos):
        yield f"The model was trained on {seen} of these {len(videos)} videos, so the figures flatter it."
    if taught := sum(video in takes for video in videos):
        yield f"{taught} of these {len(videos)} videos are the model's own takes, so the figures flatter it."


def in_step_with_lips(examples: list[Example], judge: Model, by_speaker: bool = False) -> list[Example]:
    """The examples, with the lag of their pictures allowed for, as a model that gives phonemes finds it."""
    engine = open_engine(judge.network)
    return synchronised(examples, lambda example: engine.outputs(example.crops()).log_probs, by_speaker)


def score_phonemes(reader: Reader, examples: list[Example]) -> dict[str, dict[str, float]] | None:
    """Accuracy at each 20 ms step, against the phonemes that forced alignment finds in the sound."""

    def ranks(example: Example) -> Ints:
        truth = phoneme_targets(example.words, example.start, example.frames)[:, 0]
        return np.stack([metrics.ranks_of(reader.outputs(example.crops()).log_probs, truth), truth])

    usable = [example for example in examples if all(word.phonemes for word in example.words)]
    return metrics.phoneme_accuracy(*np.hstack(list(in_threads(ranks, usable)))) if usable else None


def _said(recording: Recording, reader: Reader) -> list[TimedWord]:
    labels, language = recording.labels, reader.model.network.language
    if labels is None and not reader.model.takes:
        raise TextError(f"{recording.video}: has no .align, .TextGrid, .txt, .srt or .vtt file beside it")
    if labels and labels.suffix.lower() == ".align":
        return read_align(labels, language)[0]
    if labels and labels.suffix.lower() == ".textgrid":
        return read_textgrid(labels, language)
    # Takes of taught phrases may be in any language, and are labelled by their folders.
    if labels is None or reader.model.takes:
        sentences = [spoken_words(read_text(labels) if labels else recording.speaker, language)]
    else:
        sentences = read_script(labels, language)
    return [TimedWord(word, 0, 0) for sentence in sentences for word in sentence]


def _rates(pairs: list[metrics.Pair]) -> dict[str, Any]:
    figures: dict[str, Any] = {"clips": len(pairs), "words": sum(len(said.split()) for said, _ in pairs)}
    for name, measure in (
        ("wer", metrics.word_error),
        ("cer", metrics.character_error),
        ("ser", metrics.sentence_error),
    ):
        rate = measure(pairs)
        figures |= {name: rate.value, f"{name}_interval": rate.interval}
    return figures
