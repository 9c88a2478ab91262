"""Commands that rebuild the two papers."""

import hashlib
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option, Typer

from lipread.cli import options
from lipread.cli.console import progress, say
from lipread.cli.outputs import protect_results
from lipread.errors import LipreadError, require_extra
from lipread.files import read_text, write_text

if TYPE_CHECKING:
    from lipread.papers.study import Study
    from lipread.reader import Reader

app = Typer(help="Rebuild the papers that lipread grows from.", no_args_is_help=True, rich_markup_mode=None)


class Region(StrEnum):
    frame = "frame"
    face = "face"
    mouth = "mouth"


class Extractor(StrEnum):
    vgg = "vgg"
    lipread = "lipread"


Folder = Annotated[Path, Option("--output", metavar="FOLDER", help="For results.json, table.md and plots.")]
Limit = Annotated[int | None, Option(min=1, metavar="CLIPS", help="Use only this many clips.")]
Epochs = Annotated[int | None, Option(min=1)]
Weights = Annotated[
    Path | None, Option(exists=True, dir_okay=False, help="VGG-Face, .h5 or .pth; by default, ImageNet VGG-16.")
]
Side = Annotated[int, Option(min=32, max=1024, help="The size of VGG's input.")]


def _study(context: Context, data: list[Path], output: Path, limit: int | None, script: Path | None = None) -> "Study":
    require_extra("papers")
    from lipread.papers.study import Study

    # The folder remembers the command that filled it, so that the same one may resume there.
    arguments = {name: str(value) for name, value in context.params.items() if name not in ("output", "force")}
    run, record = (
        hashlib.sha256(repr((context.info_name, sorted(arguments.items()))).encode()).hexdigest(),
        output / ".run",
    )
    resumed = record.is_file() and read_text(record) == run
    protect_results(
        [output / "results.json", output / "table.md", *output.glob("*.png")],
        [],
        replace=resumed or context.params["force"],
    )
    write_text(record, run)
    return Study(data, output, limit, progress, say, script)


def _reader(model: str | None) -> "Reader":
    from lipread.engines.interface import require_output
    from lipread.reader import load

    reader = load(model or "bundled")
    require_output(reader.model.network, "phonemes", "this study")
    return reader


@app.command()
def delta_lstm(
    context: Context,
    data: options.Data,
    output: Folder,
    limit: Limit = None,
    epochs: Epochs = None,
    folds: Annotated[int, Option(min=1, max=5, help="Run only this many of the five folds.")] = 5,
    extractor: Extractor = Extractor.vgg,
    weights: Weights = None,
    layer: Annotated[str, Option(help="conv1_1 to conv5_3.")] = "conv5_3",
    region: Region = Region.frame,
    side: Side = 224,
    model: options.ModelFile = None,
    force: options.Force = False,
) -> None:
    """Classify words from VGG features, with and without deltas."""
    study = _study(context, data, output, limit)
    from lipread.papers import delta_lstm as paper
    from lipread.papers.vgg import LAYERS
    from lipread.papers.word_features import VggInput

    if layer not in LAYERS:
        raise LipreadError(f"VGG has no layer {layer}; choose from {', '.join(LAYERS)}")
    source = VggInput(region.value, side, weights)
    print(
        paper.run(
            study, paper.DeltaLstmOptions(_reader(model), source, layer, extractor == Extractor.lipread, epochs, folds)
        )
    )


@app.command()
def phoneme_cnn(
    context: Context,
    data: options.Data,
    output: Folder,
    limit: Limit = None,
    epochs: Annotated[float, Option(min=0.01)] = 2.4,
    script: options.ScriptFile = None,
    canvas: Annotated[int, Option(min=64, max=512, help="Smaller is faster.")] = 256,
    scale: Annotated[float, Option(min=0.05, max=4, help="Resize the lip crops by this.")] = 1.0,
    batch: Annotated[int, Option(min=1)] = 50,
    lstm: Annotated[bool, Option("--lstm", help="Add an LSTM over the frames.")] = False,
    hold_out: Annotated[
        list[str] | None, Option(metavar="SPEAKER", help="Score, and never train on, this speaker.")
    ] = None,
    model: options.ModelFile = None,
    force: options.Force = False,
) -> None:
    """Classify each frame's phoneme from a window of lip crops."""
    study = _study(context, data, output, limit, script)
    from lipread.papers import phoneme_cnn as paper
    from lipread.papers.lip_windows import Canvas

    print(
        paper.run(
            study,
            paper.PhonemeCnnOptions(Canvas(canvas, scale), epochs, batch, lstm, tuple(hold_out or ())),
            _reader(model),
        )
    )


@app.command()
def layers(
    context: Context,
    data: options.Data,
    output: Folder,
    limit: Limit = None,
    epochs: Epochs = None,
    weights: Weights = None,
    region: Region = Region.frame,
    side: Side = 224,
    force: options.Force = False,
) -> None:
    """Rank VGG's layers by how much they depend on the mouth."""
    study = _study(context, data, output, limit)
    from lipread.papers import layers as paper
    from lipread.papers.word_features import VggInput

    print(paper.run(study, VggInput(region.value, side, weights), epochs))
