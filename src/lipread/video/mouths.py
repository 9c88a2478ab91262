"""Grey mouth crops at 25 frames a second: the one input of reading, teaching and training."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from lipread.arrays import Pixels
from lipread.errors import NoFaceError
from lipread.video.crops import STEADY, Alignment, Crop, Views
from lipread.video.faces import MAX_FACES
from lipread.video.keypoints import KeypointFitter
from lipread.video.picture import Box, Picture
from lipread.video.source import FPS, Video
from lipread.video.steadying import Steadier
from lipread.video.tracking import Sighting, Tracker, TrackSettings

OnSight = Callable[[int, Picture, Box], None]
"""Called when a face comes into view, with its number, the picture and its mouth."""


@dataclass(frozen=True)
class CropSettings:
    mouth_only: bool = False
    crops: tuple[Crop, ...] = (STEADY,)
    mouth_only_widths: float = 1.5
    """The width of a steady crop, in widths of a video that shows only a mouth."""
    max_pause_s: float = 2.0
    """A longer pause between two pictures breaks a run."""
    tracking: TrackSettings = field(default_factory=TrackSettings)


@dataclass(frozen=True)
class MouthRun:
    """Consecutive frames of one face, from frame `start`."""

    face: int
    start: int
    views: Views
    ended: bool

    @property
    def crops(self) -> Pixels:
        """In the first crop that was asked for."""
        return self.views.first

    @property
    def stop(self) -> int:
        return self.start + len(self.views)


class _Resampler:
    """Blends neighbouring crops in time. Dropping or repeating them would upset the frame deltas."""

    def __init__(self, time: float, crop: Pixels) -> None:
        self.time, self._crop = time, crop
        self.start = round(time * FPS)
        self.ready = [crop]

    def push(self, time: float, crop: Pixels) -> None:
        while (due := (self.start + len(self.ready)) / FPS) <= time + 1e-3:
            share = (due - self.time) / (time - self.time)
            if share > 0.97:
                self.ready.append(crop)
            else:
                blended = self._crop * np.float32(1 - share) + crop * np.float32(share) + 0.5
                self.ready.append(blended.astype(np.uint8))
        self.time, self._crop = time, crop

    def take(self) -> Pixels:
        crops = np.array(self.ready, np.uint8).reshape(-1, *self._crop.shape)
        self.start, self.ready = self.start + len(crops), []
        return crops


class _Mouth:
    """One face in view: where it is, and its crops on their way to the frame rate."""

    def __init__(self, face: int, settings: CropSettings) -> None:
        self._face, self._settings = face, settings
        self._crops = dict.fromkeys(settings.crops)
        self._steadier = Steadier()
        self._fitters = {crop: KeypointFitter(crop) for crop in self._crops if crop.alignment == Alignment.keypoints}
        self._resamplers: list[_Resampler] = []
        self.box = Box(0, 1)

    @property
    def ready(self) -> bool:
        return bool(self._resamplers[0].ready)

    def push(self, pictures: list[Picture], mouths: list[Box]) -> Iterator[MouthRun]:
        """Gives the runs that a pause has ended."""
        self.box = STEADY.around(mouths[-1])
        for picture, *crops in zip(pictures, *self._cut(pictures, mouths), strict=True):
            if self._resamplers and picture.time - self._resamplers[0].time > self._settings.max_pause_s:
                yield self.take(ended=True)
                self._resamplers = []
            for resampler, crop in zip(self._resamplers, crops, strict=False):
                resampler.push(picture.time, crop)
            self._resamplers = self._resamplers or [_Resampler(picture.time, crop) for crop in crops]

    def take(self, ended: bool) -> MouthRun:
        start = self._resamplers[0].start
        views = Views({crop: resampler.take() for crop, resampler in zip(self._crops, self._resamplers, strict=True)})
        return MouthRun(self._face, start, views, ended)

    def _cut(self, pictures: list[Picture], mouths: list[Box]) -> Iterator[Pixels]:
        tracked = not self._settings.mouth_only
        steady = STEADY.cut(pictures, map(STEADY.around, mouths))
        shifts = self._steadier.shifts([picture.time for picture in pictures], steady) if tracked else []
        mouths, shaken = list(mouths), np.flatnonzero(shifts).tolist()
        for frame in shaken:
            centre, across = mouths[frame].centre, mouths[frame].across
            mouths[frame] = Box(centre + shifts[frame] * across * STEADY.span / STEADY.width, across)
        steady[shaken] = STEADY.cut([pictures[f] for f in shaken], (STEADY.around(mouths[f]) for f in shaken))
        for crop in self._crops:
            if crop == STEADY:
                yield steady
            else:
                fitter = self._fitters.get(crop) if tracked else None
                yield crop.cut(pictures, fitter.boxes(pictures, mouths) if fitter else map(crop.around, mouths))


class MouthCutter:
    """Takes pictures one at a time and gives back each face's crops as they become known."""

    def __init__(self, settings: CropSettings, on_sight: OnSight | None = None) -> None:
        self._settings, self._on_sight = settings, on_sight
        self.tracker = Tracker(settings.tracking)
        self._faces: dict[int, _Mouth] = {}

    @property
    def mouths(self) -> dict[int, Box]:
        """Where each face in view had its last steady crop."""
        return {face: mouth.box for face, mouth in self._faces.items()}

    def push(self, picture: Picture) -> list[MouthRun]:
        if self._settings.mouth_only:
            box = Box(picture.centre, picture.width * self._settings.mouth_only_widths)
            return self._cut([Sighting(0, picture, STEADY.mouth_in(box))])
        return self._cut(self.tracker.push(picture))

    def finish(self) -> list[MouthRun]:
        if self._settings.mouth_only:
            return self._cut([Sighting(face) for face in self._faces])
        return self._cut(self.tracker.finish())

    def _cut(self, sightings: list[Sighting]) -> list[MouthRun]:
        runs = []
        for (face, gone), group in groupby(sightings, lambda sighting: (sighting.face, sighting.picture is None)):
            if gone:
                runs.append(self._faces.pop(face).take(ended=True))
                continue
            seen = list(group)
            if face not in self._faces:
                self._faces[face] = _Mouth(face, self._settings)
                if self._on_sight and seen[0].picture:
                    self._on_sight(face, seen[0].picture, seen[0].mouth)
            runs += self._faces[face].push([s.picture for s in seen if s.picture], [s.mouth for s in seen])
        return runs + [mouth.take(ended=False) for mouth in self._faces.values() if mouth.ready]


def mouth_runs(video: Video, settings: CropSettings, on_sight: OnSight | None = None) -> Iterator[MouthRun]:
    cutter, seen = MouthCutter(settings, on_sight), False
    for picture in video:
        for run in cutter.push(picture):
            seen = True
            yield run
    last = cutter.finish()
    if cutter.tracker.crowded:
        video.warnings.append(f"more than {MAX_FACES} faces were in view at once, and the rest were not read")
    if not seen and not last:
        hint = "" if settings.mouth_only else " (if it shows only a mouth, use --mouth-only)"
        raise NoFaceError(f"{video.path}: no face found{hint}")
    yield from last


def joined(runs: Iterable[MouthRun]) -> list[MouthRun]:
    """Whole tracks, for videos short enough to hold in memory."""
    open_runs: dict[int, list[MouthRun]] = {}
    tracks = []
    for run in runs:
        open_runs.setdefault(run.face, []).append(run)
        if run.ended:
            parts = open_runs.pop(run.face)
            tracks.append(MouthRun(run.face, parts[0].start, Views.join([part.views for part in parts]), True))
    return tracks
