"""A talking face that belongs to no corpus, for the demo and the tests.

The portrait is NASA's public-domain one of Eileen Collins, from scikit-image. Its mouth is replaced by a
small linear model of mouth shapes, `mouth_motion.npz`, which `learn_mouth_motion.py` fits.

    python scripts/synthetic.py "place green with o seven please" src/lipread/data/demo.mp4
"""

import sys
from fractions import Fraction
from functools import cache
from itertools import chain
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageFilter
from skimage import data

from lipread.corpus.alignments import ALIGN_TICKS_PER_S
from lipread.video.crops import STEADY
from lipread.video.mouths import CropSettings, MouthCutter
from lipread.video.picture import Picture
from lipread.video.source import FPS

MOTION = Path(__file__).with_name("mouth_motion.npz")
SIDE = 320
PORTRAIT_BOX, PORTRAIT_TILT = (100, 12, 350, 262), 3.5
ENCODER_OPTIONS = {
    "libx264": {"crf": "18", "preset": "veryfast"},
    "libx265": {"crf": "18", "preset": "ultrafast", "x265-params": "log-level=none"},
    "libvpx": {"b": "1M", "cpu-used": "8", "deadline": "realtime"},
}


@cache
def _motion():
    with np.load(MOTION) as saved:
        return {name: saved[name].astype(np.float32) for name in saved}


@cache
def _portrait():
    """The portrait with its mouth blurred away, where the crop lies in it, and the mouth's mask there."""
    image = Image.fromarray(data.astronaut()).rotate(PORTRAIT_TILT, Image.Resampling.BICUBIC, center=(225, 130))
    image = image.resize((SIDE, SIDE), Image.Resampling.LANCZOS, PORTRAIT_BOX)
    cutter = MouthCutter(CropSettings())
    cutter.push(Picture.of(np.asarray(image), 0))
    box = cutter.mouths[0]
    width = round(abs(box.across))
    height = round(width * STEADY.height / STEADY.width)
    top, left = round(box.centre.imag - height / 2), round(box.centre.real - width / 2)
    y, x = np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    mask = np.clip((1 - np.hypot(x / 0.85, (y - 0.17) / 0.8)) / 0.25, 0, 1)[..., None]
    place = np.s_[top : top + height, left : left + width]
    skin = np.asarray(image.filter(ImageFilter.GaussianBlur(width / 6)), np.float32)[place]
    return np.asarray(image), place, mask, skin


def talking(text, speed=1.0, before_s=0.7, after_s=0.7):
    """RGB frames at 25 a second of the face saying GRID words, and each word's start, end and text."""
    motion = _motion()
    shapes, words = [np.zeros((round(before_s * FPS), len(motion["basis"])))], []
    for word in text.split():
        path = motion[f"word {word}"]
        times = np.linspace(0, len(path) - 1, max(round(len(path) / speed), 2))
        start = sum(map(len, shapes))
        shapes.append(np.stack([np.interp(times, range(len(path)), weights) for weights in path.T], axis=1))
        words.append((start / FPS, (start + len(times)) / FPS, word))
    weights = np.concatenate([*shapes, np.zeros((round(after_s * FPS), len(motion["basis"])))])
    padded = np.pad(weights, ((1, 1), (0, 0)), "edge")
    weights = 0.7 * weights + 0.15 * (padded[:-2] + padded[2:])
    portrait, place, mask, skin = _portrait()
    frames = np.repeat(portrait[None], len(weights), axis=0)
    for frame, mouth in zip(frames, motion["rest"] + np.tensordot(weights, motion["basis"], 1), strict=True):
        shading = np.asarray(Image.fromarray(mouth.astype(np.float32)).resize(mask.shape[1::-1]))[..., None]
        frame[place] = (mask * skin * shading ** np.array([1.0, 1.5, 1.5]) + (1 - mask) * frame[place]).clip(0, 255)
    return frames, words


def write_video(path, frames, fps=FPS, codec="libx264", pixel_format="yuv420p", times=None, prepare=None):
    """`times` gives each frame's own stamp; `prepare` may change the stream before it is used."""
    frames = iter(frames)
    first = next(frames)
    with Path(path).open("wb") as file, av.open(file, "w") as container:
        stream = container.add_stream(codec, Fraction(fps).limit_denominator(1001))
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *first.shape[:2], pixel_format
        encoder.options = dict(ENCODER_OPTIONS.get(codec, {}))
        if times is not None:
            encoder.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for number, pixels in enumerate(chain([first], frames)):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            if times is not None:
                frame.pts, frame.time_base = round(1000 * times[number]), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return Path(path)


def write_clip(path, text, speed=1.0):
    """A video with a GRID-style .align file beside it."""
    frames, words = talking(text, speed)
    rows = [(0, words[0][0], "sil"), *words, (words[-1][1], len(frames) / FPS, "sil")]
    lines = [f"{round(a * ALIGN_TICKS_PER_S)} {round(b * ALIGN_TICKS_PER_S)} {word}\n" for a, b, word in rows]
    Path(path).with_suffix(".align").write_text("".join(lines))
    return write_video(path, frames)


if __name__ == "__main__":
    write_video(sys.argv[2], talking(sys.argv[1])[0])
