"""Training a model on recordings, from a program."""

from collections.abc import Iterable
from dataclasses import replace

from lipread.corpus.recordings import find_recordings
from lipread.errors import require_extra
from lipread.files import StrPath
from lipread.language.grammar import GivenGrammar
from lipread.model.file import GivenModel
from lipread.parallel import Progress, no_progress
from lipread.training.verdict import Trained


def train(
    data: StrPath | Iterable[StrPath],
    start: GivenModel = None,
    *,
    script: StrPath | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    grammar: GivenGrammar | None = None,
    hold_out: str | Iterable[str] = (),
    credit: str = "",
    seed: int = 0,
    mouth_only: bool = False,
    progress: Progress = no_progress,
) -> Trained:
    """Train on the videos at or below `data`, as `lipread train` does. Needs the `train` extra.

    `start` is the model to go on from: the default one, unless it is given or is "none". `progress` runs twice,
    through preparation and through training. Stopped, it resumes on the same arguments.
    """
    require_extra("train")
    from lipread.training import run
    from lipread.training.options import TrainOptions

    recordings = find_recordings(data, script)
    options = TrainOptions.given(start, minutes, steps, grammar, hold_out, credit, seed)
    corpus = options.prepared(recordings, mouth_only, progress)
    trained = run.train(corpus.examples, options, progress, videos=len(recordings))
    if trained is None:
        # Under `torchrun`, only the first process goes on to use the result.
        raise SystemExit(0)
    return replace(trained, skipped=tuple(map(str, corpus.skipped)))
