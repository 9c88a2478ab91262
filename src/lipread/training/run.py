"""From prepared examples to a trained model, with either engine."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from lipread.corpus.examples import Example
from lipread.corpus.recordings import fingerprint
from lipread.model.network import AVSR
from lipread.parallel import Progress, no_progress
from lipread.teaching import with_takes
from lipread.training.avsr.adaptation import adapt
from lipread.training.loop import is_leader, process_group
from lipread.training.options import Fitted, TrainOptions
from lipread.training.small.fitting import fit
from lipread.training.splitting import check_speakers
from lipread.training.verdict import Trained, judged

Fitter = Callable[[list[Example], TrainOptions, Progress], Fitted]


def train(
    examples: list[Example],
    options: TrainOptions,
    progress: Progress = no_progress,
    fitter: Fitter | None = None,
    videos: int = 0,
) -> Trained | None:
    """Under `torchrun` only the first process gets the result. Stopped, it resumes on the same arguments.

    `videos` is how many the examples were sought in.
    """
    start = options.start
    check_speakers(examples, options.hold_out)
    fitter = fitter or (adapt if start and start.network.engine == AVSR else fit)
    with process_group():
        fitted = fitter(examples, options, progress)
        if not is_leader():
            return None
    provenance = fitted.model.provenance | {
        "credit": options.credit,
        "sentences_by_speaker": dict(Counter(example.speaker for example in fitted.training)),
        "steps": int(fitted.curve[-1]["step"]),
        "seed": options.seed,
        "started_from": start and start.provenance,
        "recordings": sorted(map(fingerprint, {example.video for example in fitted.training})),
    }
    model = replace(fitted.model, provenance=provenance)
    verdict = judged(model, start, fitted.training, fitted.validation, videos)
    return Trained(with_takes(model.for_owner_of(start), ()) if start else model, fitted.curve, verdict)
