"""Stopping a command, or filling its disk, loses nothing."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
from support import run

import lipread
from lipread.model.store import BUNDLED_FILE

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")


def files_up_to(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_stopped_preparation_goes_on_from_where_it_was(corpus, tmp_path, stop, status):
    model = shutil.copy(BUNDLED_FILE, tmp_path / "m.lipread")
    arguments = ["train", corpus, "--from", model, "--output", model, "--steps", "1"]
    environment = os.environ | {"LIPREAD_CACHE": str(tmp_path / "cache")}
    process = subprocess.Popen(
        [sys.executable, "-m", "lipread", *arguments],
        env=environment,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (done := list(tmp_path.glob("cache/examples/[!.]*"))):
        time.sleep(0.02)
    made_at = done[0].stat().st_mtime_ns
    os.killpg(process.pid, stop)
    assert not re.search(b"Traceback|Warning", process.communicate(timeout=100)[1])
    assert process.returncode == status and model.read_bytes() == BUNDLED_FILE.read_bytes()
    assert run(*arguments, env=environment).returncode == 0
    assert done[0].stat().st_mtime_ns == made_at and lipread.Model.load(model).provenance["steps"] == 1


@pytest.mark.parametrize("job", ["teach", "voice", "captions"])
def test_a_full_disk_keeps_the_old_file_and_says_so(job, clip, phrase_folder, tmp_path):
    arguments, name = {
        "teach": (["teach", phrase_folder, "--force"], "m.lipread"),
        "voice": (["voice", clip, "--force"], "a.wav"),
        "captions": (["read", clip, "--force"], "a.mp4"),
    }[job]
    (tmp_path / name).write_text("old")
    result = run(*arguments, "--output", tmp_path / name, preexec_fn=files_up_to(5000))
    assert (result.returncode, result.stderr) == (1, f"{tmp_path / name}: File too large\n")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]


def test_a_full_disk_at_a_checkpoint_is_reported_as_one(tmp_path):
    code = "import sys, torch, lipread.training.checkpoints as c; c.save_checkpoint(sys.argv[1], torch.ones(9999))"
    result = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "c"], capture_output=True, preexec_fn=files_up_to(5000)
    )
    assert result.stderr.splitlines()[-1].startswith(b"OSError") and not list(tmp_path.iterdir())


def test_a_full_disk_during_preparation_leaves_no_half_entry(clip, tmp_path):
    environment = os.environ | {"LIPREAD_CACHE": str(tmp_path)}
    result = run("train", clip, "--output", tmp_path / "m", env=environment, preexec_fn=files_up_to(50_000))
    assert result.returncode == 1 and "File too large" in result.stderr and "Traceback" not in result.stderr
    assert not list(tmp_path.glob("examples/*"))


def test_a_helper_that_is_still_starting_leaves_ctrl_c_to_its_parent(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal, sys\nif 'popen_loky' in str(sys.orig_argv):\n    os.kill(os.getpid(), signal.SIGINT)"
    )
    program = "from lipread import parallel; parallel.cores = lambda: 2; print(*parallel.in_processes(abs, [-1, -2]))"
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.stdout, done.stderr) == ("1 2\n", "")
