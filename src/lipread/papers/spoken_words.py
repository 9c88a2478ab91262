"""The words of a corpus as the first paper classifies them, and its two ways of splitting them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from lipread.arrays import Flags, Floats, Ints
from lipread.corpus.alignments import TimedWord, read_align
from lipread.corpus.recordings import Recording
from lipread.errors import LipreadError, ModelError, TextError
from lipread.papers.study import Study
from lipread.papers.word_features import frame_span, word_block
from lipread.papers.word_lstm import Split

Extractor = Callable[[Recording, list[TimedWord]], dict[int, Floats]]
FOLDS, VALIDATION_SHARE = 5, 0.1
MIN_SPEAKER_WORDS, HELD_OUT_SPEAKERS = 100, 3


@dataclass(frozen=True)
class SpokenWords:
    recordings: list[Recording]
    """For each word."""
    words: list[TimedWord]
    frames: list[Floats]

    @classmethod
    def gather(cls, study: Study, recordings: list[Recording], extract: Extractor) -> "SpokenWords":
        found = cls([], [], [])
        with study.stage("Features") as progress:
            for done, recording in enumerate(recordings, 1):
                try:
                    if not recording.labels or recording.labels.suffix.lower() != ".align":
                        raise TextError(f"{recording.video}: has no .align file")
                    words = read_align(recording.labels)[0]
                    features = extract(recording, words)
                except LipreadError as error:
                    if isinstance(error, ModelError):
                        raise
                    study.note(f"skipped {error}")
                    continue
                for word in words:
                    if frames := [features[frame] for frame in frame_span(word) if frame in features]:
                        found.recordings.append(recording)
                        found.words.append(word)
                        found.frames.append(np.stack(frames))
                progress(done, len(recordings))
        if len(found.words) < 2 * FOLDS:
            raise LipreadError("too few aligned words to study")
        return found

    def blocks(self, deltas: bool) -> Floats:
        return np.stack([word_block(frames, deltas) for frames in self.frames])

    def labels(self) -> Ints:
        return np.unique([word.word for word in self.words], return_inverse=True)[1]

    def of(self, speaker: str) -> Flags:
        return np.array([recording.speaker == speaker for recording in self.recordings])

    def speakers(self, scorable: Flags) -> list[str]:
        """Those with enough words to score, most first; in a tiny corpus, just the first."""
        counts = Counter(r.speaker for r, ok in zip(self.recordings, scorable, strict=True) if ok).most_common()
        return [name for name, n in counts if n >= MIN_SPEAKER_WORDS] or [name for name, n in counts[:1] if n >= FOLDS]

    def folds(self, speaker: str, scorable: Flags) -> Iterator[Split]:
        """Shuffled by word. Words that may not be scored are only ever trained on."""
        own = self.of(speaker)
        order = np.random.default_rng(0).permutation(np.flatnonzero(own & scorable))
        for test in np.array_split(order, FOLDS):
            rest = order[~np.isin(order, test)]
            validation = rest[: max(round(len(rest) * VALIDATION_SHARE), 1)]
            yield Split(np.setdiff1d(np.flatnonzero(own), [*test, *validation]), validation, test)

    def without(self, speaker: str, scorable: Flags) -> Split | None:
        """The epoch is chosen on one more speaker where the corpus can spare one."""
        others = ~self.of(speaker)
        spare = [name for name in self.speakers(others & scorable) if self.of(name).sum() < others.sum() / 2]
        validation = (
            np.flatnonzero(self.of(spare[0])) if spare else np.flatnonzero(others)[:: round(1 / VALIDATION_SHARE)]
        )
        training = np.setdiff1d(np.flatnonzero(others), validation)
        return Split(training, validation, np.flatnonzero(~others)) if len(training) else None
