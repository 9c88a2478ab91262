"""Converting a published checkpoint, once, into a named model that reads without PyTorch."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from lipread.engines.avsr.graphs import DECODER, ENCODER, FRONTEND, GRAPHS_VERSION, LANGUAGE_MODEL, PLACES
from lipread.engines.avsr.sentences import CALIBRATION
from lipread.engines.avsr.settings import Shape, published_search, quick_search
from lipread.files import DATA
from lipread.language.tokens import language_of
from lipread.model import store
from lipread.model.catalogue import CATALOGUE
from lipread.model.fetching import download
from lipread.model.file import Model
from lipread.model.network import AVSR, WEIGHTS, Base, Network
from lipread.parallel import Progress, no_progress
from lipread.runtime import gpus
from lipread.training.avsr import graphs
from lipread.training.avsr.checkpoint import read_checkpoint, read_language_model
from lipread.training.avsr.quantising import quantise, save_graph
from lipread.video.crops import FITTED
from lipread.video.mouths import CropSettings, joined, mouth_runs
from lipread.video.source import Video

STAGES = 6


def install(name: str, exact: bool, progress: Progress) -> Model:
    """Download and convert a model that is on offer. Its terms must have been accepted."""
    folder, offer = store.downloads_folder(name), CATALOGUE[name]
    with store.locked(folder):
        store.check_free(name)
        download(offer, folder, progress)
        model = convert(folder / "model.pth", name, folder / "lm/model.pth", None, exact, offer.terms, progress)
        shutil.rmtree(folder)
    return model


def convert(
    path: Path,
    name: str,
    lm: Path | None = None,
    tokens: Path | None = None,
    exact: bool = False,
    terms: str = "",
    progress: Progress = no_progress,
) -> Model:
    with store.installing(name) as folder:
        # PyTorch's copy of the weights is let go before quantising makes its own.
        network, shape = _write_graphs(folder, path, lm, tokens, exact, progress)
        int8 = {}
        # onnxruntime runs dynamic int8 only on the CPU.
        if not exact and not gpus():
            (demo,) = joined(mouth_runs(Video(DATA / "demo.mp4"), CropSettings(crops=(FITTED,))))
            int8 = quantise(folder, shape, demo.crops)
        parts = {Path(part).stem: {"used": used, "drift": drift} for part, (used, drift) in int8.items()}
        model = Model(replace(network, settings=network.settings | {"int8": parts}), CALIBRATION, {"terms": terms})
        model.save(folder / store.MODEL_FILE)
    return model


def _write_graphs(
    folder: Path, path: Path, lm: Path | None, tokens: Path | None, exact: bool, progress: Progress
) -> tuple[Network, Shape]:
    checkpoint = read_checkpoint(path, tokens)
    recogniser, language = checkpoint.recogniser, language_of(checkpoint.symbols)
    language_model = read_language_model(lm, checkpoint.symbols) if lm else None
    search = published_search(recogniser.shape, language, checkpoint.base_layout, lm is not None)
    search = search if exact else quick_search(search, lm is not None)
    progress(1, STAGES)
    save_graph(graphs.frontend_graph(checkpoint.frontend), folder / FRONTEND)
    save_graph(graphs.places_graph(recogniser.encoder), folder / PLACES)
    save_graph(graphs.encoder_graph(recogniser), folder / ENCODER)
    progress(2, STAGES)
    save_graph(graphs.decoder_graph(recogniser), folder / DECODER)
    if language_model and search.lm_weight:
        save_graph(graphs.language_model_graph(*language_model), folder / LANGUAGE_MODEL)
    progress(3, STAGES)
    # For adapting, which needs no more than half precision. Running variances can pass its range, though.
    weights = {n: (w.half() if w.ndim > 1 else w).numpy() for n, w in recogniser.state_dict().items()}
    np.savez(folder / WEIGHTS, allow_pickle=False, **weights)
    progress(4, STAGES)
    shape, base = recogniser.shape, Base(folder.name, checkpoint.sha256)
    settings = {"graphs_version": GRAPHS_VERSION, "shape": asdict(shape), "search": asdict(search), "exact": exact}
    return Network(AVSR, FITTED, checkpoint.symbols, ("tokens", "embedding"), settings, language, base=base), shape
