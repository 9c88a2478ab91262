"""Colour frames as the papers cut them: landmarks on every frame, and no steadying."""

from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from lipread.video.faces import FAR, NEAR, Face, detect, locate
from lipread.video.picture import Picture
from lipread.video.source import FPS, Video

Bounds = tuple[int, int, int, int]
MOUTH_SIDE_IN_EYE_SPANS = 0.9


def pictures_at_25_fps(video: Path) -> Iterator[Picture]:
    shown = 0
    for picture in Video(video):
        while shown <= picture.time * FPS + 0.5:
            shown += 1
            yield picture


def with_faces(video: Path) -> Iterator[tuple[Picture, Face | None]]:
    face = None
    for picture in pictures_at_25_fps(video):
        face = face and locate(picture, face.region)
        if face is None:
            regions = detect(picture, NEAR) or detect(picture, FAR)
            face = locate(picture, regions[0]) if regions else None
        yield picture, face


def lip_bounds(face: Face, margin: int) -> Bounds:
    x, y = face.lips.real, face.lips.imag
    return round(x.min()) - margin, round(y.min()) - margin, round(x.max()) + margin, round(y.max()) + margin


def cut(image: Image.Image, face: Face | None, region: str, side: int) -> Image.Image:
    """The whole frame, the face or the mouth, squeezed into a square."""
    if face is not None and region != "frame":
        centre = face.mouth if region == "mouth" else face.region.centre
        half = abs(MOUTH_SIDE_IN_EYE_SPANS * face.head.across if region == "mouth" else face.region.across) / 2
        image = image.crop((centre.real - half, centre.imag - half, centre.real + half, centre.imag + half))
    return image.resize((side, side), Image.Resampling.BILINEAR)
