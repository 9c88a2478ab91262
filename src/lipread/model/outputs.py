"""What a network says about each moment."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from lipread.arrays import Floats, Pixels
from lipread.model.network import Network
from lipread.transcript import Phoneme


@dataclass(frozen=True)
class Outputs(ABC):
    """A network's outputs for consecutive frames. Each engine adds arrays of its own, with frames first."""

    symbols: tuple[str, ...]
    """What each column of `log_probs` stands for. The first is silence, or CTC's blank."""
    embedding: Floats
    """(frames, features)"""

    @property
    @abstractmethod
    def log_probs(self) -> Floats:
        """(steps, symbols), with a whole number of steps to a frame."""

    @property
    def speech(self) -> Floats:
        """(frames,): the probability of any symbol but the first."""
        return np.asarray(1 - np.exp(self.log_probs[:, 0]).reshape(len(self), -1).mean(axis=1))

    def phonemes_between(self, start: float, end: float, offset: float) -> tuple[Phoneme, ...]:
        """The phonemes seen between two times, if the engine gives any, with `offset` added to their own."""
        return ()

    def __len__(self) -> int:
        return len(self.embedding)

    def __getitem__(self, frames: slice) -> Self:
        return replace(self, **{name: values[frames] for name, values in self._arrays().items()})

    def followed_by(self, later: Sequence[Self]) -> Self:
        """These outputs, and then those."""
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in (self, *later)]) for name in self._arrays()
        }
        return replace(self, **arrays)

    def _arrays(self) -> dict[str, Any]:
        return {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}


class Runner(Protocol):
    """A network that is ready to run."""

    network: Network
    context: int | None
    """How many frames on each side can affect an output. With no bound, it is given whole utterances."""

    def outputs(self, crops: Pixels) -> Outputs: ...

    def anticipate(self, crops: Pixels) -> None:
        """These begin an utterance that is still going on, so any work done on them now is not waited for later."""
        return
