import subprocess
import sys

import av
import numpy as np
import pytest
from pystoi import stoi
from support import SENTENCE, SHARED, needs_data, run
from synthetic import talking, write_video

import lipread
from lipread.spectrum import PITCH, PITCH_WEIGHT, USUAL_PITCH_HZ, VOICING, analyse
from lipread.speech.learned import synthesise
from lipread.video.sound import SAMPLE_RATE, sound_of


def samples_of(path):
    with sound_of(path) as sound:
        return sound.between(0, sound.duration)


def test_speaks_only_while_the_lips_do(reader, clip, frames, tmp_path):
    lipread.write_voice(reader, clip, tmp_path / "v.wav")
    samples = samples_of(tmp_path / "v.wav")
    assert len(samples) == len(frames) * SAMPLE_RATE // 25
    assert not samples[: SAMPLE_RATE // 4].any() and not samples[-SAMPLE_RATE // 4 :].any()
    assert samples[SAMPLE_RATE : 2 * SAMPLE_RATE].std() > 0.03


def test_the_voice_can_be_put_back_into_the_video(reader, clip, tmp_path):
    lipread.write_voice(reader, clip, tmp_path / "v.mp4")
    with av.open(tmp_path / "v.mp4") as container:
        assert [stream.type for stream in container.streams] == ["video", "audio"]
    assert reader.read(tmp_path / "v.mp4").text == reader.read(clip).text


@pytest.mark.parametrize("hertz", [90, 140, 230])
def test_pitch_survives_analysis_and_synthesis(hertz):
    saw = 0.3 * (np.arange(SAMPLE_RATE) * hertz / SAMPLE_RATE % 1 - 0.5)
    pitch = analyse(synthesise(analyse(saw)))[:, PITCH]
    assert USUAL_PITCH_HZ * np.exp(np.median(pitch) / PITCH_WEIGHT) == pytest.approx(hertz, rel=0.04)


@needs_data
def test_the_voice_follows_the_real_sound(reader, tmp_path):
    video = SHARED / "grid/train/s1/bbaf2n.mp4"
    lipread.write_voice(reader, video, tmp_path / "v.wav")
    speech = slice(15_000, 34_000)
    assert stoi(samples_of(video)[speech], samples_of(tmp_path / "v.wav")[speech], SAMPLE_RATE) > 0.6


def test_only_what_is_read_is_voiced_and_the_rest_is_reported(reader, frames, tmp_path):
    video = write_video(tmp_path / "v.mp4", [*talking("seven please two zero one soon four")[0], *frames])
    ((start, end),) = lipread.write_voice(reader, video, tmp_path / "v.wav")
    samples = samples_of(tmp_path / "v.wav")
    assert start < 1 < 2 < end and not samples[: 3 * SAMPLE_RATE].any() and samples.any()
    assert "left 1 unread stretches silent" in run("voice", video, "--output", tmp_path / "w.wav").stderr


def starts_heard(wav, text):
    wav.with_suffix(".txt").write_text(text)
    # The aligner takes pure silence for the closure of a first "p".
    onset = np.argmax(np.abs(samples_of(wav)) > 1e-3) / SAMPLE_RATE
    return [max(word.start, onset) for word in lipread.label(wav, wav.with_suffix(".txt")).words]


def test_the_natural_voice_says_each_word_when_the_lips_do_without_pytorch(voice, clip, tmp_path):
    code = f"import sys, lipread as l; l.write_voice(l.load(), {str(clip)!r}, 'v.wav', voice='natural')"
    code += "; print('torch' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout == "False\n"
    )
    assert starts_heard(tmp_path / "v.wav", SENTENCE) == pytest.approx([w[0] for w in talking(SENTENCE)[1]], abs=0.12)


@pytest.mark.parametrize(("text", "first"), [(SENTENCE, 0.72), ("good morning to all of you", 0.3)])
def test_captions_are_timed_by_the_lips_where_the_model_can_and_by_their_cue_where_not(
    voice, clip, tmp_path, text, first
):
    (tmp_path / "c.srt").write_text(f"1\n00:00:00,300 --> 00:00:02,700\n<i>{text}</i>\n")
    assert (
        run(
            "voice", clip, "--voice", "natural", "--captions", tmp_path / "c.srt", "--output", tmp_path / "v.wav"
        ).returncode
        == 0
    )
    starts = starts_heard(tmp_path / "v.wav", text)
    assert len(starts) == 6 and starts[0] == pytest.approx(first, abs=0.1)


def test_each_face_can_have_its_own_voice(voice, reader, frames, tmp_path):
    still = frames[:1].repeat(len(frames), 0)
    video = write_video(tmp_path / "two.mp4", np.concatenate([[*frames, *still], [*still, *frames]], axis=2))
    lipread.write_voice(reader, video, tmp_path / "v.wav", voice=["learned", "natural"])
    halves = [analyse(half[: len(half) // 160 * 160]) for half in np.array_split(samples_of(tmp_path / "v.wav"), 2)]
    low, high = sorted(np.median(half[half[:, VOICING] > 0, PITCH]) for half in halves)
    assert np.exp((high - low) / PITCH_WEIGHT) > 1.4


def test_an_unknown_voice_and_captions_with_no_times_are_named(reader, clip, tmp_path):
    (tmp_path / "c.txt").write_text(SENTENCE)
    (tmp_path / "c.json").write_text('{\n"segments": [1,]}')
    for options, cause in (
        ({"voice": "nobody"}, "no such voice"),
        ({"captions": tmp_path / "c.txt"}, "holds no times"),
        ({"captions": tmp_path / "c.json"}, "line 2: not valid JSON"),
    ):
        with pytest.raises(lipread.LipreadError, match=cause):
            lipread.write_voice(reader, clip, tmp_path / "v.wav", **options)
