"""Reading pictures that arrive one at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from lipread.decoding.faces import Faces, Method
from lipread.decoding.frames import Frames
from lipread.decoding.stating import Result
from lipread.video.following import Follower
from lipread.video.mouths import CropSettings, MouthCutter, MouthRun
from lipread.video.picture import Picture
from lipread.video.tracking import TrackSettings

LIVE_TRACKING = TrackSettings(block_s=0.08, refit_s=0.4)
MAX_BACKLOG = 150
"""Blocks of crops that may wait for a slow network, before the pictures have to."""
LEAD_FRAMES, MAX_HELD_FRAMES = 8, 750
"""Lips start a little before a key goes down."""


class LiveReading:
    """A network that reads whole utterances runs in a thread of its own, so that no picture is missed meanwhile.

    With `one_face`, only the face that `follower` has chosen is read. With `marked`, utterances are not found by
    their pauses, but lie between `hold` and `release`.
    """

    def __init__(self, method: Method, crops: CropSettings, one_face: bool = False, marked: bool = False) -> None:
        self.cutter = MouthCutter(replace(crops, tracking=LIVE_TRACKING))
        self.follower = Follower() if one_face or marked else None
        self._worker, self._marked = ThreadPoolExecutor(1), marked
        self._time = -1.0
        self.latest: list[MouthRun] = []
        """The crops that the last picture completed."""
        self.use(method)

    @property
    def speaking(self) -> bool:
        return self._holding if self._marked else self._faces.speaking

    def use(self, method: Method) -> None:
        """Go on with this method, dropping any utterance under way."""
        self._method, self._faces = method, Faces(method, live=True)
        self._backlog: deque[Future[list[Result]]] = deque()
        self._held: Frames | None = None
        self._holding = False

    def push(self, picture: Picture) -> list[Result]:
        runs = self.cutter.push(picture) if picture.time > self._time else []
        self._time = max(self._time, picture.time)
        self.latest = self._followed(runs)
        if self._marked:
            self._keep(self.latest)
            held = self._held if self._holding and self.latest and not self._backlog else None
            return self._read(partial(self._anticipate, held) if held else None, MAX_BACKLOG)
        return self._read(partial(self._faces.push, self.latest) if self.latest else None, MAX_BACKLOG)

    def follow(self, pictures: Iterable[Picture]) -> Iterator[Result]:
        for picture in pictures:
            yield from self.push(picture)
        yield from self._read(partial(self._faces.push, self._followed(self.cutter.finish())), 0)

    def follow_next_face(self) -> None:
        if self.follower:
            self.follower.choose_next(self.cutter.mouths)
            self.use(self._method)

    def hold(self) -> None:
        self._holding = True

    def release(self) -> list[Result]:
        held, self._held, self._holding = self._held if self._holding else None, None, False
        return self._read(partial(self._method.read_whole, held), MAX_BACKLOG) if held else []

    def _followed(self, runs: list[MouthRun]) -> list[MouthRun]:
        if self.follower is None:
            return runs
        before = self.follower.face
        self.follower.update(self.cutter.mouths)
        return [run for run in runs if run.face in (before, self.follower.face)]

    def _keep(self, runs: list[MouthRun]) -> None:
        for run in runs:
            held = Frames.of_run(run, self._held)
            self._held = held.between(held.stop - (MAX_HELD_FRAMES if self._holding else LEAD_FRAMES), held.stop)

    def _anticipate(self, held: Frames) -> list[Result]:
        self._method.anticipate(held)
        return []

    def _read(self, work: Callable[[], list[Result]] | None, backlog: int) -> list[Result]:
        if self._method.runner.context is not None:
            return work() if work else []
        if work:
            self._backlog.append(self._worker.submit(work))
        results = []
        while self._backlog and (self._backlog[0].done() or len(self._backlog) > backlog):
            results += self._backlog.popleft().result()
        return results
