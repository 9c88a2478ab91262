"""Commands about named models."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer, confirm

from lipread.cli.console import progress, say, say_each
from lipread.errors import LipreadError, ModelError, require_extra

app = Typer(rich_markup_mode=None)
Name = Annotated[str, Argument(metavar="NAME")]
Exact = Annotated[bool, Option("--exact", help="Keep float32 and the published search settings.")]


@app.callback(invoke_without_command=True)
def models(context: Context) -> None:
    """List the models that are installed and those that can be had, or change them."""
    if context.invoked_subcommand:
        return
    from lipread.model import store
    from lipread.model.catalogue import CATALOGUE, VOICES

    rows = [(store.BUNDLED, "installed", store.BUNDLED_FILE.stat().st_size, "GRID's sentences; learns a new person")]
    for name in store.installed():
        size = sum(file.stat().st_size for file in (store.models_folder() / name).iterdir())
        rows.append((name, "installed", size, _described(name)))
    for name, offer in (CATALOGUE | VOICES).items():
        if name not in store.installed():
            rows.append(
                (
                    name,
                    "installed" if store.has_voice(name) else "can be had",
                    offer.size,
                    f"{offer.summary}. {offer.terms}",
                )
            )
    width = max(len(row[0]) for row in rows)
    for name, state, size, summary in rows:
        shown = "default" if name == store.default_name() else state
        print(f"{name:{width}}  {shown:10} {size / 1e6:6,.0f} MB  {summary}")


def _described(name: str) -> str:
    from lipread.model import store
    from lipread.model.file import Model

    try:
        model = Model.load(store.model_file(name))
    except ModelError:
        return "Damaged: remove it, and get or import it again"
    network = model.network
    way = "exact" if network.settings["exact"] else "quick"
    return f"Auto-AVSR ({network.language}, {way}). Terms: {model.provenance['terms']}"


@app.command()
def get(
    name: Name,
    accept_licence: Annotated[bool, Option("--accept-licence", help="Accept the terms without being asked.")] = False,
    exact: Exact = False,
) -> None:
    """Download a model or a voice. If stopped, run it again to resume."""
    from lipread.model import store
    from lipread.model.catalogue import CATALOGUE, VOICES
    from lipread.model.fetching import install_voice

    if name in (store.BUNDLED, *store.installed()) or store.has_voice(name):
        say(f"{name}: already installed")
        return
    if (offer := (CATALOGUE | VOICES).get(name)) is None:
        raise ModelError(f"{name}: no such model is on offer; choose from {', '.join(CATALOGUE | VOICES)}")
    say_each(
        (
            f"{name}: {offer.summary}",
            f"Size: {offer.size / 1e6:,.0f} MB",
            f"Source: {offer.source}",
            f"Terms: {offer.terms}",
        )
    )
    if name in VOICES:
        with progress("Downloading") as show:
            install_voice(name, show)
        say(f"Installed {name}. Speak with `--voice {name}`.")
        return
    require_extra("train")
    if not accept_licence and not (sys.stdin and confirm("Accept these terms and download it?", err=True)):
        raise LipreadError("nothing was downloaded; --accept-licence accepts the terms without asking")
    from lipread.training.avsr.conversion import install

    with progress("Downloading and converting") as show:
        model = install(name, exact, show)
    _report(name, model.network.settings)


@app.command("import")
def import_checkpoint(
    checkpoint: Annotated[Path, Argument(help="An Auto-AVSR model.pth, with any model.json beside it.")],
    name: Annotated[str, Option(help="What to call it.")],
    lm: Annotated[Path | None, Option(metavar="CHECKPOINT", help="Its language model.")] = None,
    tokens: Annotated[Path | None, Option(metavar="FILE", help="unigram5000_units.txt, if not beside it.")] = None,
    exact: Exact = False,
) -> None:
    """Convert an Auto-AVSR checkpoint into a named model."""
    require_extra("train")
    terms = "The checkpoint's own. Published ones are for non-commercial research."
    from lipread.training.avsr.conversion import convert

    with progress("Converting") as show:
        settings = convert(checkpoint, name, lm, tokens, exact, terms, show).network.settings
    if lm and not settings["search"]["lm_weight"]:
        say("The published search for this model uses no language model, so --exact leaves it out.")
    _report(name, settings)


def _report(name: str, settings: dict[str, Any]) -> None:
    for part, trial in settings["int8"].items():
        outcome = "int8" if trial["used"] else "kept in float32"
        say(f"{part}: {outcome}; int8 moves its outputs by {trial['drift']:.1%}")
    say(f"Installed {name}. Read with `--model {name}`, or make it the default with `lipread models use {name}`.")


@app.command()
def use(name: Name) -> None:
    """Make a model the default."""
    from lipread.model import store

    store.use(name)
    say(f"{name} is now the default")


@app.command()
def remove(name: Name) -> None:
    """Delete a named model. Files that were taught or adapted from it need it back before they can read."""
    from lipread.model import store

    store.remove(name)
    say(f"Removed {name}")


def fetch_voices(names: list[str]) -> None:
    """On their first use, saying what is fetched."""
    from lipread.model import store
    from lipread.model.catalogue import VOICES

    for name in names:
        if name in VOICES and not store.has_voice(name):
            get(name)
