"""A video's sound, on the pictures' clock. Used for labels and training, never for reading."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from lipread.arrays import Floats
from lipread.errors import VideoError
from lipread.files import StrPath
from lipread.video.source import opened

SAMPLE_RATE = 16_000
SAMPLE_BYTES = 2
MAX_DRIFT_S = 0.03
MAX_GAP_S = 600


@dataclass(frozen=True)
class Sound:
    """Mono 16-bit samples in a scratch file, so that any length takes the same memory."""

    file: Path
    duration: float

    def between(self, start: float, end: float) -> Floats:
        first = round(start * SAMPLE_RATE)
        count = round(end * SAMPLE_RATE) - first
        samples = np.fromfile(self.file, np.int16, count, offset=first * SAMPLE_BYTES)
        return np.pad(samples.astype(np.float32) / 2**15, (0, count - len(samples)))


def has_sound(path: StrPath) -> bool:
    if Path(path).is_dir():
        return False
    with opened(path) as container:
        return bool(container.streams.audio)


@contextmanager
def sound_of(path: StrPath) -> Iterator[Sound]:
    if not has_sound(path):
        raise VideoError(f"{path}: has no sound")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sound")
        with opened(path) as container, file.open("wb") as spool:
            pictures = container.streams.best("video")
            origin = None
            if pictures is not None and pictures.start_time is not None and pictures.time_base:
                origin = float(pictures.start_time * pictures.time_base)
            for frame in _resampled(container):
                samples = frame.to_ndarray().tobytes()
                if frame.time is not None:
                    origin = frame.time if origin is None else origin
                    due = round((frame.time - origin) * SAMPLE_RATE) * SAMPLE_BYTES
                    drift = (due - spool.tell()) / SAMPLE_BYTES / SAMPLE_RATE
                    if abs(drift) > MAX_GAP_S:
                        origin += drift
                    elif abs(drift) > MAX_DRIFT_S or not spool.tell():
                        samples = samples[max(-due, 0) :]
                        spool.seek(max(due, 0))
                spool.write(samples)
        yield Sound(file, file.stat().st_size / SAMPLE_BYTES / SAMPLE_RATE)


def _resampled(container: InputContainer) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    # A damaged track is used as far as it goes.
    with suppress(av.FFmpegError):
        for packet in container.demux(audio=0):
            with suppress(av.FFmpegError, ValueError):
                for frame in packet.decode():
                    if isinstance(frame, av.AudioFrame):
                        yield from resampler.resample(frame)
        yield from resampler.resample(None)
