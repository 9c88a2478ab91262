"""What the benchmarks share: choosing parts by name, and joining GRID clips into long recordings."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import psutil

from lipread.corpus.alignments import read_align
from lipread.video.sound import SAMPLE_RATE, sound_of
from lipread.video.source import Video

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.path.append(str(Path(__file__).parents[1] / "scripts"))
CLIP_S = 3
NARROW = Path(__file__).parents[1] / "tests/engines/narrow"


def main(description, *parts):
    """Each part is called with the data folder and a scratch folder."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(by_name)}; by default, all")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for name in arguments.parts or by_name:
        print(f"## {name}")
        with tempfile.TemporaryDirectory() as scratch:
            by_name[name](arguments.data, Path(scratch))


def timed(work):
    """Seconds on the clock, and of CPU in this process and its helpers."""
    spent, began = _cpu_seconds(), time.perf_counter()
    work()
    return time.perf_counter() - began, _cpu_seconds() - spent


def _cpu_seconds():
    ended, living = os.times(), [child.cpu_times() for child in psutil.Process().children()]
    return time.process_time() + ended.children_user + ended.children_system + sum(t.user + t.system for t in living)


def command(*arguments):
    """Seconds, the peak memory in MB of it and its workers together, and its output."""
    with tempfile.TemporaryFile("w+") as output:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, "-m", "lipread", *map(str, arguments)], stdout=output, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                if time.perf_counter() - began > 1:
                    peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
                    time.sleep(0.1)
            time.sleep(0.005)
        assert process.returncode == 0, arguments
        output.seek(0)
        return time.perf_counter() - began, peak / 1e6, output.read()


def clips_in(folder, pattern="*.mp*"):
    return sorted(folder.rglob(pattern))


def words_of(clip):
    return read_align(clip.with_suffix(".align"))[0]


def said(clip):
    return " ".join(word.word for word in words_of(clip))


def colour_frames(clip):
    return np.array([picture.colour() for picture in Video(clip)])


def samples_of(path, seconds=CLIP_S):
    with sound_of(path) as sound:
        return sound.between(0, seconds)


def join(clips, path, sound_early_s=0):
    """One .mkv of H.264 clips, three seconds each, with their pictures copied and not encoded again."""
    early = round(sound_early_s * SAMPLE_RATE)
    sounds = {clip: (np.roll(samples_of(clip), -early) * 32767).astype(np.int16) for clip in set(clips)}
    with av.open(path, "w") as joined:
        with av.open(clips[0]) as first:
            pictures = joined.add_stream_from_template(first.streams.video[0])
        sound = joined.add_stream("pcm_s16le", SAMPLE_RATE, layout="mono")
        for number, clip in enumerate(clips):
            with av.open(clip) as part:
                for packet in part.demux(video=0):
                    if packet.dts is not None:
                        shift = round((number * CLIP_S + 1) / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, pictures
                        joined.mux(packet)
            for start in range(0, CLIP_S * SAMPLE_RATE, SAMPLE_RATE // 10):
                block = av.AudioFrame.from_ndarray(sounds[clip][None, start : start + SAMPLE_RATE // 10], "s16", "mono")
                block.sample_rate, block.pts = SAMPLE_RATE, (number * CLIP_S + 1) * SAMPLE_RATE + start
                joined.mux(sound.encode(block))
    return path
