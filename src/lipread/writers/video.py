"""A copy of a video, with captions drawn on it or with a new sound."""

import textwrap
from bisect import bisect
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate
from pathlib import Path

import av
from PIL import Image, ImageDraw, ImageFont

from lipread.errors import LipreadError
from lipread.files import StrPath
from lipread.video.picture import AS_STORED
from lipread.video.sound import SAMPLE_RATE
from lipread.video.source import FPS, Video, opened
from lipread.writers.text import Interval

VIDEO_OUTPUTS = (".mp4", ".mov", ".mkv")
TIME_BASE = Fraction(1, 90_000)
CAPTION_SHARE, CAPTION_LINGERS_S = 0.06, 0.5


def write_video(source: StrPath, output: Path, captions: Sequence[Interval] = (), sound: Path | None = None) -> None:
    if output.suffix.lower() not in VIDEO_OUTPUTS:
        raise LipreadError(
            f"cannot write {output.suffix or 'that kind of'} files; use .wav, {', '.join(VIDEO_OUTPUTS)}"
        )
    latest_ends = list(accumulate((end + CAPTION_LINGERS_S for _, end, _ in captions), max))
    # An absolute path, which FFmpeg cannot take for a URL.
    with av.open(output.absolute(), "w") as container:
        pictures = container.add_stream("libx264", FPS, options={"preset": "veryfast", "crf": "20"})
        encoder = pictures.codec_context
        encoder.pix_fmt, pictures.time_base, encoder.time_base = ("yuv420p", TIME_BASE, TIME_BASE)
        encoder.thread_type = "AUTO"
        speech = container.add_stream("aac", SAMPLE_RATE, layout="mono") if sound else None
        sounds = _sound_frames(sound) if sound else iter(())
        due = next(sounds, None)
        for number, picture in enumerate(Video(source)):
            if number == 0:
                encoder.width, encoder.height = (round(side / 2) * 2 for side in (picture.width, picture.height))
            shown = captions[bisect(latest_ends, picture.time) : bisect(captions, (picture.time, 1e9, ""))]
            lines = [text for _, end, text in shown if end + CAPTION_LINGERS_S > picture.time]
            frame = picture.frame
            if lines or picture.layout != AS_STORED:
                frame = av.VideoFrame.from_image(_captioned(picture.colour(), lines))
            frame.pts, frame.time_base, frame.pict_type = round(picture.time / TIME_BASE), TIME_BASE, 0
            container.mux(pictures.encode(frame))
            while speech and due and (due.time or 0) <= picture.time:
                container.mux(speech.encode(due))
                due = next(sounds, None)
        container.mux(pictures.encode())
        if speech:
            for rest in [due, *sounds, None] if due else [None]:
                container.mux(speech.encode(rest))


def _sound_frames(path: Path) -> Iterator[av.AudioFrame]:
    with opened(path) as container:
        yield from container.decode(audio=0)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # Matplotlib's copy of DejaVu covers far more scripts than Pillow's own font.
    from matplotlib import get_data_path

    return ImageFont.truetype(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)


def _captioned(image: Image.Image, lines: list[str]) -> Image.Image:
    size = max(round(min(image.size) * CAPTION_SHARE), 10)
    text = "\n".join(textwrap.fill(line, max(int(1.6 * image.width / size), 1)) for line in lines)
    place = (image.width / 2, image.height - size / 2)
    ImageDraw.Draw(image).multiline_text(
        place, text, "white", _font(size), "md", align="center", stroke_width=max(size // 10, 1), stroke_fill="black"
    )
    return image
