"""Making graphs faster with int8, wherever that changes little on this machine."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx

from lipread.arrays import Floats, Ints, Pixels
from lipread.engines.avsr.graphs import DECODER, ENCODER, LANGUAGE_MODEL, Graphs, Stepper
from lipread.engines.avsr.settings import Shape, no_adapter
from lipread.runtime import runtime, session

MAX_DRIFT = 0.05
"""The length of the change in a part's outputs, as a share of their own spread."""
TRIAL_STEPS, TRIAL_BEAM = 12, 4


def save_graph(graph: bytes, path: Path) -> None:
    """With the weights in a file of their own, which onnxruntime maps and so never holds twice."""
    path.parent.mkdir(exist_ok=True)
    onnx.save_model(onnx.load_model_from_string(graph), path, save_as_external_data=True, location=f"{path.stem}.data")


def quantise(folder: Path, shape: Shape, crops: Pixels) -> dict[str, tuple[bool, float]]:
    """For each part but the front end, whose convolutions drift far: whether it is now int8, and that one's drift."""
    graphs = Graphs(folder, shape)
    features = graphs.features(crops)
    inputs = graphs.encoder_inputs(features, no_adapter(shape))
    memory = graphs.encode(features, no_adapter(shape))[2]
    prefixes = _likely_prefixes(Stepper(graphs.decoder, memory), shape.tokens - 1)

    def stepped(path: Path) -> list[Floats]:
        stepper = Stepper(session(path), memory)
        return [np.vstack([stepper.step(tokens, np.zeros(len(tokens), np.int64)) for tokens in prefixes])]

    trials: dict[str, Callable[[Path], list[Floats]]] = {
        ENCODER: lambda path: list(session(path).run(["embedding", "log_probs"], inputs)),
        DECODER: stepped,
        LANGUAGE_MODEL: stepped,
    }
    del graphs
    return {name: _try_int8(folder / name, trial) for name, trial in trials.items() if (folder / name).exists()}


def drift(exact: Floats, quick: Floats) -> float:
    """Each row's mean is taken off, since in log probabilities it is large and tells nothing."""
    exact, quick = (rows - rows.mean(axis=1, keepdims=True) for rows in (exact, quick))
    return float(np.linalg.norm(quick - exact) / max(float(np.linalg.norm(exact)), 1e-9))


def _likely_prefixes(decoder: Stepper, start: int) -> list[Ints]:
    rows: list[Ints] = [np.array([start], np.int64)]
    for _ in range(TRIAL_STEPS):
        scores = decoder.step(rows[-1], np.zeros(len(rows[-1]), np.int64))
        rows.append(1 + np.argsort(-scores[0, 1:-1])[:TRIAL_BEAM].astype(np.int64))
    return rows


def _try_int8(path: Path, trial: Callable[[Path], list[Floats]]) -> tuple[bool, float]:
    runtime()
    from onnxruntime.quantization import QuantType, quantize_dynamic

    exact, drifts = trial(path), []
    candidate = path.parent / "int8" / path.name
    # Processors without VNNI overflow on whole 8-bit weights, and do better with seven bits.
    for seven_bits in (False, True):
        candidate.parent.mkdir()
        logging.disable(logging.WARNING)
        try:
            quantize_dynamic(path, candidate, ["MatMul"], True, seven_bits, QuantType.QInt8)
        finally:
            logging.disable(logging.NOTSET)
        drifts.append(max(map(drift, exact, trial(candidate))))
        if drifts[-1] <= MAX_DRIFT:
            path.with_suffix(".data").unlink(missing_ok=True)
            save_graph(candidate.read_bytes(), path)
        shutil.rmtree(candidate.parent)
        if drifts[-1] <= MAX_DRIFT:
            return True, drifts[-1]
    return False, min(drifts)
