"""Measure the Auto-AVSR engine: its speed on full-size stand-in weights, and its words with a narrow network.

Speed needs an idle machine. The narrow network is the one that the tests keep, which narrow_avsr.py trains.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import json
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import CLIP_S, NARROW, clips_in, colour_frames, command, join, main, said, timed, words_of
from PIL import Image
from stand_ins import write_stand_in
from synthetic import write_video

import lipread
from lipread.corpus.alignments import TimedWord
from lipread.engines.avsr.guides import Guide
from lipread.evaluation import Evaluation
from lipread.live import LiveReading
from lipread.training.avsr.conversion import convert
from lipread.video.camera import camera_pictures

REFERENCE = {3: (7.7, 11), 6: (25.8, 21)}
"""For a clip of so many seconds: the CPU seconds of the authors' code, and the steps that its search was held to."""
FORCING_DRIFT = 0.12


class HeldTo(Guide):
    """Stand-in weights end a sentence anywhere, so this ends it at one step, with the whole beam busy until then."""

    start = 1

    def __init__(self, steps):
        self.steps = steps

    def adjusted(self, places, gains):
        barred = np.s_[:, -1] if places[0] < self.steps else np.s_[:, :-1]
        gains[barred] = -np.inf
        return gains

    def after(self, place, token, gain):
        return place + 1


def held(name, steps):
    reader = lipread.load(name, guess=True)
    reader.searched = []

    def search(outputs):
        reader.searched.append(len(outputs))
        return reader.engine.search(outputs, HeldTo(steps))

    reader.method = replace(reader.method, decoder=replace(reader.decoder, search=search))
    return reader


def unbroken_speech(data, seconds, path):
    """At 360x288, as for the reference's figures. It has no pause, so that every frame is read."""
    frames = colour_frames(data / "speech/address0.mp4")
    frames = [np.asarray(Image.fromarray(f).resize((360, 288), box=(190, 0, 1090, 720))) for f in frames]
    return write_video(path, [*frames, *frames[::-1]][: seconds * 25])


def speed(data, scratch):
    os.environ["LIPREAD_HOME"] = str(scratch)
    specification = data.with_name("auto-avsr")
    checkpoint, lm = (write_stand_in(specification, n, scratch / n) for n in ("LRS3_V_WER19.1", "lm_en_subword"))
    videos = {seconds: unbroken_speech(data, seconds, scratch / f"{seconds}.mp4") for seconds in REFERENCE}
    for name, options in (("quick", []), ("exact", ["--exact"])):
        tokens = ["--tokens", specification / "unigram5000_units.txt"]
        seconds, peak, _ = command("models", "import", checkpoint, "--lm", lm, *tokens, "--name", name, *options)
        size = sum(file.stat().st_size for file in (scratch / "models" / name).iterdir()) / 1e6
        print(f"{name}: converted in {seconds:.0f} s and {peak:.0f} MB, to {size:.0f} MB;", end=" ")
        print(lipread.Model.load(name).network.settings["int8"])
        for length, (theirs, steps) in REFERENCE.items():
            reader = held(name, steps)
            wall, cpu = np.median([timed(lambda r=reader, n=length: r.read(videos[n])) for _ in range(5)], axis=0)
            assert reader.searched == [length * 25] * 5, reader.searched
            print(f"  {length} s: {cpu:.2f} s of CPU, {theirs / cpu:.1f}x the reference; {wall:.2f} s on the clock")
        del reader
        print(
            "  the command, start included, 3 s clip: {:.1f} s, {:.0f} MB".format(
                *command("read", videos[3], "--model", name)
            )
        )
    frames = colour_frames(videos[6])
    for name, video in (
        ("GRID's sentences", join((clips_in(data / "grid/test", "*.mp4") * 2)[:200], scratch / "grid.mkv")),
        ("unbroken speech", write_video(scratch / "unbroken.mp4", [*frames, *frames[::-1]] * 50)),
    ):
        print("ten minutes of {}: {:.0f} s, {:.0f} MB".format(name, *command("read", video, "--model", "quick")))
    clips, reader, delays = clips_in(data / "grid/test", "*.mp4")[:10], held("quick", 11), []
    began = time.monotonic()
    for result in LiveReading(reader.method, reader.crop_settings).follow(
        camera_pictures(str(join(clips, scratch / "a.mkv")))
    ):
        number = int((result.segment.start + result.segment.end) / 2 // CLIP_S)
        delays.append(time.monotonic() - began - number * CLIP_S - words_of(clips[number])[-1].end)
    print(f"live, {len(delays)} sentences: text a median of {np.median(delays):.2f} s after the last word")


def scored(reader, video, clips):
    truth = [
        TimedWord(word.word, word.start + number * CLIP_S, word.end + number * CLIP_S)
        for number, clip in enumerate(clips)
        for word in words_of(clip)
    ]
    evaluation = Evaluation()
    evaluation.add("joined", truth, reader.read(video))
    figures = evaluation.summary()
    return (
        f"word error {figures['wer']:.1%}, {figures['stated_share']:.1%} stated, {figures['stated_right']:.1%} of those"
        f" right, boundaries {figures['median_boundary_error_s'] * 1000:.0f} ms"
    )


def words(data, scratch):
    os.environ["LIPREAD_HOME"] = str(scratch)
    command("models", "import", NARROW / "model.pth", "--name", "quick")
    command("models", "import", NARROW / "model.pth", "--name", "exact", "--exact")
    print(lipread.Model.load("quick").network.settings["int8"])
    clips = clips_in(data / "grid/test", "*.mp4")
    video = join(clips, scratch / "joined.mkv")
    captions = command("read", video, "--model", "quick", "--format", "srt")[2]
    print(
        f"{len(clips)} clips joined: {captions.count('-->')} captions, from", captions.splitlines()[1:3], said(clips[0])
    )
    print("default:", scored(lipread.load("quick"), video, clips))
    for name in ("quick", "exact"):
        for beam in (10, 20):
            reader = lipread.load(name, guess=True)
            reader.engine.beam = replace(reader.engine.beam, beam=beam)
            print(f"{name}, beam {beam}, guessing:", scored(reader, video, clips))
    with patch("lipread.training.avsr.quantising.MAX_DRIFT", FORCING_DRIFT):
        print(convert(NARROW / "model.pth", "forced").network.settings["int8"])
    print("all in int8, guessing:", scored(lipread.load("forced", guess=True), video, clips))
    grammar = lipread.files.DATA / "grid.jsgf"
    print("with GRID's grammar, guessing:", scored(lipread.load("quick", grammar=grammar, guess=True), video, clips))
    seconds = command("train", data / "grid/new-face/adapt", "--from", "quick", "--output", scratch / "s4.lipread")[0]
    print(f"adapted to s4 in {seconds:.0f} s, into {(scratch / 's4.lipread').stat().st_size / 1e3:.0f} kB")
    for model in ("quick", scratch / "s4.lipread"):
        report = command("evaluate", data / "grid/new-face/test", "--model", model, "--guess", "--format", "json")[2]
        print(f"s4 with {Path(model).name}: {json.loads(report)['wer']:.1%}", json.loads(report)["wer_interval"])


if __name__ == "__main__":
    main(__doc__, speed, words)
