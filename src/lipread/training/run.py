"""From prepared examples to a trained model."""

import os
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import torch
from torch import distributed

from lipread.corpus.cache import entry_path
from lipread.corpus.examples import Example
from lipread.corpus.metrics import Rate
from lipread.corpus.recordings import fingerprint
from lipread.language.grammar import Grammar
from lipread.model.file import Model
from lipread.parallel import Progress, no_progress
from lipread.training.batches import Batches
from lipread.training.devices import best_device
from lipread.training.export import from_model, to_onnx
from lipread.training.loop import Budget, Curve, Loop, Recipe, is_leader
from lipread.training.network import LipNetwork, NetworkShape
from lipread.training.plan import check_speakers, fitting_grammar, pronounced, recipe_for, split
from lipread.training.timing import aligned, first_timed
from lipread.training.validation import guessed_word_error, validation_figures

DEFAULT_PASSES, DEFAULT_STEPS = 60, (400, 30_000)


@dataclass(frozen=True)
class TrainOptions:
    start: Model | None = None
    minutes: float | None = None
    steps: int | None = None
    grammar: Grammar | None = None
    hold_out: tuple[str, ...] = ()
    credit: str = ""
    seed: int = 0
    recipe: Recipe | None = None
    shape: NetworkShape = field(default_factory=NetworkShape)


@dataclass(frozen=True)
class Trained:
    model: Model
    curve: Curve
    validation_sentences: int
    before: Rate | None
    """Word error on the validation sentences, with best guesses: of the starting model, and of this one."""
    after: Rate | None


def train(examples: list[Example], options: TrainOptions, progress: Progress = no_progress) -> Trained | None:
    """Under `torchrun` only the first process gets the result. Stopped, it resumes on the same arguments."""
    start = options.start
    check_speakers(examples, options.hold_out)
    grammar = options.grammar or fitting_grammar(examples, start)
    examples, lexicon = pronounced(examples, grammar, start)
    torch.manual_seed(options.seed)
    network = from_model(start) if start else LipNetwork(options.shape)
    network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    silent = {example.video for example in examples if not example.timed}
    training, validation = split(first_timed(examples, network if start else None, lexicon), options.hold_out)
    recipe = options.recipe or recipe_for(training, start)
    batches = Batches(training, recipe.batches)
    shares = batches.phoneme_shares()
    usual_shares = np.array(start.provenance.get("phoneme_shares", shares)) if start and recipe.adapting else shares
    budget = _budget(training, recipe, options)
    origin = [(str(e.track), e.start) for e in training], start and zlib.crc32(start.network)
    checkpoint = entry_path("checkpoints", origin, recipe, budget, options.seed, network.shape, grammar)

    def review() -> tuple[dict[str, float], Batches]:
        retimed = [aligned(e, network, lexicon) if e.video in silent else e for e in training]
        return validation_figures(network, validation), Batches(retimed, recipe.batches) if silent else batches

    with _process_group():
        loop = Loop(network, recipe, options.seed, shares - usual_shares if recipe.adapting else None)
        loop.run(batches, budget, review, checkpoint, progress)
        if not is_leader():
            return None
    voice = next((speaker.voice for speaker in batches.speakers if speaker.voice is not None), None)
    learned = {word.word for example in training for word in example.words}.union(start.lexicon if start else ())
    model = Model(
        network=to_onnx(network),
        shape=asdict(network.shape),
        reach=network.shape.reach,
        lexicon={word: ways for word, ways in lexicon.items() if word in learned},
        grammar=grammar,
        takes=start.takes if start else (),
        name=start.name if start else "",
        voice=tuple(voice.tolist()) if voice is not None else start.voice if start else None,
        provenance={
            "credit": options.credit,
            "sentences_by_speaker": dict(Counter(example.speaker for example in training)),
            "steps": loop.steps,
            "seed": options.seed,
            "phoneme_shares": usual_shares.round(3).tolist(),
            "started_from": start and start.provenance,
            "recordings": sorted(map(fingerprint, {example.video for example in training})),
        },
    )
    checkpoint.unlink(missing_ok=True)
    before = guessed_word_error(replace(start, grammar=grammar), validation) if start else None
    return Trained(model, loop.curve, len(validation), before, guessed_word_error(model, validation))


def _budget(training: list[Example], recipe: Recipe, options: TrainOptions) -> Budget:
    if options.minutes or options.steps:
        return Budget(options.steps or np.inf, 60 * (options.minutes or np.inf))
    return Budget(steps=int(np.clip(DEFAULT_PASSES * len(training) / recipe.batches.windows, *DEFAULT_STEPS)))


@contextmanager
def _process_group() -> Iterator[None]:
    if "RANK" not in os.environ:
        yield
        return
    distributed.init_process_group("nccl" if torch.cuda.is_available() else "gloo")
    try:
        yield
    finally:
        distributed.destroy_process_group()
