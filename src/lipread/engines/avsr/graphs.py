"""A converted model's graphs, loaded once however many readers use them."""

import threading
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from lipread.arrays import Floats, Ints, Pixels
from lipread.engines.avsr.inputs import stacks
from lipread.engines.avsr.settings import Adapter
from lipread.parallel import cores, in_threads
from lipread.runtime import session

FRONTEND, ENCODER, DECODER, LANGUAGE_MODEL = "frontend.onnx", "encoder.onnx", "decoder.onnx", "lm.onnx"
CHUNK_FRAMES = 32
"""Enough to be worth reading the front end's weights for, and few enough that its maps stay in the cache."""


class Graphs:
    def __init__(self, folder: Path) -> None:
        steppers = [name for name in (DECODER, LANGUAGE_MODEL) if name == DECODER or (folder / name).exists()]
        # These step side by side, since a step is too small to share well among threads.
        threads = {ENCODER: cores(), FRONTEND: cores()} | dict.fromkeys(steppers, max(cores() // len(steppers), 1))
        loaded = dict(in_threads(lambda name: (name, session(folder / name, threads[name], gpu=True)), threads))
        self._frontend, self._encoder = loaded[FRONTEND], loaded[ENCODER]
        self.decoder, self.language_model = loaded[DECODER], loaded.get(LANGUAGE_MODEL)

    def features(self, crops: Pixels | Floats) -> Floats:
        """(frames, features), from the front end."""
        inputs = stacks(crops)
        chunks = (inputs[first : first + CHUNK_FRAMES] for first in range(0, len(inputs), CHUNK_FRAMES))
        return np.concatenate([self._frontend.run(None, {"stacks": np.ascontiguousarray(c)})[0] for c in chunks])

    def encode(self, features: Floats, adapter: Adapter) -> tuple[Floats, Floats, list[Floats]]:
        """The embedding, CTC's log probabilities, and the keys and values that the decoder attends to."""
        inputs = {"features": features, "down": adapter[0], "up": adapter[1]}
        embedding, log_probs, *memory = self._encoder.run(None, inputs)
        return embedding, log_probs, memory


class Stepper:
    """The decoder or the language model during one search, with the keys and values of its hypotheses so far."""

    def __init__(self, graph: Any, memory: list[Floats]) -> None:
        self._graph, self._memory = graph, memory
        inputs = graph.get_inputs()
        self._names = [given.name for given in inputs]
        shapes = (given.shape for given in inputs if given.name.startswith("past"))
        self._past = [np.zeros((1, heads, 0, channels), np.float32) for _, heads, _, channels in shapes]

    def step(self, tokens: Ints, parents: Ints) -> Floats:
        """(hypotheses, tokens): the log probabilities after adding each token to that parent from the last step."""
        # The language model's inputs end before the memory.
        inputs = dict(zip(self._names, (tokens, parents, *self._past, *self._memory), strict=False))
        scores, *self._past = self._graph.run(None, inputs)
        return np.asarray(scores)


_loaded: WeakValueDictionary[tuple[Path, int], Graphs] = WeakValueDictionary()
_loading = threading.Lock()


def graphs_in(folder: Path) -> Graphs:
    key = (folder, (folder / ENCODER).stat().st_mtime_ns)
    with _loading:
        graphs = _loaded[key] = _loaded.get(key) or Graphs(folder)
    return graphs
