"""Commands that make or change a model: teach, phrases, train and script."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lipread.cli import options
from lipread.cli.console import exit_if, progress, say, say_each
from lipread.cli.outputs import protect, protect_results
from lipread.errors import require_extra

if TYPE_CHECKING:
    from lipread.model.file import Model
    from lipread.training.verdict import Trained

ModelOutput = Annotated[Path, Option("--output", metavar="M", help="The model file to write.")]


def teach(
    folder: Annotated[Path, Argument(help="Holds <phrase>/<video> for each take.")],
    output: ModelOutput,
    start: Annotated[str | None, Option("--from", metavar="M", help="Add to this model and its phrases.")] = None,
    mouth_only: options.MouthOnly = False,
    force: options.Force = False,
) -> None:
    """Teach phrases from a few silent takes of each."""
    from lipread.model.file import Model
    from lipread.teaching import takes_in, with_takes
    from lipread.video.source import find_videos

    protect([output], find_videos(folder), replace=force or _same(start, output))
    model = Model.load(start)
    takes, errors = takes_in(folder, mouth_only)
    say_each(errors)
    exit_if(not takes)
    model = _saved(output, start, force, lambda latest: with_takes(latest or model, takes))
    say(f"{output}: {len(model.phrases)} phrases, {len(model.takes)} takes")
    if few := sum(count < 5 for count in Counter(take.phrase for take in model.takes).values()):
        say(f"{few} phrases have under five takes; `lipread phrases {output} --report` shows where more would help")
    _warn_of_lookalikes(model)
    exit_if(errors)


def phrases(
    model: Annotated[str, Argument(metavar="M")],
    checking: Annotated[bool, Option("--report", help="Show how each phrase and each of its takes is read.")] = False,
    remove: Annotated[list[str] | None, Option(metavar="PHRASE", help="Forget this phrase.")] = None,
    remove_take: Annotated[list[str] | None, Option(metavar="TAKE", help="Forget a take that --report lists.")] = None,
    rename: Annotated[tuple[str, str] | None, Option(metavar="OLD NEW", help="Reword a phrase.")] = None,
    copy_to: Annotated[Path | None, Option(metavar="M", help="Write the phrases with another network.")] = None,
    network: Annotated[str, Option("--model", metavar="M", help="The network for --copy-to.")] = "bundled",
    force: options.Force = False,
) -> None:
    """List, check or change a model's taught phrases."""
    from lipread import teaching
    from lipread.model.file import Model
    from lipread.model.store import locate
    from lipread.phrase_report import report

    source = locate(model)

    def edited(latest: "Model | None") -> Model:
        kept = teaching.without_takes(latest or Model.load(source), remove_take or ())
        kept = teaching.without_phrases(kept, remove or ())
        return teaching.with_phrase_renamed(kept, *rename) if rename else kept

    taught = edited(None)
    if copy_to:
        protect([copy_to], [source], force)
        copy = teaching.with_takes(Model.load(network).for_owner_of(taught), ())
        _saved(copy_to, None, force, lambda _: copy)
    elif remove or remove_take or rename:
        taught = _saved(source, str(source), force, edited)
    if checking:
        for phrase in report(taught):
            print(f"{phrase.phrase}: {phrase.summary}")
            for take in phrase.takes:
                note = f', most like "{take.taken_for}"' * bool(take.taken_for) + "; is it misfiled?" * take.misfiled
                print(f"  {take.name}  {take.outcome}{note}")
    else:
        for text, count in Counter(take.phrase for take in taught.takes).items():
            print(f"{count}\t{text}")
    _warn_of_lookalikes(taught)


def _warn_of_lookalikes(model: "Model") -> None:
    from lipread.decoding.takes import Takes
    from lipread.engines.interface import open_engine

    for one, other in Takes(model.takes, open_engine(model.network)).lookalikes() if model.takes else ():
        say(f'"{one}" and "{other}" look alike: add takes, or reword one')


def _saved(output: Path, start: str | None, force: bool, make: Callable[["Model | None"], "Model"]) -> "Model":
    """Others may have written the output since the work began. If it is also the start, `make` is given it afresh."""
    from lipread.model.file import Model
    from lipread.model.store import locked

    with locked(output):
        protect([output], [], replace=force or _same(start, output))
        model = make(Model.load(output) if _same(start, output) else None)
        model.save(output)
    return model


def _same(one: str | None, other: Path) -> bool:
    return one is not None and Path(one).resolve() == other.resolve()


def train(
    data: options.Data,
    output: ModelOutput,
    script: options.ScriptFile = None,
    start: Annotated[str | None, Option("--from", metavar="M|none", help="Start from this, not the default.")] = None,
    minutes: Annotated[float | None, Option(min=0.001, help="Time to train for, after preparation.")] = None,
    steps: Annotated[int | None, Option(min=1, help="Steps to train for.")] = None,
    grammar: options.GrammarFile = None,
    hold_out: Annotated[list[str] | None, Option(metavar="SPEAKER", help="Validate on this speaker only.")] = None,
    credit: Annotated[str, Option(help="Credit for the data, kept in the model.")] = "",
    seed: Annotated[int, Option(min=0)] = 0,
    mouth_only: options.MouthOnly = False,
    force: options.Force = False,
) -> None:
    """Train on recordings of a person, or on a corpus. If stopped, run it again to resume."""
    require_extra("train")
    from lipread.corpus.recordings import find_recordings
    from lipread.training import run
    from lipread.training.options import TrainOptions

    recordings = find_recordings(data, script)
    sources = [path for recording in recordings for path in (recording.video, recording.labels)]
    plot = output.with_name(f"{output.name}.png")
    protect([output, plot], [*sources, grammar], replace=force or _same(start, output))
    chosen = TrainOptions.given(start, minutes, steps, grammar, hold_out or (), credit, seed)
    with progress("Preparing") as show:
        corpus = chosen.prepared(recordings, mouth_only, show)
    say_each(corpus.skipped)
    say(f"Prepared {len(corpus.examples)} sentences from {len(recordings)} videos")
    with progress("Training") as show:
        trained = run.train(corpus.examples, chosen, show, videos=len(recordings))
    if trained:
        model = trained.model
        _saved(output, start, force, lambda now: model.for_owner_of(now) if now else model)
        _plot(trained, plot)
        print(*trained.verdict.lines(), sep="\n")
        say(f"The model is {output}, and its training curve is {plot}")


def _plot(trained: "Trained", plot: Path) -> None:
    from lipread.writers.plots import plot_curves

    steps = [point["step"] for point in trained.curve]
    curves = {n.replace("_", " "): (steps, [p[n] for p in trained.curve]) for n in trained.curve[0] if n != "step"}
    plot_curves(plot, curves, "step", "loss, or share wrong")


def script(
    output: Annotated[Path | None, Option(metavar="FILE", help="Write it here, in place of printing it.")] = None,
    force: options.Force = False,
) -> None:
    """Print a script to record, which covers every English phoneme."""
    from lipread.files import write_text
    from lipread.language.prompts import prompts

    text = "".join(f"{prompt}\n" for prompt in prompts())
    if output:
        protect_results([output], [], force)
        write_text(output, text)
    else:
        print(text, end="")
