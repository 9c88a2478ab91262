"""Cutting one face's frames into utterances, at the pauses."""

from dataclasses import dataclass

import numpy as np

from lipread.arrays import Flags, true_runs
from lipread.decoding.frames import Frames
from lipread.decoding.movement import movement

MARGIN_FRAMES = 10
LONG_PAUSE_FRAMES = 60
"""How long the rest of an unfinished sentence is waited for."""
QUICK_PAUSE_FRAMES = 6
MAX_EARLY_FRAMES = 100
"""If speech goes on after all, reading more than this whole would be likely to hold up the reading that counts."""


@dataclass(frozen=True)
class Utterance:
    frames: Frames
    speaking: Flags
    tentative: bool = False
    """The pause after it is short so far, so it may yet go on."""
    may_be_prolonged: bool = False


class UtteranceCutter:
    def __init__(self, start: int, pause_frames: int, max_frames: int, live: bool, streams: bool) -> None:
        """Live, an utterance is first offered as tentative: after a short pause if the network `streams`, and
        otherwise once it has all the frames that it will have if the pause lasts."""
        self._pause, self._max_frames = pause_frames, max_frames
        self._tail = min(MARGIN_FRAMES, pause_frames // 2 + 1)
        self._offer_after = QUICK_PAUSE_FRAMES if streams else self._tail
        self._longest_offered = 0 if not live else max_frames if streams else MAX_EARLY_FRAMES
        self._offered_at = self._bridged_to = -1
        self.done_to = start
        """Frames before this are no longer needed."""

    def next(self, frames: Frames, speaking: Flags, ended: bool) -> Utterance | None:
        """The first utterance that is complete and has not been accepted."""
        base = max(self.done_to, frames.start)
        speech = true_runs(speaking[frames.span(base, frames.stop)], self._pause - 1)
        if not speech:
            self.done_to = max(self.done_to, frames.stop - MARGIN_FRAMES)
            return None
        start, stop = base + speech[0][0], base + speech[0][1]
        for first, last in speech[1:]:
            if stop <= self._bridged_to and base + first - stop < LONG_PAUSE_FRAMES:
                stop = base + last
        waiting = stop <= self._bridged_to
        self.done_to = max(base, start - MARGIN_FRAMES)
        too_long = stop - start > self._max_frames
        closed = ended or too_long or frames.stop - stop >= (LONG_PAUSE_FRAMES if waiting else self._pause)
        if not closed:
            due = stop - start <= self._longest_offered and frames.stop - stop >= self._offer_after
            if waiting or not due or stop == self._offered_at:
                return None
            self._offered_at = stop
        end = _quietest_cut(frames, start, self._max_frames) if too_long else stop + self._tail
        may_go_on = closed and not (waiting or too_long or (ended and stop == base + speech[-1][1]))
        span = frames.span(self.done_to, end)
        return Utterance(frames.between(self.done_to, end), speaking[span], not closed, may_go_on)

    def prolong(self, utterance: Utterance) -> None:
        """Offer it again together with the speech after it, or alone if none comes soon."""
        self._bridged_to = utterance.frames.stop

    def accept(self, utterance: Utterance) -> None:
        self.done_to, self._bridged_to = utterance.frames.stop, -1


def _quietest_cut(frames: Frames, start: int, limit: int) -> int:
    later = frames.between(start + limit // 2, start + limit)
    activity = movement(later.views) if later.outputs is None else later.outputs.speech
    return later.start + 3 + int(np.convolve(activity, np.hanning(7), "valid").argmin())
