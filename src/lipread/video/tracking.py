"""Following faces through a stream of pictures.

Landmarks are the costly step, so they are found only on the last picture of each block, and only if the
head has done more than slide, or they have grown old. Where it has moved far, swerved, changed or gone, the block
is halved until the change is pinned to one picture. New faces are looked for when the rest of the scene changes.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lipread.arrays import Floats
from lipread.video.faces import (
    FAR,
    MAX_FACES,
    NEAR,
    SETTLED_DISTANCE,
    Face,
    appearance_of,
    appearances_of,
    detect,
    displacements,
    inner_likeness,
    locate,
    overlap,
    settle,
)
from lipread.video.picture import Box, Picture
from lipread.video.scene import Scene

SPOT_CHECK_EVERY = 4
SLIDES = 2
"""A thumbnail measures only short moves well, so it is cut again where the first one led."""
REMEMBERED_APPEARANCES = 40
FIRST_SIGHT_S = 0.5
"""How much the first sight of a mouth counts towards its usual place."""


@dataclass(frozen=True)
class TrackSettings:
    block_s: float = 1.0
    max_block_pixels: int = 60_000_000
    search_every_s: float = 0.9
    corner_search_every_s: float = 1.8
    far_search_every_s: float = 4.0
    small_face_share: float = 0.3
    """Beside a face narrower than this share of the picture, others may be too small for the near detector."""
    max_glide: float = 0.07
    """The farthest a head is taken to move in a straight line, in eye spans."""
    max_unmoved: float = 0.05
    """A head that is this near where its thumbnail was sought is followed by that alone."""
    refit_s: float = 4.0
    """But for no longer than this, or a mouth first seen open would set the crop for good."""
    max_off_course: float = 0.02
    unmoved_likeness: float = 0.96
    unmoved_inner_likeness: float = 0.84
    """A long move is measured as a short one, and a still backdrop can hide it from the whole thumbnail."""
    on_course_likeness: float = 0.93
    same_shot_likeness: float = 0.74
    same_face_likeness: float = 0.93
    same_person_likeness: float = 0.72
    steadying_s: float = 0.5
    max_gap_s: float = 0.5
    mouth_memory_s: float = 6.0
    remembered_people: int = 32


class Sighting(NamedTuple):
    """Where a face's mouth is in one picture. With no picture, the face's track has ended."""

    face: int
    picture: Picture | None = None
    mouth: Box = Box(0, 1)
    """Centred between the lips, and about as wide as the eyes."""


@dataclass(eq=False)
class _Track:
    number: int
    face: Face
    seen_at: float
    mouth_offset: complex
    head: Box
    fitted_at: float
    offset_age_s: float = 0.0
    missed: list[Picture] = field(default_factory=list)

    @property
    def mouth(self) -> Box:
        return Box(self.head.centre + self.mouth_offset * self.head.across, self.head.across)


class Tracker:
    def __init__(self, settings: TrackSettings) -> None:
        self._settings = settings
        self._block: list[Picture] = []
        self._tracks: list[_Track] = []
        self._fits: dict[Picture, list[tuple[Box, Face | None]]] = {}
        self._slides: dict[Picture, Face] = {}
        """Where the face now being followed has been seen to slide to, since halving a block comes back to it."""
        self._people: dict[int, deque[Floats]] = {}
        self._block_start = self._searched_at = self._corners_searched_at = -float("inf")
        self._scene = Scene()
        self._far_searched_at = 0.0
        self._sightings: list[Sighting] = []
        self.crowded = False
        """Whether a face has been left out for want of room."""

    def push(self, picture: Picture) -> list[Sighting]:
        self._block.append(picture)
        held = len(self._block) * picture.width * picture.height
        if picture.time - self._block_start > self._settings.block_s - 1e-3 or held > self._settings.max_block_pixels:
            self._close_block()
        sightings, self._sightings = self._sightings, []
        return sightings

    def finish(self) -> list[Sighting]:
        if self._block:
            self._close_block()
        for track in list(self._tracks):
            self._end(track)
        return self._sightings

    def _close_block(self) -> None:
        block, self._block = self._block, []
        self._block_start = block[-1].time
        for track in list(self._tracks):
            self._follow(track, block)
            self._slides.clear()
        self._fits.clear()
        self._search(block)
        for track in list(self._tracks):
            if track.missed and block[-1].time - track.seen_at > self._settings.max_gap_s:
                self._end(track)

    def _follow(self, track: _Track, block: list[Picture]) -> None:
        face = self._found_again(track, block[-1])
        if face is None and track.missed:
            track.missed += block
        elif len(block) > 1 and (face is None or not self._glided(track, block, face)):
            self._follow(track, block[: len(block) // 2])
            self._follow(track, block[len(block) // 2 :])
        elif face is None:
            track.missed += block
        else:
            self._advance(track, block, face)

    def _found_again(self, track: _Track, picture: Picture) -> Face | None:
        known, fresh = track.face, picture.time - track.fitted_at < self._settings.refit_s
        if fresh and (face := self._slid(known, picture)):
            return face
        face = self._located(picture, known.region)
        return face if face and self._same_shot(known, picture, face) else None

    def _slid(self, face: Face, picture: Picture) -> Face | None:
        """The face where its thumbnail leads, if it looks just the same there."""
        head = face.head
        for _ in range(SLIDES):
            if picture not in self._slides:
                now = appearance_of(picture, head)
                head = self._note_slide(face, picture, head, now, complex(displacements(face.appearance, now)[0]))
        return self._slides.get(picture)

    def _note_slide(self, face: Face, picture: Picture, sought: Box, seen: Floats, move: complex) -> Box:
        """Where this move puts the head, which is remembered if the thumbnail that measured it can be trusted."""
        settings, centre = self._settings, sought.centre + move * sought.across
        if (
            face.appearance @ seen > settings.unmoved_likeness
            and abs(move) < settings.max_unmoved
            and inner_likeness(face.appearance, seen) > settings.unmoved_inner_likeness
        ):
            self._slides[picture] = face.moved(centre - face.head.centre)
        return Box(centre, sought.across)

    def _located(self, picture: Picture, region: Box) -> Face | None:
        """Halving a block comes back to the same pictures, and mostly to about the same place in them."""
        fits = self._fits.setdefault(picture, [])
        for sought, face in fits:
            if region.distance(sought) < SETTLED_DISTANCE:
                return face
        fits.append((region, locate(picture, region)))
        return fits[-1][1]

    def _same_shot(self, known: Face, picture: Picture, found: Face) -> bool:
        """Alike where the head is now, or where it was: landmarks on a small face jump even when it does not. Or
        all but the same within the face, since a backdrop may flicker."""
        bar = self._settings.same_shot_likeness
        return bool(
            known.appearance @ found.appearance > bar
            or known.appearance @ appearance_of(picture, known.head) > bar
            or inner_likeness(known.appearance, found.appearance) > self._settings.same_face_likeness
        )

    def _glided(self, track: _Track, block: list[Picture], face: Face) -> bool:
        """Whether the head went in a straight line to where it is at the end of the block."""
        settings, before, after = self._settings, track.face.head, face.head
        if before.distance(after) > settings.max_glide:
            return False
        # It may have gone and come back, which a few thumbnails show for far less than landmarks cost.
        course = {}
        for spot in block[SPOT_CHECK_EVERY - 1 : -2 : SPOT_CHECK_EVERY]:
            head = before.towards(after, (spot.time - track.seen_at) / (block[-1].time - track.seen_at))
            if spot not in self._slides:
                course[spot] = head
            elif head.distance(self._slides[spot].head) > settings.max_off_course:
                return False
        if not course:
            return True
        seen = appearances_of(list(course), list(course.values()))
        ends = np.array([track.face.appearance, face.appearance])
        likeness = seen @ ends.T
        moves = displacements(ends[likeness.argmax(axis=1)], seen)
        if likeness.max(axis=1).min() >= settings.on_course_likeness and np.abs(moves).max() <= settings.max_off_course:
            return True
        if face.appearance is track.face.appearance:
            for (spot, head), appearance, move in zip(course.items(), seen, moves.tolist(), strict=True):
                self._note_slide(face, spot, head, appearance, move)
        return False

    def _advance(self, track: _Track, block: list[Picture], face: Face) -> None:
        start, started_at = track.mouth, track.seen_at
        elapsed = block[-1].time - started_at
        # The mouth's usual place on this face, not its place now: the crop must not follow the jaw.
        track.offset_age_s = min(track.offset_age_s + elapsed, self._settings.mouth_memory_s)
        weight = min(elapsed / (track.offset_age_s + FIRST_SIGHT_S), 1)
        track.mouth_offset += (_mouth_offset(face) - track.mouth_offset) * weight
        # Frequent landmarks tremble with speech, so small moves are followed slowly and large ones at once.
        shift = abs(face.head.centre - track.head.centre) / abs(face.head.across) / self._settings.max_glide
        track.head = track.head.towards(face.head, min(elapsed / self._settings.steadying_s + shift**2, 1))
        if face.appearance is not track.face.appearance:
            self._people[track.number].append(face.appearance)
            track.fitted_at = block[-1].time
            self._slides.clear()
        track.face, track.seen_at = face, block[-1].time
        end = track.mouth
        for picture in [*track.missed, *block]:
            mouth = start.towards(end, (picture.time - started_at) / elapsed)
            self._sightings.append(Sighting(track.number, picture, mouth))
        track.missed = []

    def _search(self, block: list[Picture]) -> None:
        picture, settings = block[-1], self._settings
        far_overdue = picture.time - self._far_searched_at > settings.far_search_every_s
        lost = not self._tracks or any(track.missed for track in self._tracks)
        changed = False
        if picture.time - self._searched_at > settings.search_every_s:
            self._searched_at = picture.time
            changed = self._scene.changed(picture, [track.face.region for track in self._tracks])
        if not (lost or changed or far_overdue):
            return
        self._admit(block, detect(picture, NEAR))
        side = max(picture.width, picture.height)
        widths = [abs(track.face.region.across) / side for track in self._tracks if not track.missed]
        if max(widths, default=0) < settings.small_face_share or far_overdue:
            self._admit(block, detect(picture, FAR))
            self._far_searched_at = picture.time
        if not self._tracks and picture.time - self._corners_searched_at > settings.corner_search_every_s:
            self._corners_searched_at = picture.time
            for corner in (-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j):
                shift = complex(corner.real * picture.width, corner.imag * picture.height) * 0.22
                self._admit(block, detect(picture, FAR, Box(picture.centre + shift, 0.56 * side)))

    def _admit(self, block: list[Picture], regions: list[Box]) -> None:
        for region in regions:
            present = [track for track in self._tracks if not track.missed]
            if any(overlap(region, track.face.region) for track in present):
                continue
            face = settle(block[-1], region)
            if face and not any(overlap(face.region, track.face.region) for track in present):
                if len(present) < MAX_FACES:
                    self._begin(block, face)
                else:
                    self.crowded = True

    def _begin(self, block: list[Picture], face: Face) -> None:
        lost_here = (t for t in self._tracks if t.missed and overlap(face.region, t.face.region))
        same = next((track for track in lost_here if self._same_shot(track.face, block[-1], face)), None)
        number = same.number if same else self._recognise(face)
        earlier = [(block[-1], face)]
        replaced = [
            track
            for track in self._tracks
            if track.number == number or (track.missed and overlap(face.region, track.face.region))
        ]
        taken_until = max((track.seen_at for track in replaced), default=-1.0)
        for picture in reversed([picture for picture in block[:-1] if picture.time > taken_until]):
            later = earlier[-1][1]
            found = locate(picture, later.region)
            if found is None or not self._same_shot(later, picture, found):
                break
            earlier.append((picture, found))
        picture, face = earlier.pop()
        resumed = next((track for track in replaced if track.number == number), None)
        if resumed and picture.time - resumed.seen_at <= self._settings.max_gap_s:
            track = resumed
            track.missed = [missed for missed in track.missed if missed.time < picture.time]
            earlier.append((picture, face))
        else:
            for old in replaced:
                self._end(old)
            track = _Track(number, face, picture.time, _mouth_offset(face), face.head, picture.time)
            self._tracks.append(track)
            self._sightings.append(Sighting(number, picture, track.mouth))
        for picture, face in reversed(earlier):
            self._advance(track, [picture], face)

    def _recognise(self, face: Face) -> int:
        """The number of the absent person whom this face most resembles, or a new one."""
        present = {track.number for track in self._tracks if not track.missed}
        absent = [number for number in self._people if number not in present]
        recent = absent[-self._settings.remembered_people :]
        likeness = {n: max(float(face.appearance @ seen) for seen in self._people[n]) for n in recent}
        number = max(likeness, key=likeness.__getitem__, default=-1)
        if likeness.get(number, 0) < self._settings.same_person_likeness:
            number = len(self._people)
        self._people.setdefault(number, deque(maxlen=REMEMBERED_APPEARANCES)).append(face.appearance)
        return number

    def _end(self, track: _Track) -> None:
        self._tracks.remove(track)
        self._sightings.append(Sighting(track.number))


def _mouth_offset(face: Face) -> complex:
    return (face.mouth - face.head.centre) / face.head.across
