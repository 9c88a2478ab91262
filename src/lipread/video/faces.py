"""Finding faces and their landmarks in one picture, with MediaPipe's models."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from lipread.arrays import Complexes, Floats, Pixels, standardised
from lipread.files import DATA
from lipread.runtime import session
from lipread.video.picture import Box, Picture
from lipread.video.steadying import moves_between

MIN_DETECTION_LOGIT = 0.0
MIN_PRESENCE_LOGIT = 0.0
MIN_CONTRAST = 8
MESH_SIZE = 192
MESH_MARGIN = 1.5
DETECTED_MARGIN, DETECTED_RISE = 1.65, 0.035
"""These frame a detected face about as the mesh would, which mostly saves running it twice."""
MAX_FACES = 8
THUMBNAIL, THUMBNAIL_SPANS, THUMBNAIL_DAMPING = (20, 24), 1.9, 2e-5
EYES_AND_NOSE, INNER_FACE = np.s_[:, 7:18, 6:18], np.s_[:, 6:19, 7:17]
MAX_KEYPOINT_DISTANCE = 0.4
"""In eye spans. A mouth detected farther from the tracked one is someone else's."""
MAX_FITS, SETTLED_DISTANCE = 5, 0.06

# Indices into the 468-point mesh.
LEFT_EYE, RIGHT_EYE = [33, 133, 130, 127], [263, 362, 359, 356]
NOSE = [1, 2, 4, 5, 98, 327, 195]
RIGID = [*LEFT_EYE, *RIGHT_EYE, *NOSE, 168, 6, 234, 454, 116, 345]
MOUTH = [61, 291, 0, 13]
LIPS = [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91]
SPREADS_PER_EYE_SPAN = 1.9


@dataclass(frozen=True)
class Detector:
    name: str
    size: int
    anchor_grids: tuple[tuple[int, int], ...]
    """The cells along a side, and the anchors in a cell, of each output layer."""


NEAR = Detector("near", 128, ((16, 2), (8, 6)))
FAR = Detector("far", 192, ((48, 1),))


@dataclass(frozen=True)
class Face:
    region: Box
    """Where the mesh should look next."""
    head: Box
    """Centred on the nose and about as wide as the eyes; speech does not move it."""
    mouth: complex
    lips: Complexes
    appearance: Floats
    """A thumbnail of the head, to tell one person or shot from another."""

    def moved(self, step: complex) -> "Face":
        region, head = (Box(box.centre + step, box.across) for box in (self.region, self.head))
        return Face(region, head, self.mouth + step, self.lips + step, self.appearance)


def detect(picture: Picture, detector: Detector, within: Box | None = None) -> list[Box]:
    """Regions that seem to hold a face, largest first."""
    view = within or Box(picture.centre, max(picture.width, picture.height))
    shapes, logits = _run(detector.name, picture.patch(view, detector.size, detector.size), low=-1.0)
    shapes, logits = shapes[0] / detector.size, logits.ravel()
    found: list[Box] = []
    likely = np.flatnonzero(logits > MIN_DETECTION_LOGIT)
    for index in likely[np.argsort(-logits[likely])]:
        x, y, width, _, left_x, left_y, right_x, right_y = shapes[index, :8].tolist()
        centre = view.centre + (complex(_anchors(detector)[index]) + complex(x, y)) * view.across
        eyes = complex(right_x - left_x, right_y - left_y) or 1
        across = eyes / abs(eyes) * width * DETECTED_MARGIN * view.across
        region = Box(centre - 1j * DETECTED_RISE * across, across)
        if width > 0 and not any(overlap(region, other) for other in found):
            found.append(region)
    return sorted(found[: MAX_FACES + 1], key=lambda region: -abs(region.across))


def keypoints_near(picture: Picture, view: Box, mouth: Box) -> Complexes | None:
    """The far detector's eyes, nose and mouth for the face whose mouth is about here, as MediaPipe gives them."""
    # MediaPipe samples at the corners of the detector's pixels, and does not allow for that in its answer.
    lag = (0.5 + 0.5j) * (view.across / FAR.size - 1)
    colours = picture.colour_patch(Box(view.centre - lag, view.across), FAR.size) / np.float32(127.5) - 1
    shapes, logits = _invoke(FAR.name, colours)
    likely = np.flatnonzero(logits.ravel() > MIN_DETECTION_LOGIT)
    offsets = shapes[0, likely, 4:12].reshape(-1, 4, 2) @ np.array([1, 1j]) / FAR.size
    points = view.centre + (_anchors(FAR)[likely, None] + offsets) * view.across
    own = np.abs(points[:, -1] - mouth.centre) < MAX_KEYPOINT_DISTANCE * abs(mouth.across)
    scores = 1 / (1 + np.exp(-logits.ravel()[likely][own]))
    return np.average(points[own], axis=0, weights=scores) if own.any() else None


def overlap(one: Box, other: Box) -> bool:
    return abs(one.centre - other.centre) < 0.3 * max(abs(one.across), abs(other.across))


def locate(picture: Picture, region: Box) -> Face | None:
    """The face in a region, or None if it has gone."""
    patch = picture.patch(region, MESH_SIZE, MESH_SIZE)
    mesh, presence = _run("mesh", patch, low=0.0)
    if presence.item() < MIN_PRESENCE_LOGIT:
        return None
    mesh = mesh.reshape(-1, 3) / MESH_SIZE - 0.5
    points = region.centre + (mesh[:, 0] + 1j * mesh[:, 1]).astype(complex) * region.across
    eyes = complex(points[RIGHT_EYE].sum() - points[LEFT_EYE].sum())
    level = eyes / abs(eyes)
    # Spread in three dimensions stays the same when the head turns.
    spread = float(np.sqrt(mesh[RIGID].var(axis=0).sum())) * abs(region.across)
    head = Box(complex(points[NOSE].mean()), level * spread * SPREADS_PER_EYE_SPAN)
    upright = points / level
    low, high = (complex(upright.real.min(), upright.imag.min()), complex(upright.real.max(), upright.imag.max()))
    side = max((high - low).real, (high - low).imag) * MESH_MARGIN
    return Face(
        region=Box((low + high) / 2 * level, level * side),
        head=head,
        mouth=complex(points[MOUTH].mean()),
        lips=points[LIPS],
        appearance=appearance_of(picture, head),
    )


def appearance_of(picture: Picture, head: Box) -> Floats:
    return np.asarray(appearances_of([picture], [head])[0])


def appearances_of(pictures: list[Picture], heads: list[Box]) -> Floats:
    boxes = (Box(head.centre - 0.4j * head.across, THUMBNAIL_SPANS * head.across) for head in heads)
    return standardised(
        np.array([p.patch(box, *THUMBNAIL[::-1], True) for p, box in zip(pictures, boxes, strict=True)])
    )


def inner_likeness(one: Floats, other: Floats) -> float:
    """Of two appearances, leaving out whatever is around the face."""
    return float(np.dot(*standardised(np.array([one, other]).reshape(2, *THUMBNAIL)[INNER_FACE])))


def displacements(before: Floats, after: Floats) -> Complexes:
    """How a head has moved between each pair of appearances, in eye spans. Their likeness cannot tell how far, since
    one whose hair stands out stays much alike over a long way."""
    before, after = (appearances.reshape(-1, *THUMBNAIL)[EYES_AND_NOSE] for appearances in (before, after))
    return moves_between(before, after, THUMBNAIL_DAMPING) * (THUMBNAIL_SPANS / THUMBNAIL[1])


def settle(picture: Picture, region: Box) -> Face | None:
    """The face in a detected region. That frames it loosely, so the mesh runs on its own answer until it holds."""
    for _ in range(MAX_FITS):
        face = locate(picture, region)
        if face is None or region.distance(face.region) < SETTLED_DISTANCE:
            break
        region = face.region
    return face


@cache
def _anchors(detector: Detector) -> Complexes:
    layers = []
    for cells, repeats in detector.anchor_grids:
        centres = (np.arange(cells) + 0.5) / cells - 0.5
        layers.append(np.repeat((centres + 1j * centres[:, None]).ravel(), repeats))
    return np.concatenate(layers)


def _run(name: str, patch: Pixels, low: float) -> list[Floats]:
    """Run a model on a grey patch whose range is stretched to `low`..1, which helps in dim light."""
    sample = patch[::4, ::4]
    darkest = int(sample.min())
    gain = (1 - low) / max(int(sample.max()) - darkest, MIN_CONTRAST)
    grey = patch * np.float32(gain) + np.float32(low - darkest * gain)
    return _invoke(name, grey[..., None] if name != FAR.name else np.stack([grey] * 3, axis=-1))


def _invoke(name: str, picture: Floats) -> list[Floats]:
    return list(_model(name).run(None, {"picture": picture[None]}))


@cache
def _model(name: str) -> Any:
    return session(DATA / "face" / f"{name}.onnx")
