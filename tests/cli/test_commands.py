import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from support import SENTENCE, SHARED, needs_data, run
from synthetic import write_video

import lipread
from lipread import errors
from lipread.cli import reading
from lipread.cli.outputs import paths_in
from lipread.video.source import Video


def test_demo():
    result = run("demo")
    assert result.stdout.splitlines()[0] == SENTENCE and "synthetic" in result.stderr


def test_help_loads_nothing_heavy():
    code = "import sys, lipread.cli; print({'numpy', 'av', 'torch'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_bad_files_get_one_line_each_and_the_rest_are_read(clip, frames, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.mp4").write_text("not a video")
    write_video(tmp_path / "wall.mp4", 0 * frames[:9] + 99)
    shutil.copy(clip, tmp_path / "é x.mp4")
    result = run(
        "read", "gone.mp4", "empty.mp4", "./é x.mp4", "wall.mp4", "notes.mp4", "--format", "json", cwd=tmp_path
    )
    assert result.returncode == 1
    assert [json.loads(result.stdout)[key] for key in ("file", "text")] == ["./é x.mp4", SENTENCE]
    causes = ["gone.mp4: no such file", "empty.mp4: the file is empty", "wall.mp4: no face", "notes.mp4: not a video"]
    assert all(line.startswith(cause) for line, cause in zip(result.stderr.splitlines(), causes, strict=True))


def test_inputs_with_one_name_never_share_an_output():
    names = [path.name for path in paths_in("out", ["a/x.mp4", "b/X.mov", "x-2.mp4", "c/x.mp4"], "srt")]
    assert names == ["x.srt", "X-3.srt", "x-2.srt", "x-4.srt"]


def test_several_videos_go_to_a_folder(clip, tmp_path):
    assert run("read", clip, clip, "--format", "srt", "--output", tmp_path / "out").returncode == 0
    assert run("voice", clip, clip, "--output", tmp_path / "out").returncode == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "clip-2.srt",
        "clip-2.wav",
        "clip.srt",
        "clip.wav",
    ]


@pytest.mark.parametrize("command", ["read", "voice", "label"])
def test_an_input_is_never_overwritten(command, clip, tmp_path):
    video = Path(shutil.copy(clip, tmp_path))
    assert "also an input" in run(command, video, "--output", tmp_path / "." / "clip.mp4").stderr
    assert video.read_bytes() == clip.read_bytes()


def test_captions_are_drawn_only_while_words_are_said(clip, tmp_path):
    assert run("read", clip, "--output", tmp_path / "c.mp4").returncode == 0
    changes = [
        max(
            abs(a - b)
            for a, b in zip(one.colour().tobytes()[-90_000:], other.colour().tobytes()[-90_000:], strict=True)
        )
        for one, other in list(zip(Video(clip), Video(tmp_path / "c.mp4"), strict=True))[5:31:25]
    ]
    assert changes[0] < 80 and changes[1] > 150


def test_the_phoneme_plot(clip, tmp_path):
    run("read", clip, "--output", tmp_path / "p.png")
    with Image.open(tmp_path / "p.png") as plot:
        assert plot.width > plot.height > 500


def test_teach_list_remove_and_never_replace_a_model_unasked(phrase_folder, clip, tmp_path):
    model = tmp_path / "m.lipread"
    assert run("teach", phrase_folder, "--output", model).returncode == 0
    assert "--force" in run("teach", phrase_folder, "--output", model).stderr
    assert "--force" in run("train", clip, "--output", model).stderr
    assert "holds a model" in run("read", clip, "--output", model).stderr
    assert "holds a model" in run("label", clip, "--output", model).stderr
    assert "also an input" in run("teach", phrase_folder, "--output", next(phrase_folder.glob("*/*")), "--force").stderr
    assert json.loads(run("evaluate", phrase_folder, "--model", model, "--format", "json").stdout)["ser"] == 0
    assert "ありがとう" not in run("phrases", model, "--remove", "ありがとう").stdout
    assert "2\tWater, please" in run("phrases", model).stdout


def test_evaluate(corpus, tmp_path):
    figures = json.loads(run("evaluate", corpus, "--guess", "--format", "json", "--plot", tmp_path / "c.png").stdout)
    assert (figures["words"], figures["speakers"]["bob"]["clips"]) == (72, 3)
    assert figures["wer"] < 0.08 and figures["median_boundary_error_s"] < 0.05 and (tmp_path / "c.png").exists()


def test_live_reads_a_file_played_as_a_camera(clip):
    assert run("live", "--camera", clip).stdout == f"{SENTENCE}\n"


def test_a_missing_extra_names_its_install_command(monkeypatch, tmp_path, clip):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(errors.MissingExtraError, match=r'pip install ".\[train\]"'):
        lipread.train(clip)
    with pytest.raises(errors.MissingExtraError, match=r'pip install ".\[plot\]"'):
        reading.read([str(clip)], output=str(tmp_path / "plot.png"))


@needs_data
def test_the_bundled_model_reads_its_own_speaker():
    videos = sorted(SHARED.glob("grid/test/s1/*.mp*"))[::4]
    figures = json.loads(run("evaluate", *videos, "--guess", "--format", "json").stdout)
    assert figures["wer"] < 0.08 and figures["median_boundary_error_s"] <= 0.03
    assert figures["phonemes"]["speech_frames"]["top1"] > 0.7


@needs_data
def test_the_bundled_model_reads_new_faces():
    figures = json.loads(run("evaluate", SHARED / "grid/new-face/validation", "--guess", "--format", "json").stdout)
    assert figures["wer"] < 0.27


def test_evaluate_shows_each_clip_and_skips_empty_references(clip, tmp_path):
    for name, text in (("a", SENTENCE), ("b", " \n")):
        shutil.copy(clip, tmp_path / f"{name}.mp4")
        (tmp_path / f"{name}.txt").write_text(text)
    result = run("evaluate", tmp_path, "--no-phonemes", "--format", "json")
    figures = json.loads(result.stdout)
    assert figures["readings"] == [{"file": str(tmp_path / "a.mp4"), "reference": SENTENCE, "reading": SENTENCE}]
    assert "b.mp4: skipped" in result.stderr and figures["wer_interval"] == pytest.approx([0, 0.39], abs=0.01)


def test_version():
    assert run("--version").stdout == f"lipread {lipread.__version__}\n"
