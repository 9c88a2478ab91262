"""Run the manual's `lipread` commands and Python examples as they are written, each page's in order in a new folder.

Real clips take the names that the pages use. Whatever lies beyond this machine has a stand-in: see offline.py.
On Linux, with the `dev` extras and PortAudio.
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import offline
from common import NARROW, clips_in, colour_frames, join, main, said
from stand_ins import write_download, write_stand_in

from lipread.cli import INTERRUPTED

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SERVING_S, CLIPS_A_SPEAKER = 8, 8
PLACEHOLDER = re.compile(r" [A-Z]{4,}\b")


def commands_in(text):
    """Those in blocks, and those within sentences that have an option or a path and no placeholder."""
    for language, block, inline in re.findall(
        r"```(\w*)\n(.*?)```|`(lipread [^`]*(?:--|/)[^`]*|lipread --\w+)`", text, re.DOTALL
    ):
        if language == "python":
            yield ["python", "-c", f"import numpy; frames = numpy.load('frames.npy')\n{block}"]
        for line in (block or inline).replace("\\\n", "").splitlines():
            if line.startswith(("lipread ", "torchrun ")) and not (inline and PLACEHOLDER.search(line)):
                yield shlex.split(line, comments=True)


def copy(clips, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for file in (file for clip in clips for file in clip.parent.glob(f"{clip.stem}.*")):
        shutil.copyfile(file, folder / file.name)


def users_files(data, folder):
    known, new = clips_in(data / "grid/test", "*.mp4"), data / "grid/new-face"
    for name in ("corpus", "my-recording", "their-clips"):
        copy(clips_in(new / "adapt"), folder / name)
    copy(clips_in(new / "test"), folder / "other-clips")
    for name in ("clip", "talk", "silent"):
        shutil.copyfile(known[0], folder / f"{name}.mp4")
    (folder / "corrected.srt").write_text(f"1\n00:00:00,500 --> 00:00:02,500\n{said(known[0])}\n")
    join(known[:40], folder / "recording.mkv").rename(folder / "recording.mp4")
    (folder / "spoken.txt").write_text("\n".join(map(said, known[:40])))
    for place, name in (("takes/I need water", "begin"), ("takes/Hello", "hello"), ("more-takes/Stop", "stop")):
        shutil.copytree(data / "phrases/teach" / name, folder / place, copy_function=shutil.copyfile)
    shutil.copyfile(clips_in(data / "phrases/test/hello")[0], folder / offline.CAMERA)
    np.save(folder / "frames.npy", colour_frames(known[0]))
    for layout, name in (("CMUMOSEAS_V_ES_WER44.5", "spanish"), ("lm_es", "spanish-lm")):
        write_stand_in(data.with_name("auto-avsr"), layout, folder / name)


def hosts_files(data, folder):
    """The narrow network in place of Auto-AVSR, and a few clips in place of each of GRID's archives."""
    write_download(NARROW, folder)
    speakers = {"s1": "train/s1", "s2": "train/s2", "s3": "train/s5", "s4": "new-face/test"}
    with zipfile.ZipFile(folder / "alignments.zip", "w") as alignments:
        for speaker, place in speakers.items():
            with zipfile.ZipFile(folder / f"{speaker}.zip", "w") as videos:
                for clip in clips_in(data / "grid" / place)[:CLIPS_A_SPEAKER]:
                    videos.write(clip, f"{speaker}/{clip.stem}.mpg")
                    alignments.write(clip.with_suffix(".align"), f"alignments/{speaker}/{clip.stem}.align")


def ran(words, folder, environment):
    """Whether it succeeded. Any question is answered yes, and the page's server is stopped as a user would stop it."""
    program = (
        [sys.executable, offline.__file__] if words[0] == "lipread" else [Path(sys.executable).with_name(words[0])]
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    began = time.monotonic()
    with subprocess.Popen([*program, *words[1:]], cwd=folder, env=environment, text=True, **pipes) as process:
        if words[1] == "app":
            time.sleep(SERVING_S)
            process.send_signal(signal.SIGINT)
        output = process.communicate("y\n")[0]
    print(f"$ {shlex.join(words)[:110]}  [exit {process.returncode}, {time.monotonic() - began:.0f} s]")
    print(*(f"    {line[:150]}" for line in output.splitlines()[-4:]), sep="\n")
    if words[1] == "script":
        # The recording is of other words than these prompts.
        shutil.copyfile(folder / "spoken.txt", folder / "script.txt")
    return process.returncode == (INTERRUPTED if words[1] == "app" else 0) and "Traceback" not in output


def run_page(page, data, scratch):
    text, folder = page.read_text(encoding="utf-8"), scratch / "clone"
    commands = list(commands_in(text))
    if not commands:
        return
    (scratch / "shared").symlink_to(data.resolve().parent)
    users_files(data, folder)
    hosts_files(data, scratch / "hosts")
    if "--model auto-avsr" in text and "models get auto-avsr" not in text:
        commands.insert(0, ["lipread", "models", "get", "auto-avsr"])
    if "python" in (words[0] for words in commands):
        commands.insert(0, ["lipread", "teach", "takes", "--output", "me.lipread"])
    own = {"LIPREAD_HOME": scratch / "home", "LIPREAD_CACHE": scratch / "cache", "BROWSER": "true"}
    with offline.stand_ins(scratch / "hosts") as settings:
        environment = os.environ | {name: str(value) for name, value in (own | settings).items()}
        failed = [words for words in commands if not ran(words, folder, environment)]
    assert not failed, failed


def part_for(page):
    part = partial(run_page, page)
    part.__name__ = page.stem
    return part


if __name__ == "__main__":
    # A shell's background job ignores Ctrl-C, which the commands would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    main(__doc__, *map(part_for, PAGES))
