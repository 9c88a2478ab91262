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
from lipread.corpus.metrics import Rate, word_error
from lipread.corpus.recordings import fingerprint
from lipread.corpus.targets import phoneme_targets
from lipread.errors import LipreadError
from lipread.language.grammar import Grammar
from lipread.model.file import Model
from lipread.parallel import Progress, in_threads, no_progress
from lipread.reader import Reader
from lipread.training.batches import Batches
from lipread.training.devices import best_device
from lipread.training.export import from_model, to_onnx
from lipread.training.loop import Budget, Curve, Loop, Recipe, is_leader
from lipread.training.losses import phoneme_loss
from lipread.training.network import LipNetwork, NetworkShape
from lipread.training.plan import fitting_grammar, pronounced, recipe_for, split
from lipread.training.timing import aligned, phoneme_steps, spread

DEFAULT_PASSES, DEFAULT_STEPS = 60, (400, 30_000)
REVIEW_EXAMPLES = 40
ORIGINAL_SHARE = 0.25
"""Adapted weights are drawn this far back to where they began, which forgets less."""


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
    if unknown := set(options.hold_out) - {example.speaker for example in examples}:
        raise LipreadError(f"cannot hold out {', '.join(sorted(unknown))}: no folder of videos has that name")
    if all(example.speaker in options.hold_out for example in examples):
        raise LipreadError("there is nothing to train on")
    grammar = options.grammar or fitting_grammar(examples, start)
    examples, lexicon = pronounced(examples, grammar, start)
    torch.manual_seed(options.seed)
    network = from_model(start) if start else LipNetwork(options.shape)
    network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    silent = {example.video for example in examples if not example.timed}

    def timed(example: Example) -> list[Example]:
        if example.timed:
            return [example]
        return aligned(example, network, lexicon).cut_at_pauses() if start else [spread(example, lexicon)]

    training, validation = split([piece for example in examples for piece in timed(example)], options.hold_out)
    recipe = options.recipe or recipe_for(training, start)
    batches = Batches(training, recipe.batches)
    shares = batches.phoneme_shares()
    usual_shares = np.array(start.provenance.get("phoneme_shares", shares)) if start and recipe.adapting else shares
    budget = _budget(training, recipe, options)
    origin = [(str(e.track), e.start) for e in training], start and zlib.crc32(start.network)
    checkpoint = entry_path("checkpoints", origin, recipe, budget, options.seed, network.shape, grammar)

    def review() -> tuple[dict[str, float], Batches]:
        retimed = [aligned(e, network, lexicon) if e.video in silent else e for e in training]
        losses = [_loss(network, example) for example in validation[:REVIEW_EXAMPLES]]
        figures = {"validation_loss": float(np.mean(losses))} if losses else {}
        return figures, Batches(retimed, recipe.batches) if silent else batches

    with _process_group():
        loop = Loop(network, recipe, options.seed, shares - usual_shares if recipe.adapting else None)
        loop.run(batches, budget, review, checkpoint, progress)
        if not is_leader():
            return None
    if start and recipe.adapting:
        with torch.no_grad():
            for weight, original in zip(network.parameters(), from_model(start).parameters(), strict=True):
                weight.lerp_(original.to(weight.device), ORIGINAL_SHARE)
    voice = next((speaker.voice for speaker in batches.speakers if speaker.voice is not None), None)
    model = Model(
        network=to_onnx(network),
        shape=asdict(network.shape),
        reach=network.shape.reach,
        lexicon=lexicon,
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
    before = _word_error(replace(start, grammar=grammar, lexicon=lexicon), validation) if start else None
    return Trained(model, loop.curve, len(validation), before, _word_error(model, validation))


def _budget(training: list[Example], recipe: Recipe, options: TrainOptions) -> Budget:
    if options.minutes or options.steps:
        return Budget(options.steps or np.inf, 60 * (options.minutes or np.inf))
    return Budget(steps=int(np.clip(DEFAULT_PASSES * len(training) / recipe.batches.windows, *DEFAULT_STEPS)))


def _loss(network: LipNetwork, example: Example) -> float:
    targets = torch.from_numpy(phoneme_targets(example.words, example.start, example.frames)).long()
    return phoneme_loss(torch.from_numpy(phoneme_steps(network, example))[None], targets[None]).item()


def _word_error(model: Model, examples: list[Example]) -> Rate | None:
    reader = Reader(replace(model, takes=()), guess=True)
    pairs = list(
        in_threads(lambda e: (e.text, " ".join(s.text for s in reader.read_crops(e.crops()) if s.text)), examples)
    )
    return word_error(pairs) if pairs else None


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
