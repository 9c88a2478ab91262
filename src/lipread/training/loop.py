"""The training steps: schedule, validation, checkpoints, and PyTorch's distributed engine under `torchrun`."""

import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, distributed, nn

from lipread.parallel import Progress
from lipread.training.checkpoints import save_checkpoint
from lipread.training.devices import distributed_back_end
from lipread.training.heap import memory_reused
from lipread.training.threads import Threads

WARM_UP, COOL_DOWN = 0.04, 0.7
MAX_GRADIENT = 2.0
CHECKPOINT_EVERY_S = 20
VALIDATIONS = 10
AVERAGED_SHARE = 0.1
"""The weights that are kept are a mean over about this last share of the steps."""
Curve = list[dict[str, float]]


@dataclass(frozen=True)
class Budget:
    """Training ends when either runs out."""

    steps: float = math.inf
    seconds: float = math.inf


class Task(Protocol):
    network: nn.Module
    """What is trained and checkpointed."""
    optimisers: list[torch.optim.Optimizer]
    rate: float

    def loss(self, network: nn.Module, random: np.random.Generator) -> tuple[Tensor, float]:
        """On a fresh batch: what to minimise, and what to plot. `network` wraps our own, under `torchrun`."""

    def validate(self) -> dict[str, float]:
        """Figures to plot."""


def is_leader() -> bool:
    return not distributed.is_initialized() or distributed.get_rank() == 0


@contextmanager
def process_group() -> Iterator[None]:
    if "RANK" not in os.environ:
        yield
        return
    distributed.init_process_group(distributed_back_end())
    try:
        yield
    finally:
        distributed.destroy_process_group()


class Loop:
    def __init__(self, task: Task, seed: int) -> None:
        self._task, self._network, self._seed = task, task.network, seed
        self._device = next(self._network.parameters()).device
        shared = distributed.is_initialized()
        self._shared = nn.parallel.DistributedDataParallel(self._network) if shared else self._network
        self._rank = distributed.get_rank() if shared else 0
        self._average = {name: weight.clone() for name, weight in self._network.state_dict().items()}
        self.steps, self.seconds = 0, 0.0
        self.curve: Curve = []

    @memory_reused()
    def run(self, budget: Budget, checkpoint: Path, progress: Progress) -> None:
        self._resume(checkpoint)
        began, saved_at = time.monotonic() - self.seconds, self.seconds
        losses, done, threads = [], self._share_done(budget), Threads()
        while done < 1 or not self.steps:
            losses.append(self.step(min(done / WARM_UP + 0.02, 1, abs(1 - done) / COOL_DOWN)))
            self.seconds = time.monotonic() - began
            done = self._share_done(budget)
            if done >= 1 or done * VALIDATIONS >= len(self.curve) + 1:
                self.curve.append(
                    {"step": self.steps, "training_loss": float(np.mean(losses)), **self._task.validate()}
                )
                losses = []
            if self.seconds - saved_at > CHECKPOINT_EVERY_S:
                self._save(checkpoint)
                saved_at = self.seconds
            threads.adjust()
            progress(min(done, 1), 1)
        threads.restore()
        self._network.load_state_dict(self._average)

    def step(self, share_of_rate: float) -> float:
        # Seeded by the step, so that a resumed run sees what an unbroken one would.
        random = np.random.default_rng([self._seed, self._rank, self.steps])
        torch.manual_seed(int(random.integers(2**62)))
        loss, shown = self._task.loss(self._shared, random)
        self._network.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(self._network.parameters(), MAX_GRADIENT)
        for optimiser in self._task.optimisers:
            optimiser.param_groups[0]["lr"] = self._task.rate * share_of_rate
            optimiser.step()
        for name, weight in self._network.state_dict().items():
            if weight.is_floating_point():
                self._average[name].lerp_(weight, 1 / (1 + AVERAGED_SHARE * self.steps))
        self.steps += 1
        return shown

    def _share_done(self, budget: Budget) -> float:
        done = torch.tensor(max(self.steps / budget.steps, self.seconds / budget.seconds), device=self._device)
        if distributed.is_initialized():
            distributed.broadcast(done, 0)
        return done.item()

    def _save(self, checkpoint: Path) -> None:
        if is_leader():
            optimisers = [optimiser.state_dict() for optimiser in self._task.optimisers]
            place = (self.steps, self.seconds, self.curve, self._average)
            save_checkpoint(checkpoint, (self._network.state_dict(), optimisers, place))

    def _resume(self, checkpoint: Path) -> None:
        # Only the leader's machine holds the file.
        shared = [torch.load(checkpoint, "cpu", weights_only=True) if is_leader() and checkpoint.exists() else None]
        if distributed.is_initialized():
            distributed.broadcast_object_list(shared)
        if shared[0]:
            weights, optimisers, (self.steps, self.seconds, self.curve, average) = shared[0]
            self._average = {name: weight.to(self._device) for name, weight in average.items()}
            self._network.load_state_dict(weights)
            for optimiser, saved in zip(self._task.optimisers, optimisers, strict=True):
                optimiser.load_state_dict(saved)
