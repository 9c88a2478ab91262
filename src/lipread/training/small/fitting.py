"""Training the small network on prepared examples."""

from pathlib import Path

import numpy as np
import torch

from lipread.corpus.cache import entry_path
from lipread.corpus.examples import Example
from lipread.engines.small.search import Search, SearchSettings
from lipread.engines.small.sentences import RICH_LEXICON
from lipread.evaluation import in_step_with_lips
from lipread.language.grammar import Grammar
from lipread.language.phonemes import Lexicon
from lipread.language.pronunciations import lexicon_for
from lipread.model.calibration import GRAMMAR
from lipread.model.file import Model
from lipread.model.store import BUNDLED
from lipread.parallel import Progress
from lipread.training.devices import best_device
from lipread.training.loop import Loop
from lipread.training.options import Fitted, TrainOptions
from lipread.training.small.batches import Batches
from lipread.training.small.calibrating import MAX_LISTED, calibrated
from lipread.training.small.export import described, from_model
from lipread.training.small.network import LipNetwork, NetworkShape
from lipread.training.small.plan import fitting_grammar, pronounced, recipe_for
from lipread.training.small.task import PhonemeTask, Recipe
from lipread.training.small.timing import aligned, first_timed
from lipread.training.splitting import split

USUAL_PASSES, USUAL_STEPS = 60, (400, 30_000)
MAX_CALIBRATING = 60
FREE_SPEECH_SEARCH = SearchSettings(context_weight=0.25, sentence_cost=150.0)
"""Among many words a phoneme's neighbours are hard to tell, and short sentences fit parts of a long one by chance."""


def fit(
    examples: list[Example],
    options: TrainOptions,
    progress: Progress,
    recipe: Recipe | None = None,
    shape: NetworkShape | None = None,
) -> Fitted:
    start, bundled = options.start, Model.load(BUNDLED)
    grammar = options.grammar or fitting_grammar(examples, start)
    examples, lexicon = pronounced(examples, grammar, start)
    torch.manual_seed(options.seed)
    network = from_model(start) if start else LipNetwork(shape or NetworkShape())
    network.to(best_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    silent = {example.video for example in examples if not example.timed}
    examples = first_timed(in_step_with_lips(examples, start or bundled), network if start else None, lexicon)
    training, validation = split(examples, options.hold_out, start)
    recipe = recipe or recipe_for(training, start)
    task = _Retiming(network, recipe, training, validation, lexicon, silent)
    priors = task.batches.phoneme_shares()
    if start and recipe.adapting:
        task.logit_adjustment = priors - np.array(start.network.settings["log_priors"])
        priors = priors - task.logit_adjustment
    listed = grammar or Grammar.of_sentences(e.text.split() for e in [*validation, *training][:MAX_LISTED])
    learned = {word.word for example in training for word in example.words}.union(start.lexicon if start else ())
    search = SearchSettings() if len(learned) < RICH_LEXICON else FREE_SPEECH_SEARCH
    task.search = Search(listed, lexicon_for(listed.words, lexicon), search, log_priors=priors)
    budget = options.budget(int(np.clip(USUAL_PASSES * len(training) / recipe.batches.windows, *USUAL_STEPS)))
    origin = [(str(e.track), e.start) for e in training], start and start.network.identity
    checkpoint = entry_path("checkpoints", origin, recipe, budget, options.seed, network.shape, grammar)
    originals = [weight.detach().clone() for weight in network.parameters()]
    loop = Loop(task, options.seed)
    loop.run(budget, checkpoint, progress)
    for weight, original in zip(network.parameters(), originals, strict=True):
        weight.detach().lerp_(original, recipe.original_share)
    voice = next((speaker.voice for speaker in task.batches.speakers if speaker.voice is not None), None)
    model = Model(
        described(network, priors, search),
        start.calibration if start and start.calibration[GRAMMAR].sentence_weights else bundled.calibration,
        provenance={},
        lexicon={word: said for word, said in lexicon.items() if word in learned},
        grammar=grammar,
        voice=tuple(voice.tolist()) if voice is not None else start.voice if start else None,
    )
    samples = [(example.crops(), example.text.split()) for example in validation[:MAX_CALIBRATING]]
    model = calibrated(model, samples, [example.text.split() for example in training])
    checkpoint.unlink(missing_ok=True)
    return Fitted(model, loop.curve, training, validation)


class _Retiming(PhonemeTask):
    """As the network learns, it times the silent examples afresh."""

    def __init__(
        self,
        network: LipNetwork,
        recipe: Recipe,
        training: list[Example],
        validation: list[Example],
        lexicon: Lexicon,
        silent: set[Path],
    ) -> None:
        super().__init__(network, recipe, Batches(training, recipe.batches), validation)
        self._training, self._lexicon, self._silent = training, lexicon, silent

    def validate(self) -> dict[str, float]:
        if self._silent:
            retimed = [aligned(e, self._lips, self._lexicon) if e.video in self._silent else e for e in self._training]
            self.batches = Batches(retimed, self._recipe.batches)
        return super().validate()
