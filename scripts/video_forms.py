"""Video as people have it. Each form writes RGB frames at 25 a second to a path with no suffix yet."""

from fractions import Fraction

import numpy as np
from PIL import Image
from synthetic import write_video


def _at_times(frames, times):
    """The frames at other moments, blended as a camera's exposure would."""
    places = np.clip(np.asarray(times) * 25, 0, len(frames) - 1)
    return [(frames[int(p)] * (1 - p % 1) + frames[int(np.ceil(p))] * (p % 1) + 0.5).astype(np.uint8) for p in places]


def _at_rate(fps):
    return lambda path, frames: write_video(
        f"{path}.mp4", _at_times(frames, np.arange(0, len(frames) / 25, 1 / fps)), fps
    )


def _variable_rate(path, frames):
    times = np.cumsum([0, *np.random.default_rng(0).choice([1 / 60, 1 / 30, 1 / 20], 3 * len(frames))])
    times = times[times < len(frames) / 25]
    return write_video(f"{path}.mp4", _at_times(frames, times), times=times)


def _edited(edit, **options):
    return lambda path, frames: write_video(
        f"{path}.mp4", (np.asarray(edit(Image.fromarray(f))) for f in frames), **options
    )


def _placed(size, scale, corner):
    def edit(image):
        canvas = Image.new("RGB", size, (90, 100, 110))
        canvas.paste(image.resize((image.width * scale, image.height * scale)), corner)
        return canvas

    return edit


def _flagged(turns):
    return _edited(
        lambda image: image.rotate(-90 * turns, expand=True), prepare=lambda s: s.set_display_rotation(90 * turns)
    )


def _interlaced(path, frames):
    woven = np.array(frames)
    woven[:, 1::2] = np.array(_at_times(frames, (np.arange(len(frames)) + 0.5) / 25))[:, 1::2]
    return write_video(f"{path}.ts", woven, prepare=lambda s: s.codec_context.options.update({"x264-params": "tff=1"}))


def _webm_with_no_duration(path, frames):
    video = write_video(f"{path}.webm", frames, codec="libvpx")
    # The Duration element becomes a Void one of the same length, as in a browser's recording.
    video.write_bytes(video.read_bytes().replace(b"\x44\x89\x88", b"\xec\x89\x00", 1))
    return video


FORMS = {
    "clean": lambda path, frames: write_video(f"{path}.MP4", frames),
    **{f"{fps:g} fps": _at_rate(fps) for fps in (15, 24, 29.97, 60)},
    "variable rate": _variable_rate,
    **{f"rotation flag {90 * turns}": _flagged(turns) for turns in (1, 2, 3)},
    "mirrored": _edited(lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)),
    "mirror flag": _edited(lambda image: image, prepare=lambda stream: stream.set_display_rotation(0, hflip=True)),
    "non-square pixels": _edited(
        lambda image: image.resize((image.width * 3 // 4, image.height)),
        prepare=lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(4, 3)),
    ),
    "interlaced": _interlaced,
    "10-bit HEVC": lambda path, frames: write_video(f"{path}.mov", frames, codec="libx265", pixel_format="yuv420p10le"),
    "WebM with no duration": _webm_with_no_duration,
    "4K": _edited(_placed((3840, 2160), 6, (900, 100))),
    "small, off-centre face": _edited(_placed((1920, 1080), 1, (1450, 80))),
    "tilted head": _edited(lambda image: image.rotate(25, Image.Resampling.BICUBIC)),
    "dim": _edited(lambda image: image.point(lambda value: value // 4)),
    "grey": _edited(lambda image: image.convert("L").convert("RGB")),
    "late first stamp": lambda path, frames: write_video(
        f"{path}.mkv", frames, times=100 + np.arange(len(frames)) / 25
    ),
}
