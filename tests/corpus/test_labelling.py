import json
import os
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, models_can_be_fetched, needs_data, run, write_with_sound
from synthetic import talking, write_clip

import lipread
from lipread.corpus import transcriber
from lipread.corpus.alignments import read_align
from lipread.corpus.preparation import prepare
from lipread.corpus.recordings import Recording
from lipread.corpus.script_matching import match_script
from lipread.video.mouths import CropSettings
from lipread.video.sound import sound_of
from lipread.writers.text import as_textgrid

SENTENCE = "place green by o seven please"
SCRIPT = "the cat sat on a mat then it ran out of doors and up one tall green tree".split()


def matched(*stretches):
    matches = match_script([stretch.split() for stretch in stretches], SCRIPT)
    return [[" ".join(SCRIPT[i] for i in match.script) for match in found] for found in matches]


def test_skips_repeats_and_ad_libs():
    said = ["the cat sat on a mat", "? ? tree ?", "the cat sat on a mat", "and up one tall green tree"]
    assert matched(*said) == [[said[0]], [], [said[2]], [said[3]]]


def test_a_short_passage_is_found_anywhere_in_a_long_script():
    script = [*"the on it of up".split() * 60, *SCRIPT, *"cat tree mat".split() * 90]
    ((match,),) = match_script([SCRIPT[2:12]], script)
    assert match.script == range(302, 312)


def test_a_jump_within_one_breath():
    assert matched("the cat sat on one tall green tree") == [["the cat sat on", "one tall green tree"]]


@given(st.lists(st.lists(st.sampled_from([*SCRIPT, "?"]), max_size=12), max_size=4))
def test_matches_never_overlap_or_run_over(stretches):
    for stretch, found in zip(stretches, match_script(stretches, SCRIPT), strict=True):
        places = [i for match in found for i in match.heard]
        assert places == sorted(set(places)) and set(places) <= set(range(len(stretch)))
        assert all(match.script.stop <= len(SCRIPT) for match in found)


@pytest.fixture(scope="module")
def frames():
    return talking(SENTENCE)[0]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("spoken") / "clip.mp4", SENTENCE)


@pytest.fixture(scope="module")
def voiced(tmp_path_factory, reader, clip, frames):
    """The synthetic face with our own voice, whose sound track starts half a second after the picture."""
    folder = tmp_path_factory.mktemp("voiced")
    lipread.write_voice(reader, clip, folder / "v.wav")
    with sound_of(folder / "v.wav") as sound:
        video = write_with_sound(folder / "v.mkv", frames, sound.between(0.5, sound.duration), sound_starts_s=0.5)
    (folder / "v.txt").write_text("Place green, by “O” 7 please!", encoding="utf-8")
    return video


def test_labels_keep_to_the_pictures_clock(voiced, clip):
    transcript = lipread.label(voiced, voiced.with_suffix(".txt"))
    assert transcript.text == SENTENCE
    starts = [word.start for word in read_align(clip.with_suffix(".align"))[0]]
    assert [word.start for word in transcript.words] == pytest.approx(starts, abs=0.15)


def test_a_wrong_script_labels_nothing(voiced, tmp_path):
    (tmp_path / "s").write_text("Nobody remembered the umbrella.")
    transcript = lipread.label(voiced, tmp_path / "s")
    assert not transcript.words and "left out" in transcript.warnings[0]


def test_training_takes_a_corrected_textgrid(voiced, tmp_path):
    grid = tmp_path / "v.TextGrid"
    grid.write_text(as_textgrid(lipread.label(voiced, voiced.with_suffix(".txt"))).replace('"by"', '"?"'), "utf-16")
    corpus = prepare([Recording(voiced, grid)], CropSettings())
    assert [example.text for example in corpus.examples] == ["place green", "o seven please"]
    assert corpus.examples[0].stop < corpus.examples[1].start and corpus.examples[0].has_audio


def test_silent_video_cannot_be_labelled(clip):
    with pytest.raises(lipread.VideoError, match="no sound"):
        lipread.label(clip)


@needs_data
def test_joined_clips_with_a_wrong_sentence(tmp_path):
    videos = sorted(SHARED.glob("grid/train/s1/*.mp4"))[::60]
    truth, samples = [], []
    for number, video in enumerate(videos):
        truth.append([(word.word, 3 * number + word.start) for word in read_align(video.with_suffix(".align"))[0]])
        with sound_of(video) as sound:
            samples.append(sound.between(0, 3))
    lines = [" ".join(word for word, _ in sentence) for sentence in truth]
    lines[4] = "set white with q zero again"
    (tmp_path / "s").write_text("\n".join(lines))
    video = write_with_sound(tmp_path / "j.mkv", np.zeros((2, 16, 16, 3), np.uint8), np.concatenate(samples))
    words = lipread.label(video, tmp_path / "s").words
    close = [
        any(w.word == word and abs(w.start - start) <= 0.08 for word, start in truth[int(w.start // 3)]) for w in words
    ]
    assert len(words) >= 0.7 * 6 * len(videos) and np.mean(close) >= 0.85
    assert all(word.word in dict(truth[int(word.start // 3)]) for word in words)


@needs_data
@models_can_be_fetched()
@pytest.mark.parametrize("whisper", [transcriber.DEFAULT, "openai/whisper-tiny.en"])
def test_labelling_with_no_script(whisper, tmp_path):
    # Copied away from the script that lies beside it.
    video = shutil.copy(SHARED / "speech/address6.mp4", tmp_path)
    labelled = run("label", video, env=os.environ | {"LIPREAD_WHISPER": whisper, "HF_HUB_ETAG_TIMEOUT": "300"})
    assert "Whisper heard" in labelled.stderr and "bad situation could become dramatically worse" in labelled.stdout


def test_a_temporary_folder_may_have_any_name(voiced, tmp_path):
    (tmp_path / "José 李").mkdir()
    (tmp_path / "script.txt").write_text(SENTENCE)
    labelled = run(
        "label", voiced, "--script", tmp_path / "script.txt", env=os.environ | {"TMPDIR": str(tmp_path / "José 李")}
    )
    assert labelled.stdout == f"{SENTENCE}\n"


def test_label_takes_folders_and_lists_what_to_correct(voiced, tmp_path):
    for name, script in (("good", SENTENCE), ("wrong", "Nobody remembered the umbrella.")):
        shutil.copy(voiced, tmp_path / f"{name}.mkv")
        (tmp_path / f"{name}.txt").write_text(script)
    result = run("label", tmp_path, "--format", "json")
    assert result.stderr.endswith(f"1 of 2 videos need correcting:\n  {tmp_path / 'wrong.mkv'}\n")
    confidences = [word["confidence"] for word in json.loads(result.stdout.splitlines()[0])["segments"][0]["words"]]
    assert len(set(confidences)) > 3 and 0.5 < min(confidences) <= max(confidences) < 1


def test_an_empty_script_is_no_script_and_whispers_words_are_shown(voiced, tmp_path, monkeypatch):
    monkeypatch.setattr(transcriber, "recogniser", lambda: lambda samples: f" {SENTENCE}.")
    (tmp_path / "s").write_text("\n")
    transcript = lipread.label(voiced, tmp_path / "s")
    assert (transcript.text, transcript.warnings) == (SENTENCE, (f'with no script, Whisper heard: "{SENTENCE}."',))


def test_sound_that_is_off_its_alignment_is_moved_back(voiced, clip, frames, tmp_path):
    with sound_of(voiced) as sound:
        late = write_with_sound(tmp_path / "late.mkv", frames, sound.between(-0.2, sound.duration))
    recordings = [Recording(video, clip.with_suffix(".align")) for video in (voiced, late)]
    on_time, moved = (example.spectrum().mean(axis=1) for example in prepare(recordings, CropSettings()).examples)
    assert abs(np.correlate(moved - moved.mean(), on_time - on_time.mean(), "same").argmax() - len(moved) // 2) <= 3
