"""Pictures from a video file or a folder of frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps

from lipread.arrays import Pixels
from lipread.errors import VideoError
from lipread.files import StrPath, visible
from lipread.parallel import Progress, no_progress, prefetched
from lipread.video.clock import Clock, evened
from lipread.video.picture import Layout, Picture

FPS = 25
SOUND_OVERRUN_S = 1.0
MAX_PIXELS = 8192 * 4352
PIXEL_LIMIT = {"max_pixels": str(MAX_PIXELS)}
BATCH_PIXELS, MAX_BATCH, BATCHES_AHEAD = 3_000_000, 25, 4
PIXELS_PER_THREAD = 200_000
"""One thread decodes smaller pictures as fast as they can be tracked, and more would only add work."""
IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"})
VIDEO_SUFFIXES = frozenset(
    ".3gp .avi .flv .gif .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .ts .webm .wmv .y4m".split()
)


@contextmanager
def opened(path: StrPath, trust_index: bool = False) -> Iterator[InputContainer]:
    """Open a file with every FFmpeg protocol barred, so that a playlist can reach nothing else.

    FFmpeg decodes a file's start to describe it. With `trust_index`, an MP4 is described by its index alone.
    """
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise VideoError(f"{path}: {str(error.strerror).lower()}") from error
    with file:
        if not (head := file.peek(8)):
            raise VideoError(f"{path}: the file is empty")
        barred = {"protocol_whitelist": "none"}
        if trust_index and head[4:8] == b"ftyp":
            barred["codec_whitelist"] = "none"
        try:
            container = av.open(file, "r", container_options=barred, options=PIXEL_LIMIT)
        except (av.FFmpegError, OSError, ValueError) as error:
            raise VideoError(f"{path}: not a video, or too damaged to open") from error
        with container:
            yield container


def frame_files(folder: Path) -> list[Path]:
    try:
        return [entry for entry in visible(folder) if entry.suffix.lower() in IMAGE_SUFFIXES]
    except PermissionError as error:
        raise VideoError(f"{folder}: permission denied") from error


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """The track that a player would show. A sound file's cover art is none."""
    streams = [container.streams.best("video"), *container.streams.video]
    moving = (s for s in streams if isinstance(s, av.VideoStream) and not s.disposition & Disposition.attached_pic)
    return next(moving, None)


def player_offset(path: StrPath) -> float:
    """When the first picture comes on a player's clock, which starts with the earliest track."""
    if Path(path).is_dir():
        return 0.0
    with opened(path) as container:
        return _offset(container, video_stream(container))


def _offset(container: InputContainer, stream: av.VideoStream | None) -> float:
    if stream is None or stream.start_time is None or container.start_time is None or not stream.time_base:
        return 0.0
    return max(float(stream.start_time * stream.time_base) - container.start_time / av.time_base, 0.0)


def _eight_bits(image: Image.Image) -> Pixels:
    if not image.mode.startswith("I"):
        return np.asarray(image.convert("RGB"))
    # Pillow would clip deeper grey to white. Cameras often fill only 10 or 12 of the 16 bits.
    pixels = np.asarray(image).clip(0)
    return np.asarray(pixels >> max(int(pixels.max()).bit_length() - 8, 0), np.uint8)


def find_videos(path: Path) -> Iterator[Path]:
    """The videos at or below `path`. A folder that holds images and no video counts as one."""
    if not path.is_dir():
        yield path
        return
    try:
        entries = [entry for entry in visible(path) if entry.is_dir() or entry.suffix.lower() in VIDEO_SUFFIXES]
    except PermissionError:
        # Reading it then fails like any one bad video, and the rest go on.
        yield path
        return
    if not entries and len(frame_files(path)) > 1:
        yield path
    for entry in entries:
        yield from find_videos(entry)


def _batches(pictures: Iterator[Picture]) -> Iterator[list[Picture]]:
    """Small pictures decode faster in a row, and handing each to another thread would cost as much again."""
    for first in pictures:
        yield [first, *islice(pictures, min(int(BATCH_PIXELS / first.width / first.height), MAX_BATCH))]


class Video:
    """Iterating yields pictures in time order. `duration` is an estimate until they have all been read."""

    def __init__(self, path: StrPath, threads: int = 1, progress: Progress = no_progress) -> None:
        self.path = path
        self.duration = self.offset = 0.0
        self.warnings: list[str] = []
        self.origins: list[float] = []
        """For each recording that was joined into the file, the stamp that stands for time 0."""
        self._leeway_s = 0.3
        self._threads, self._progress = threads, progress

    def __iter__(self) -> Iterator[Picture]:
        last, step = None, 1 / FPS
        pictures = self._folder() if Path(self.path).is_dir() else evened(self._file())
        batches = _batches(pictures)
        for picture in chain.from_iterable(prefetched(batches, BATCHES_AHEAD) if self._threads > 1 else batches):
            if last is not None:
                step = picture.time - last
            last = picture.time
            self._progress(last, self.duration)
            yield picture
        if last is None:
            raise VideoError(f"{self.path}: holds no pictures that can be decoded, or only ones past the limit of 8K")
        if last + step < self.duration - max(self._leeway_s, 2 * step):
            self.warnings.append(f"cut off: read {last + step:.1f} s of {self.duration:.1f} s")
        self.duration = last + step

    def _folder(self) -> Iterator[Picture]:
        files = frame_files(Path(self.path))
        self.duration = len(files) / FPS
        for index, file in enumerate(files):
            try:
                with Image.open(file) as image:
                    self._check_size(*image.size)
                    pixels = _eight_bits(ImageOps.exif_transpose(image))
            except (OSError, Image.DecompressionBombError) as error:
                raise VideoError(f"{file}: not an image that can be read") from error
            yield Picture.of(pixels, index / FPS)

    def _file(self) -> Iterator[Picture]:
        with opened(self.path, trust_index=True) as container:
            stream = video_stream(container)
            if stream is None or stream.codec_context is None:
                raise VideoError(f"{self.path}: has no video track that can be decoded")
            decoder, self.offset = stream.codec_context, _offset(container, stream)
            self._check_size(decoder.width, decoder.height)
            # A header may hide the size, and a stream may change it.
            decoder.options = dict(PIXEL_LIMIT)
            worth = 1 + decoder.width * decoder.height // PIXELS_PER_THREAD
            decoder.thread_type, decoder.thread_count = "AUTO", min(self._threads, worth)
            if stream.duration and stream.time_base:
                self.duration = float(stream.duration * stream.time_base)
            elif container.duration:
                self.duration = (container.duration - max(container.start_time or 0, 0)) / av.time_base
                # This is the longest track's length, and sound often runs on a little.
                self._leeway_s += SOUND_OVERRUN_S * (len(container.streams) > 1)
            clock, reformatter, layout = Clock(1 / float(stream.guessed_rate or FPS)), VideoReformatter(), None
            self.origins = clock.origins
            for frame in self._decode(container, stream):
                if layout is None:
                    layout = Layout.of(frame, float(stream.sample_aspect_ratio or decoder.sample_aspect_ratio or 1))
                yield Picture(frame, clock.time(frame.time), layout, reformatter)

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        damaged = False
        try:
            for packet in container.demux(stream):
                damaged |= packet.is_corrupt
                try:
                    yield from stream.decode(packet)
                except av.FFmpegError:
                    damaged = True
        except (av.FFmpegError, OSError):
            damaged = True
        if damaged:
            self.warnings.append("damaged or cut off: some pictures could not be decoded")

    def _check_size(self, width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise VideoError(f"{self.path}: {width}x{height} is past the limit of 8K pictures")
