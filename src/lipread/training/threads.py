"""Using fewer threads while other programs hold the cores.

PyTorch's convolutions wait for each other by spinning, whatever OpenMP is told, so one thread that is kept from its
core wastes the time of all the rest.
"""

from time import monotonic, process_time

import torch

TRIAL_S, REST_S = 3.0, 45.0
BUSY_BELOW = 0.6
"""Of the CPU time that the threads could have had."""


class Threads:
    def __init__(self) -> None:
        self._most = self._now = torch.get_num_threads()
        self._since = monotonic(), process_time()

    def adjust(self) -> None:
        """Call it after each step."""
        elapsed, resting = monotonic() - self._since[0], self._now < self._most
        if elapsed > (REST_S if resting else TRIAL_S):
            cores = (process_time() - self._since[1]) / elapsed
            self._use(self._most if resting or cores > BUSY_BELOW * self._most else max(round(cores), 1))

    def restore(self) -> None:
        self._use(self._most)

    def _use(self, count: int) -> None:
        if count != self._now:
            torch.set_num_threads(count)
        self._now, self._since = count, (monotonic(), process_time())
