"""Steady grey mouth crops at 25 frames a second: the one input of reading, teaching and training."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from lipread.arrays import Pixels
from lipread.errors import NoFaceError
from lipread.video.picture import Box, Picture
from lipread.video.source import FPS, Video
from lipread.video.steadying import Steadier
from lipread.video.tracking import Sighting, Tracker, TrackSettings

CROP_WIDTH, CROP_HEIGHT = 80, 64


@dataclass(frozen=True)
class CropSettings:
    mouth_only: bool = False
    eye_spans: float = 1.15
    """The width of a crop."""
    drop: float = 0.06
    """How far below the parting of the lips a crop is centred, in eye spans."""
    mouth_only_widths: float = 1.5
    """The width of a crop, in widths of a video that shows only a mouth."""
    max_pause_s: float = 2.0
    """A longer pause between two pictures breaks a run."""
    tracking: TrackSettings = field(default_factory=TrackSettings)


@dataclass(frozen=True)
class MouthRun:
    """Consecutive crops of one face."""

    face: int
    start: int
    crops: Pixels
    """(frames, CROP_HEIGHT, CROP_WIDTH)"""
    ended: bool

    @property
    def stop(self) -> int:
        return self.start + len(self.crops)


class _Resampler:
    """Blends neighbouring crops in time. Dropping or repeating them would upset the frame deltas."""

    def __init__(self, time: float, crop: Pixels) -> None:
        self.time, self.crop = time, crop
        self.start = round(time * FPS)
        self.ready = [crop]

    def push(self, time: float, crop: Pixels) -> None:
        while (due := (self.start + len(self.ready)) / FPS) <= time + 1e-3:
            share = (due - self.time) / (time - self.time)
            if share > 0.97:
                self.ready.append(crop)
            else:
                self.ready.append((self.crop * np.float32(1 - share) + crop * np.float32(share) + 0.5).astype(np.uint8))
        self.time, self.crop = time, crop

    def take(self, face: int, ended: bool) -> MouthRun:
        crops = np.array(self.ready, np.uint8).reshape(-1, CROP_HEIGHT, CROP_WIDTH)
        run = MouthRun(face, self.start, crops, ended)
        self.start, self.ready = run.stop, []
        return run


class MouthCutter:
    """Takes pictures one at a time and gives back each face's crops as they become known."""

    def __init__(self, settings: CropSettings) -> None:
        self._settings = settings
        self._tracker = Tracker(settings.tracking)
        self._faces: dict[int, _Resampler] = {}
        self._steadiers: dict[int, Steadier] = defaultdict(Steadier)
        self.mouths: dict[int, Box] = {}
        """Where each face in view was last cropped."""

    def push(self, picture: Picture) -> list[MouthRun]:
        if self._settings.mouth_only:
            return self._cut([Sighting(0, picture)])
        return self._cut(self._tracker.push(picture))

    def finish(self) -> list[MouthRun]:
        if self._settings.mouth_only:
            return self._cut([Sighting(face) for face in self._faces])
        return self._cut(self._tracker.finish())

    def _cut(self, sightings: list[Sighting]) -> list[MouthRun]:
        runs = []
        for (face, gone), group in groupby(sightings, lambda sighting: (sighting.face, sighting.picture is None)):
            if gone:
                runs.append(self._faces.pop(face).take(face, ended=True))
                del self.mouths[face], self._steadiers[face]
                continue
            for time, crop in self._crops(face, list(group)):
                if face in self._faces and time - self._faces[face].time > self._settings.max_pause_s:
                    runs.append(self._faces.pop(face).take(face, ended=True))
                if face in self._faces:
                    self._faces[face].push(time, crop)
                else:
                    self._faces[face] = _Resampler(time, crop)
        return runs + [known.take(face, ended=False) for face, known in self._faces.items() if known.ready]

    def _crops(self, face: int, sightings: list[Sighting]) -> Iterator[tuple[float, Pixels]]:
        views = [(s.picture, self._box(s.picture, s.mouth)) for s in sightings if s.picture]
        times = [picture.time for picture, _ in views]
        crops = np.array([_crop(*view) for view in views])
        self.mouths[face], steadier = views[-1][1], self._steadiers[face]
        for number, shift in enumerate(() if self._settings.mouth_only else steadier.shifts(times, crops)):
            if shift:
                picture, box = views[number]
                crops[number] = _crop(picture, Box(box.centre + shift * box.across / CROP_WIDTH, box.across))
        return zip(times, crops, strict=True)

    def _box(self, picture: Picture, mouth: Box) -> Box:
        settings = self._settings
        if settings.mouth_only:
            return Box(picture.centre, picture.width * settings.mouth_only_widths)
        return Box(mouth.centre + 1j * settings.drop * mouth.across, settings.eye_spans * mouth.across)


def _crop(picture: Picture, box: Box) -> Pixels:
    return picture.patch(box, CROP_WIDTH, CROP_HEIGHT, repeat_edges=True)


def mouth_runs(video: Video, settings: CropSettings) -> Iterator[MouthRun]:
    cutter, seen = MouthCutter(settings), False
    for picture in video:
        for run in cutter.push(picture):
            seen = True
            yield run
    last = cutter.finish()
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
            tracks.append(MouthRun(run.face, parts[0].start, np.concatenate([p.crops for p in parts]), True))
    return tracks
