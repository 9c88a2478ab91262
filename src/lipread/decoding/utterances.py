"""One face's stream of crops, cut at pauses into utterances and read as segments."""

from dataclasses import dataclass, replace

import numpy as np

from lipread.arrays import Flags, Pixels, true_runs
from lipread.decoding.phoneme_track import phonemes_seen
from lipread.decoding.readings import Decoder, Reading
from lipread.model.outputs import STEPS_PER_FRAME, STEPS_PER_S, Outputs
from lipread.model.runtime import Network, NetworkStream
from lipread.transcript import Segment
from lipread.video.mouths import MouthRun
from lipread.video.source import FPS

BATCH_FRAMES = 350
MARGIN_FRAMES = 10
MAX_UTTERANCE_FRAMES = 375
MIN_SPEECH_FRAMES = 7
"""Less movement than this that cannot be read is a breath or a twitch, and is not reported."""
QUICK_PAUSE_FRAMES = 6
"""Live, a reading that is sure is given after this much stillness."""
ONE_TAKE_FRAMES = 150
WITHHELD = "unclear words were left out: adapt to this person with `lipread train`, or add --guess"


@dataclass(frozen=True)
class Heard:
    """A segment, with the crops that it was read from so that they can be taught."""

    segment: Segment
    crops: Pixels
    sure: bool = False


class Utterances:
    def __init__(self, network: Network, decoder: Decoder, first: MouthRun, guess: bool, live: bool) -> None:
        self._stream = NetworkStream(network, first.start)
        self._decoder, self._face, self._guess, self._live = decoder, first.face, guess, live
        self._held: tuple[Pixels, Outputs] | None = None
        self._read_to = first.start
        self._tried_at = -1
        self.speaking = False

    def push(self, run: MouthRun) -> list[Heard]:
        self._stream.add(run.crops)
        if not self._stream.waiting or not (run.ended or self._live or self._stream.waiting >= BATCH_FRAMES):
            return []
        whole_clip = run.ended and self._held is None and not self._live
        crops, outputs, final = self._stream.run(run.ended)
        provisional = len(crops) - final
        if self._held:
            crops, outputs = np.concatenate([self._held[0], crops]), Outputs.join([self._held[1], outputs])
        settled = len(crops) - provisional
        view = _View(self._stream.settled - settled, crops, outputs, self._decoder.speaking(crops, outputs))
        self.speaking = bool(view.speaking[-QUICK_PAUSE_FRAMES:].any())
        if whole_clip and self._guess and self._decoder.one_per_clip and len(crops) <= ONE_TAKE_FRAMES:
            return self._read_one_take(view)
        # Files wait for final outputs. Live reading cannot, and so uses the provisional ones too.
        heard = self._read_closed(view if self._live else view.between(view.start, view.start + settled), run.ended)
        kept = view.between(min(self._read_to, view.start + settled), view.start + settled)
        self._held = (kept.crops, kept.outputs)
        return heard

    def _read_one_take(self, view: "_View") -> list[Heard]:
        """One guess for the whole clip, unless its parts are surer matches than that."""
        if not view.speaking.any():
            return []
        whole = self._report(view, self._decoder.decode(view.crops, view.outputs), forced=True)
        whole = [heard for heard in whole if heard.segment.words]
        parts = [heard for heard in self._read_closed(view, ended=True) if heard.sure]
        return [heard for heard in parts if heard.segment.confidence > whole[0].segment.confidence] or whole

    def _read_closed(self, view: "_View", ended: bool) -> list[Heard]:
        heard: list[Heard] = []
        pause = self._decoder.pause_frames
        while speech := true_runs(view.between(self._read_to, view.stop).speaking, pause - 1):
            base = max(self._read_to, view.start)
            start, stop = base + speech[0][0], base + speech[0][1]
            self._read_to = max(base, start - MARGIN_FRAMES)
            too_long = stop - start > MAX_UTTERANCE_FRAMES
            closed = ended or too_long or view.stop - stop >= pause
            if not closed and not (self._live and view.stop - stop >= QUICK_PAUSE_FRAMES and stop != self._tried_at):
                return heard
            end = view.quietest_cut(start) if too_long else stop + min(MARGIN_FRAMES, pause // 2 + 1)
            utterance = view.between(self._read_to, end)
            readings = self._decoder.decode(utterance.crops, utterance.outputs)
            if not closed and not (readings and all(reading.sure for reading in readings)):
                self._tried_at = stop
                return heard
            heard += self._report(utterance, readings)
            self._read_to = utterance.stop
        self._read_to = max(self._read_to, view.stop - MARGIN_FRAMES)
        return heard

    def _report(self, view: "_View", readings: list[Reading], forced: bool = False) -> list[Heard]:
        """Segments for the readings that are stated, and for the speech that they leave over."""
        unread = view.speaking.copy()
        heard = []
        for reading in readings:
            start, end = reading.words[0].start, reading.words[-1].end
            frames = slice(int(start * FPS), round(end * FPS) + 1)
            guessed = self._guess and (forced or unread[frames].sum() >= MIN_SPEECH_FRAMES)
            if reading.sure or guessed:
                unread[max(frames.start - 2, 0) : frames.stop + 2] = False
                offset = view.start / FPS
                withheld = () if self._guess else reading.doubtful
                words = tuple(
                    replace(w, start=w.start + offset, end=w.end + offset) for w in reading.words if w not in withheld
                )
                advice = WITHHELD if withheld else ""
                segment = replace(self._segment(view, start, end, reading), words=words, advice=advice)
                heard.append(Heard(segment, view.crops, reading.sure))
        for first, last in true_runs(unread, self._decoder.pause_frames - 1):
            if unread[first:last].sum() >= MIN_SPEECH_FRAMES:
                within = [
                    r
                    for r in readings
                    if not r.sure and r.words[0].start * FPS < last and first < r.words[-1].end * FPS
                ]
                segment = self._segment(view, first / FPS, last / FPS, within[0] if within else None)
                heard.append(Heard(replace(segment, advice=self._decoder.advice), view.crops))
        return sorted(heard, key=lambda one: one.segment.start)

    def _segment(self, view: "_View", start: float, end: float, reading: Reading | None) -> Segment:
        first, last = round(start * STEPS_PER_S), round(end * STEPS_PER_S)
        return Segment(
            start + view.start / FPS,
            end + view.start / FPS,
            self._face,
            confidence=reading.confidence if reading else 0.0,
            phonemes=phonemes_seen(view.outputs.steps[first:last], view.start * STEPS_PER_FRAME + first),
            candidates=reading.candidates if reading else (),
        )


@dataclass(frozen=True)
class _View:
    """Consecutive frames from frame `start` of the video."""

    start: int
    crops: Pixels
    outputs: Outputs
    speaking: Flags

    @property
    def stop(self) -> int:
        return self.start + len(self.crops)

    def between(self, start: int, stop: int) -> "_View":
        frames = slice(max(start - self.start, 0), max(stop - self.start, 0))
        return _View(self.start + frames.start, self.crops[frames], self.outputs[frames], self.speaking[frames])

    def quietest_cut(self, start: int) -> int:
        candidates = self.between(start + MAX_UTTERANCE_FRAMES // 2, start + MAX_UTTERANCE_FRAMES)
        return candidates.start + 3 + int(np.convolve(candidates.outputs.speech, np.hanning(7), "valid").argmin())
