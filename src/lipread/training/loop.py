"""The training steps: schedule, checkpoints, and PyTorch's distributed engine under `torchrun`."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import distributed, nn

from lipread.arrays import Floats
from lipread.parallel import Progress
from lipread.training.augmentation import AugmentSettings, augment, blend
from lipread.training.batches import Batches, BatchSettings
from lipread.training.checkpoints import save_checkpoint
from lipread.training.devices import fast_precision
from lipread.training.losses import phoneme_loss, spectrum_loss
from lipread.training.network import LipNetwork
from lipread.training.optimiser import optimisers

WARM_UP, COOL_DOWN = 0.04, 0.7
MAX_GRADIENT = 2.0
CHECKPOINT_EVERY_S = 20
REVIEWS = 10


@dataclass(frozen=True)
class Recipe:
    rate: float = 3.5e-3
    weight_decay: float = 0.12
    adapting: bool = False
    """Keep the output layers and the picture statistics, which a minute of speech would only skew."""
    original_share: float = 0.0
    """At the end, weights are drawn this far back to where they began, which forgets less."""
    batches: BatchSettings = field(default_factory=BatchSettings)
    augmentation: AugmentSettings = field(default_factory=AugmentSettings)


@dataclass(frozen=True)
class Budget:
    """Training ends when either runs out."""

    steps: float = math.inf
    seconds: float = math.inf


Curve = list[dict[str, float]]
Review = Callable[[], tuple[dict[str, float], Batches]]
"""Called now and then; gives validation figures, and the batches to go on with."""


def is_leader() -> bool:
    return not distributed.is_initialized() or distributed.get_rank() == 0


class Loop:
    def __init__(self, network: LipNetwork, recipe: Recipe, seed: int, skew: Floats | None = None) -> None:
        """`skew` is how much likelier each target is in this data than in speech at large, as a log."""
        self._network, self._recipe, self._seed = network, recipe, seed
        self._device = next(network.parameters()).device
        for name, weight in network.named_parameters():
            weight.requires_grad = not (recipe.adapting and name.startswith(("norm.", "phonemes.")))
        self._optimisers = optimisers(network, recipe.weight_decay)
        self._shared = nn.parallel.DistributedDataParallel(network) if distributed.is_initialized() else network
        self._rank = distributed.get_rank() if distributed.is_initialized() else 0
        self._skew = None if skew is None else torch.from_numpy(skew).float().to(self._device)
        self.steps, self.seconds = 0, 0.0
        self.curve: Curve = []

    def run(self, batches: Batches, budget: Budget, review: Review, checkpoint: Path, progress: Progress) -> None:
        originals = [weight.detach().clone() for weight in self._network.parameters()]
        self._resume(checkpoint)
        began, saved_at = time.monotonic() - self.seconds, self.seconds
        losses = []
        while (done := self._share_done(budget)) < 1 or not self.steps:
            losses.append(self.step(batches, min(done / WARM_UP + 0.02, 1, abs(1 - done) / COOL_DOWN)))
            self.seconds = time.monotonic() - began
            if (done := self._share_done(budget)) * REVIEWS >= len(self.curve) + 1:
                figures, batches = review()
                self.curve.append({"step": self.steps, "training_loss": float(np.mean(losses)), **figures})
                losses = []
            if self.seconds - saved_at > CHECKPOINT_EVERY_S:
                self._save(checkpoint)
                saved_at = self.seconds
            progress(min(done, 1), 1)
        for weight, original in zip(self._network.parameters(), originals, strict=True):
            weight.detach().lerp_(original, self._recipe.original_share)

    def step(self, batches: Batches, share_of_rate: float) -> float:
        # Seeded by the step, so that a resumed run sees what an unbroken one would.
        random = np.random.default_rng([self._seed, self._rank, self.steps])
        torch.manual_seed(int(random.integers(2**62)))
        crops, phonemes, spectra, voiced, plain = (
            torch.from_numpy(part).to(self._device) for part in batches.draw(random)
        )
        self._network.train()
        self._network.picture.train(not self._recipe.adapting)
        views, blended = blend(augment(crops, plain, self._recipe.augmentation), plain, self._recipe.augmentation)
        with fast_precision(self._device):
            predicted_phonemes, _, predicted_spectra = self._shared(views)
        if self._skew is not None:
            # Granted for free, so the network is not taught that words missing from the data are never said.
            predicted_phonemes = (predicted_phonemes + self._skew).log_softmax(-1)
        own, other = (phoneme_loss(predicted_phonemes, phonemes.long().roll(shift, 0)) for shift in (0, 1))
        loss = torch.lerp(own, other, blended).mean()
        self._network.zero_grad()
        torch.autograd.backward(
            loss + spectrum_loss(predicted_spectra, spectra, (voiced & (blended == 0)[:, None]).float())
        )
        nn.utils.clip_grad_norm_(self._network.parameters(), MAX_GRADIENT)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = self._recipe.rate * share_of_rate
            optimiser.step()
        self.steps += 1
        return loss.item()

    def _share_done(self, budget: Budget) -> float:
        done = torch.tensor(max(self.steps / budget.steps, self.seconds / budget.seconds), device=self._device)
        if distributed.is_initialized():
            distributed.broadcast(done, 0)
        return done.item()

    def _state(self) -> dict[str, object]:
        return {
            "network": self._network.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self._optimisers],
            "place": (self.steps, self.seconds, self.curve),
        }

    def _save(self, checkpoint: Path) -> None:
        if is_leader():
            save_checkpoint(checkpoint, self._state())

    def _resume(self, checkpoint: Path) -> None:
        # Only the leader's machine holds the file.
        shared = [torch.load(checkpoint, "cpu", weights_only=True) if is_leader() and checkpoint.exists() else None]
        if distributed.is_initialized():
            distributed.broadcast_object_list(shared)
        if state := shared[0]:
            self._network.load_state_dict(state["network"])
            for optimiser, saved in zip(self._optimisers, state["optimisers"], strict=True):
                optimiser.load_state_dict(saved)
            self.steps, self.seconds, self.curve = state["place"]
