"""Running the network with onnxruntime, on whole clips or on crops as they arrive."""

import os
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from lipread.arrays import Pixels
from lipread.errors import ModelError
from lipread.language.phonemes import PHONEMES
from lipread.model.outputs import STEPS_PER_FRAME, Outputs
from lipread.video.mouths import CROP_HEIGHT, CROP_WIDTH

CHUNK_FRAMES = 400


def in_chunks(crops: Pixels, reach: int) -> Iterator[tuple[Pixels, slice]]:
    """Overlapping chunks, and the part of each chunk's outputs to keep."""
    for start in range(0, len(crops), CHUNK_FRAMES):
        lead = min(start, reach)
        yield crops[start - lead : start + CHUNK_FRAMES + reach], slice(lead, lead + CHUNK_FRAMES)


class Network:
    def __init__(self, graph: bytes, reach: int) -> None:
        # Read when the library loads, so it must be set first.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # Patterns are kept for each input length, so they would grow without end.
        options.enable_mem_pattern = False
        # A graph may name other files as its weights; nothing can be found below this.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
        self.reach = reach
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            trial = self.run(np.zeros((2, CROP_HEIGHT, CROP_WIDTH), np.uint8))
            if trial.steps.shape != (2 * STEPS_PER_FRAME, 3, len(PHONEMES)):
                raise ValueError
        except Exception as error:
            raise ModelError("the model's network is damaged") from error

    def run(self, crops: Pixels) -> Outputs:
        """crops: (frames, CROP_HEIGHT, CROP_WIDTH), at least one."""
        chunks = in_chunks(crops, self.reach)
        return Outputs.join([Outputs(*self._session.run(None, {"crops": chunk}))[kept] for chunk, kept in chunks])


@lru_cache(4)
def network_of(graph: bytes, reach: int) -> Network:
    """Shared, since teaching makes a new model after every take but leaves its network alone."""
    return Network(graph, reach)


class NetworkStream:
    """One face's crops in; outputs out once no later crop can change them."""

    def __init__(self, network: Network, start: int) -> None:
        self._network = network
        self._crops: list[Pixels] = []
        self._lead = 0
        self.settled = start
        """The frame up to which outputs have been given."""
        self.waiting = 0

    def add(self, crops: Pixels) -> None:
        self._crops.append(crops)
        self.waiting += len(crops)

    def run(self, ended: bool) -> tuple[Pixels, Outputs, int]:
        """The waiting crops, their outputs, and how many of those are final. The rest are provisional."""
        crops, reach = np.concatenate(self._crops), self._network.reach
        lead = self._lead
        final = self.waiting if ended else max(self.waiting - reach, 0)
        self._lead = min(lead + final, reach)
        self._crops = [crops[lead + final - self._lead :]]
        self.settled += final
        self.waiting -= final
        return crops[lead:], self._network.run(crops)[lead:], final
