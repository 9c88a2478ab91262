"""What a user can ask of training, and what each engine's training gives back."""

from collections.abc import Iterable
from dataclasses import dataclass

from lipread.corpus.examples import Example
from lipread.corpus.preparation import Corpus, prepare
from lipread.corpus.recordings import Recording
from lipread.errors import LipreadError, require_positive
from lipread.language.grammar import GivenGrammar, Grammar, grammar_of
from lipread.language.words import ENGLISH
from lipread.model.file import GivenModel, Model, model_of
from lipread.parallel import Progress
from lipread.training.loop import Budget, Curve
from lipread.training.screening import screened
from lipread.video.crops import STEADY
from lipread.video.mouths import CropSettings


@dataclass(frozen=True)
class TrainOptions:
    start: Model | None = None
    minutes: float | None = None
    steps: int | None = None
    grammar: Grammar | None = None
    hold_out: tuple[str, ...] = ()
    credit: str = ""
    seed: int = 0

    @classmethod
    def given(
        cls,
        start: GivenModel,
        minutes: float | None,
        steps: int | None,
        grammar: GivenGrammar | None,
        hold_out: str | Iterable[str],
        credit: str,
        seed: int,
    ) -> "TrainOptions":
        """From a command's or a program's arguments."""
        for name, limit in (("minutes", minutes), ("steps", steps)):
            if limit is not None:
                require_positive(name, limit)
        if not isinstance(seed, int) or seed < 0:
            raise LipreadError(f"seed must be a whole number from 0, not {seed!r}")
        model = None if start == "none" else model_of(start)
        sentences = None if grammar is None else grammar_of(grammar, model.network.language if model else ENGLISH)
        speakers = (hold_out,) if isinstance(hold_out, str) else tuple(hold_out)
        return cls(model, minutes, steps, sentences, speakers, credit, seed)

    def prepared(self, recordings: list[Recording], mouth_only: bool, progress: Progress) -> Corpus:
        """The recordings in the starting model's crop and language."""
        crop, language = (self.start.network.crop, self.start.network.language) if self.start else (STEADY, ENGLISH)
        return screened(prepare(recordings, CropSettings(mouth_only, (crop,)), progress, language), self.start)

    def budget(self, usual_steps: int) -> Budget:
        if self.minutes or self.steps:
            return Budget(self.steps or float("inf"), 60 * (self.minutes or float("inf")))
        return Budget(usual_steps)


@dataclass(frozen=True)
class Fitted:
    model: Model
    """Its provenance holds only what the engine itself needs."""
    curve: Curve
    training: list[Example]
    validation: list[Example]
