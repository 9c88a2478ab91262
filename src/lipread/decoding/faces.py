"""Reading each face: its crops are buffered, cut into utterances, decoded and stated."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lipread.arrays import Flags
from lipread.decoding.frames import Frames, FrameStream
from lipread.decoding.movement import FAINT, moving
from lipread.decoding.readings import Decoder, Reading
from lipread.decoding.stating import Result, Stater
from lipread.decoding.utterances import QUICK_PAUSE_FRAMES, Utterance, UtteranceCutter
from lipread.model.outputs import Runner
from lipread.video.crops import Views
from lipread.video.mouths import MouthRun

BATCH_FRAMES = 350
ONE_TAKE_FRAMES = 150


@dataclass(frozen=True)
class Method:
    """How a reader reads."""

    runner: Runner
    decoder: Decoder[Any]
    guess: bool

    def readings(self, frames: Frames) -> list[Reading]:
        outputs = frames.outputs
        if outputs is None:
            outputs = self.runner.outputs(frames.views.view(self.runner.network.crop))
        return self.decoder.decode(frames.views, outputs)

    def anticipate(self, frames: Frames) -> None:
        self.runner.anticipate(frames.views.view(self.runner.network.crop))

    def read_crops(self, views: Views) -> list[Result]:
        """One face's crops from start to end, which a network that does not stream takes as one utterance."""
        if self.runner.context is not None:
            return Faces(self, live=False).push([MouthRun(0, 0, views, ended=True)])
        frames = Frames(0, views, None)
        if self.guess:
            return [Stater(0, self.decoder, True).stated(frames, reading) for reading in self.readings(frames)]
        return self.read_whole(frames)

    def read_whole(self, frames: Frames) -> list[Result]:
        """As one utterance, since someone has marked where it starts and ends."""
        if not moving(frames.views, FAINT).any():
            return []
        utterance = Utterance(frames, np.ones(len(frames.views), bool))
        results = Stater(0, self.decoder, self.guess).results(utterance, self.readings(frames))
        return [result for result in results if result.segment.words] or results[:1]


class Faces:
    """Keeps each face's utterances apart."""

    def __init__(self, method: Method, live: bool) -> None:
        self._method, self._live = method, live
        self._in_view: dict[int, _Face] = {}
        self.speaking = False

    def push(self, runs: Iterable[MouthRun]) -> list[Result]:
        results = []
        for run in runs:
            if run.face not in self._in_view:
                self._in_view[run.face] = _Face(self._method, run, self._live)
            results += (self._in_view.pop(run.face) if run.ended else self._in_view[run.face]).push(run)
        self.speaking = any(face.speaking for face in self._in_view.values())
        return results


class _Face:
    def __init__(self, method: Method, first: MouthRun, live: bool) -> None:
        self._method, self._live = method, live
        self._stream = FrameStream(method.runner, first.start)
        decoder, self._streams = method.decoder, method.runner.context is not None
        self._cutter = UtteranceCutter(first.start, decoder.pause_frames, decoder.max_frames, live, self._streams)
        self._stater = Stater(first.face, method.decoder, method.guess)
        self._held: Frames | None = None
        self._last_read: tuple[range, list[Reading]] = range(0), []
        self.speaking = False

    def push(self, run: MouthRun) -> list[Result]:
        stream, decoder = self._stream, self._method.decoder
        stream.add(run.views)
        if stream.waiting and (run.ended or self._live or stream.waiting >= BATCH_FRAMES):
            arrived = stream.run(run.ended)
            frames = self._held.followed_by(arrived) if self._held else arrived
        elif run.ended and self._held and len(self._held.views):
            frames = self._held
        else:
            return []
        speaking = decoder.speaking(frames.views, frames.outputs)
        self.speaking = bool(speaking[-QUICK_PAUSE_FRAMES:].any())
        short_clip = run.ended and self._held is None and not self._live and len(speaking) <= ONE_TAKE_FRAMES
        if short_clip and self._method.guess and decoder.one_per_clip:
            return self._read_one_take(frames, speaking)
        # Files wait for final outputs. Live reading cannot, and so uses the provisional ones too.
        usable = frames if self._live else frames.between(frames.start, stream.settled)
        results = self._read(usable, speaking[: len(usable.views)], run.ended)
        self._held = frames.between(min(self._cutter.done_to, stream.settled), stream.settled)
        if self._live and speaking[frames.span(self._cutter.done_to, frames.stop)].any():
            self._method.anticipate(self._held)
        return results

    def _read(self, frames: Frames, speaking: Flags, ended: bool) -> list[Result]:
        results = []
        while utterance := self._cutter.next(frames, speaking, ended):
            if utterance.may_be_prolonged and self._unfinished(utterance):
                self._cutter.prolong(utterance)
                continue
            readings = self._readings(utterance.frames)
            if utterance.tentative and not (self._streams and self._settled(utterance, readings)):
                break
            self._cutter.accept(utterance)
            results += self._stater.results(utterance, readings)
        return results

    def _readings(self, frames: Frames) -> list[Reading]:
        """The same frames are read only once, unless their outputs were provisional."""
        span = range(frames.start, frames.stop)
        if self._streams or span != self._last_read[0]:
            self._last_read = span, self._method.readings(frames)
        return self._last_read[1]

    def _unfinished(self, utterance: Utterance) -> bool:
        outputs = utterance.frames.outputs
        return outputs is not None and self._method.decoder.unfinished(outputs)

    def _settled(self, utterance: Utterance, readings: list[Reading]) -> bool:
        """Whether waiting would change nothing: it clears up a last word, but seldom an earlier one."""
        if not readings or not all(r.sure and r.words[-1] not in r.doubtful for r in readings):
            return False
        return not (any(reading.doubtful for reading in readings) and self._unfinished(utterance))

    def _read_one_take(self, frames: Frames, speaking: Flags) -> list[Result]:
        """One guess for the whole clip, unless it has several parts that are each a surer match than that."""
        if not (speaking.any() or moving(frames.views, FAINT).any()):
            return []
        whole = self._stater.stated(frames, self._method.readings(frames)[0])
        parts = [result for result in self._read(frames, speaking, ended=True) if result.sure]
        several = len(parts) > 1 and min(part.segment.confidence for part in parts) > whole.segment.confidence
        return parts if several else [whole]
