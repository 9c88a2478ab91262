"""A converted model's graphs, loaded once however many readers use them."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from lipread.arrays import Floats, Ints, Pixels
from lipread.engines.avsr.inputs import stacks
from lipread.engines.avsr.settings import Adapter, Shape
from lipread.parallel import cores, in_threads
from lipread.runtime import session

FRONTEND, PLACES, ENCODER = "frontend.onnx", "places.onnx", "encoder.onnx"
DECODER, LANGUAGE_MODEL = "decoder.onnx", "lm.onnx"
GRAPHS_VERSION = 2
"""Of their inputs and outputs."""
CHUNK_FRAMES = 48
"""Enough to be worth reading the front end's weights for, and few enough that its maps stay in the cache."""


class Graphs:
    def __init__(self, folder: Path, shape: Shape) -> None:
        steppers = [name for name in (DECODER, LANGUAGE_MODEL) if name == DECODER or (folder / name).exists()]
        # These step side by side, since a step is too small to share well among threads.
        threads = dict.fromkeys((ENCODER, FRONTEND, PLACES), cores())
        threads |= dict.fromkeys(steppers, max(cores() // len(steppers), 1))
        loaded = dict(in_threads(lambda name: (name, session(folder / name, threads[name], gpu=True)), threads))
        self._frontend, self._encoder, self._places = loaded[FRONTEND], loaded[ENCODER], Places(loaded[PLACES], shape)
        self.decoder, self.language_model = loaded[DECODER], loaded.get(LANGUAGE_MODEL)

    def features(self, crops: Pixels | Floats, frames: Sequence[int] = ()) -> Floats:
        """(frames, features), from the front end: for these frames, or else for all."""
        inputs, frames = stacks(crops), frames or range(len(crops))
        chunks = (inputs[np.array(frames[n : n + CHUNK_FRAMES])] for n in range(0, len(frames), CHUNK_FRAMES))
        return np.concatenate([self._frontend.run(None, {"stacks": chunk})[0] for chunk in chunks])

    def encode(self, features: Floats, adapter: Adapter) -> tuple[Floats, Floats, list[Floats]]:
        """The embedding, CTC's log probabilities, and the keys and values that the decoder attends to."""
        embedding, log_probs, *memory = self._encoder.run(None, self.encoder_inputs(features, adapter))
        return embedding, log_probs, memory

    def encoder_inputs(self, features: Floats, adapter: Adapter) -> dict[str, Floats]:
        names = (given.name for given in self._encoder.get_inputs())
        return dict(zip(names, (features, *adapter, *self._places.of(len(features))), strict=True))


class Places:
    """The encoder's keys for the distances between frames. Those of the longest clip so far hold any shorter one's."""

    def __init__(self, graph: Any, shape: Shape) -> None:
        self._graph, self._shape = graph, shape
        self._longest: tuple[range, list[Floats]] = range(0), []

    def of(self, frames: int) -> list[Floats]:
        wanted, (known, places) = self._shape.distances(frames), self._longest
        if len(wanted) > len(known):
            self._longest = known, places = wanted, self._graph.run(None, {"distances": np.array(wanted, np.int64)})
        first = known.index(wanted[0])
        return [np.ascontiguousarray(block[..., first : first + len(wanted)]) for block in places]


class Stepper:
    """The decoder or the language model during one search. Hypotheses share most of their tokens, so keys and values
    are kept once for each token of their tree, and a mask shows each hypothesis its own."""

    def __init__(self, graph: Any, memory: list[Floats]) -> None:
        self._graph, self._memory = graph, memory
        inputs = graph.get_inputs()
        self._names = [given.name for given in inputs]
        shapes = (given.shape for given in inputs if given.name.startswith("past"))
        self._past = [np.zeros((heads, 0, channels), np.float32) for heads, _, channels in shapes]
        self._mask = np.zeros((1, 0), np.float32)

    def step(self, tokens: Ints, parents: Ints) -> Floats:
        """(hypotheses, tokens): the log probabilities after adding each token to that parent from the last step."""
        inherited, own = self._mask[parents], np.where(np.eye(len(tokens)), 0, -np.inf)
        kept = np.flatnonzero((inherited == 0).any(axis=0))
        self._mask = np.hstack([inherited[:, kept], own], dtype=np.float32)
        # The language model's inputs end before the memory.
        inputs = dict(zip(self._names, (tokens, self._mask, kept, *self._past, *self._memory), strict=False))
        scores, *self._past = self._graph.run(None, inputs)
        return np.asarray(scores)


_loaded: WeakValueDictionary[tuple[Path, int], Graphs] = WeakValueDictionary()
_loading = threading.Lock()


def graphs_in(folder: Path, shape: Shape) -> Graphs:
    key = (folder, (folder / ENCODER).stat().st_mtime_ns)
    with _loading:
        graphs = _loaded[key] = _loaded.get(key) or Graphs(folder, shape)
    return graphs
