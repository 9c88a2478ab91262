"""Commands about data: label, evaluate, download and cache."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from lipread.cli import options
from lipread.cli.console import exit_if, progress, say, say_each
from lipread.cli.options import Format
from lipread.cli.outputs import TextWriter, check_ending, expanded, format_for, protect_results, targets_for
from lipread.errors import LipreadError, TextError, VideoError, require_extra


def label(
    videos: options.Videos,
    script: options.ScriptFile = None,
    chosen_format: options.OutputFormat = None,
    output: Annotated[
        str | None, Option(metavar="PATH", help="A file or folder. Train takes <video>.TextGrid from beside a video.")
    ] = None,
    force: options.Force = False,
) -> None:
    """Find word and phoneme times from videos' sound, by --script or the script beside each."""
    from lipread.corpus import labelling
    from lipread.corpus.recordings import scripts_beside
    from lipread.parallel import no_progress

    videos, kind = expanded(videos), format_for(chosen_format, output)
    targets, scripts = targets_for(videos, kind, output), [script] * len(videos) if script else scripts_beside(videos)
    protect_results([target for target in targets if target], [*videos, *scripts], force)
    if not chosen_format:
        check_ending(output)
    failed, to_correct, writer = False, [], TextWriter(kind, targets)
    with progress("Labelling") as show:
        for done, (video, own, target) in enumerate(zip(videos, scripts, targets, strict=True), 1):
            try:
                transcript = labelling.label(video, own, no_progress if len(videos) > 1 else show)
            except (VideoError, TextError) as error:
                say(str(error))
                failed = True
                continue
            say_each(f"{video}: {warning}" for warning in transcript.warnings)
            writer.write(transcript, target)
            to_correct += [video] if labelling.needs_correcting(transcript, own) else []
            show(done, len(videos))
    writer.finish()
    if len(videos) > 1:
        say(f"{len(to_correct)} of {len(videos)} videos need correcting" + (":" if to_correct else ""))
        say_each(f"  {video}" for video in to_correct)
    exit_if(failed)


def evaluate(
    data: options.Data,
    model: options.ModelFile = None,
    chosen_format: Annotated[Format, Option("--format", metavar="[txt|json]", case_sensitive=False)] = Format.txt,
    plot: Annotated[Path | None, Option(metavar="PNG", help="Draw which words were confused.")] = None,
    phonemes: Annotated[bool, Option(help="Also score phonemes, against labels from the sound.")] = True,
    grammar: options.GrammarFile = None,
    open_vocabulary: options.OpenVocabulary = False,
    bias: options.BiasFile = None,
    guess: options.Guess = False,
    mouth_only: options.MouthOnly = False,
    force: options.Force = False,
) -> None:
    """Score a model on labelled videos."""
    from lipread import evaluation
    from lipread.corpus.metrics import confusions
    from lipread.reader import load

    if chosen_format not in (Format.txt, Format.json):
        raise LipreadError("evaluate writes txt or json")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise LipreadError(f"{plot}: a plot must be a .png, .svg or .pdf file")
    if plot:
        require_extra("plot")
        protect_results([plot], [], force)
    reader = load(
        model, grammar=grammar, open_vocabulary=open_vocabulary, bias=bias, guess=guess, mouth_only=mouth_only
    )
    with progress("Scoring") as show:
        scored = evaluation.evaluate(data, reader, phonemes=phonemes, progress=show)
    say_each([*scored.errors, *scored.warnings])
    summary = scored.summary()
    print(json.dumps(summary) if chosen_format == Format.json else _table(summary))
    if plot:
        from lipread.writers.plots import plot_confusions

        plot_confusions(plot, confusions(scored.all_pairs), "Word errors")
    exit_if(scored.errors)


def _table(summary: dict[str, Any]) -> str:
    lines = [f"{row['file']}\n  said: {row['reference']}\n  read: {row['reading']}" for row in summary["readings"]]
    lines += [f"{'speaker':20}{'clips':>6}  {'word error (95% interval)':28}{'character error':28}sentence error"]
    for name, row in [*summary["speakers"].items(), ("all", summary)]:
        cells = ["{:.1%} ({:.1%} to {:.1%})".format(row[key], *row[f"{key}_interval"]) for key in ("wer", "cer", "ser")]
        lines.append(f"{name:20}{row['clips']:6}  {cells[0]:28}{cells[1]:28}{cells[2]}")
    if summary["stated_right"] is not None:
        lines.append(
            f"Stated {summary['stated_share']:.1%} as many words as were said; {summary['stated_right']:.1%} were right"
        )
    if summary["median_boundary_error_s"] is not None:
        lines.append(f"Word boundaries: a median of {summary['median_boundary_error_s'] * 1000:.0f} ms from the labels")
    if summary["lag_s"] is not None:
        lines.append(f"The picture lags the sound by {summary['lag_s'] * 1000:.0f} ms; allowed for")
    for frames, shares in (summary["phonemes"] or {}).items():
        lines.append(f"Phonemes, {frames.replace('_', ' ')}: " + ", ".join(f"{k} {v:.1%}" for k, v in shares.items()))
    return "\n".join(lines)


def download(
    speakers: Annotated[list[str], Argument(metavar="SPEAKER...", help="Such as s1 s2; about 400 MB each.")],
    output: Annotated[Path, Option(metavar="FOLDER")],
    source: Annotated[str | None, Option(metavar="URL", help="A mirror, in place of Zenodo.")] = None,
) -> None:
    """Download speakers of the GRID corpus (CC BY 4.0). If stopped, run it again to resume."""
    from lipread.corpus import download as grid

    for name in grid.archive_names(speakers):
        with progress(name) as show:
            grid.download(name, output, source or grid.ZENODO, show)
        say(f"{output / name}: ready")


def cache(clear: Annotated[bool, Option("--clear", help="Delete it all.")] = False) -> None:
    """Show the cache of prepared videos and checkpoints."""
    from lipread.corpus.cache import cache_folder, cache_sizes, clear_cache

    if clear:
        clear_cache()
    print(cache_folder())
    for kind, (entries, size) in cache_sizes().items():
        print(f"{kind:12}{entries:8} entries{size / 1e6:10.1f} MB")
