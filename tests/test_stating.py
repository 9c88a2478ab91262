"""Only what was said is stated, and what is left out is marked and explained."""

import numpy as np
import pytest
from support import SENTENCE, SHARED, needs_data, run
from synthetic import ENCODER_OPTIONS, talking, write_video
from tampering import EDITS, inserted_word_is_stated, missing_word_is_filled_in

import lipread
from lipread.decoding.readings import Reading
from lipread.evaluation import evaluate
from lipread.model.calibration import Calibration

CLIPS = sorted(SHARED.glob("grid/test/s1/*.mp4"))[::7][:20]
STRAY = "seven please two zero one soon four"


def reading_of(*confidences):
    words = tuple(lipread.Word("a", place, place + 1, confidence) for place, confidence in enumerate(confidences))
    return Reading.of_sentence(words, Calibration({}, 0.55, 0.6), np.mean(confidences))


def test_a_doubtful_word_is_withheld_however_good_its_sentence():
    reading = reading_of(1, 1, 0.3, 1, 1, 1)
    assert reading.sure and reading.doubtful == reading.words[2:3]


def test_a_fragment_that_is_mostly_gaps_is_declined():
    assert not reading_of(1, 0.5, 0.5, 0.5, 0.5, 1).sure


def test_a_word_that_only_the_grammar_has_becomes_a_gap_in_files_and_live(clip, tmp_path):
    (tmp_path / "list.txt").write_text(SENTENCE.replace("seven", "no seven"))
    for command in (["read", clip], ["live", "--camera", clip]):
        result = run(*command, "--grammar", tmp_path / "list.txt")
        assert "[…]" in result.stdout and " no " not in result.stdout and "unclear words" in result.stderr


def test_an_early_gap_does_not_delay_a_live_sentence(frames):
    reader, shown = lipread.load(grammar=[SENTENCE.replace("place", "place no")]), []
    camera = (shown.append(pixels) or pixels for pixels in [*frames] * 2)
    segment = next(reader.stream(camera))
    assert segment.gaps and len(shown) / 25 - segment.end < 0.5


def test_a_hidden_word_is_a_gap_and_the_cause_is_named(reader, frames, tmp_path):
    start, end, _ = talking(SENTENCE)[1][4]
    video = write_video(tmp_path / "v.mp4", EDITS["blacked out"](frames.copy(), slice(int(start * 25), int(end * 25))))
    (segment,) = reader.read(video).segments
    assert "seven" not in segment.text and segment.gaps and "covered or hidden" in segment.advice


def test_heavy_compression_is_named(reader, tmp_path, monkeypatch):
    monkeypatch.setitem(ENCODER_OPTIONS, "libx264", {"qp": "40"})
    assert "compressed" in reader.read(write_video(tmp_path / "v.mp4", talking(STRAY)[0])).segments[0].advice


def test_a_jump_cut_is_named(reader, tmp_path):
    frames = talking(STRAY)[0]
    frames[45:] = np.roll(frames[45:], 3, axis=1) * 0.85
    assert "jumps" in reader.read(write_video(tmp_path / "v.mp4", frames)).segments[0].advice


@pytest.mark.parametrize(("text", "cause"), [("Thank you kindly", "never learned"), ("set red now", "no sentence")])
def test_an_unsuitable_grammar_is_named(clip, tmp_path, text, cause):
    (tmp_path / "list.txt").write_text(text)
    transcript = lipread.load(grammar=tmp_path / "list.txt").read(clip)
    assert not transcript.words and cause in transcript.segments[0].advice


@needs_data
def test_inserted_words_are_not_stated(tmp_path):
    assert sum(inserted_word_is_stated(clip, number, tmp_path) for number, clip in enumerate(CLIPS)) <= 1


@needs_data
@pytest.mark.parametrize("edit", EDITS)
def test_missing_words_are_not_filled_in(reader, tmp_path, edit):
    assert sum(missing_word_is_filled_in(clip, n, edit, tmp_path, reader) for n, clip in enumerate(CLIPS)) <= 2


@needs_data
def test_nearly_all_of_a_known_speaker_is_stated_and_right(reader):
    figures = evaluate(SHARED / "grid/test", reader, phonemes=False).summary()
    assert figures["stated_right"] >= 0.96 and figures["stated_share"] >= 0.92
