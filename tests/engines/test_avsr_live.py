"""Live, Auto-AVSR does what it can before an utterance ends, and reads the same as if it had waited."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import talking

import lipread
from lipread.decoding import utterances
from lipread.decoding.faces import Faces
from lipread.engines.avsr import anticipation
from lipread.engines.avsr.anticipation import MIN_FRAMES, Anticipation
from lipread.engines.avsr.graphs import Graphs
from lipread.engines.avsr.inputs import REACH, SIDE, stacks
from lipread.live import LiveReading
from lipread.video.picture import Picture

SPANS = st.tuples(st.integers(0, 20), st.integers(21, 60)).map(lambda ends: slice(*ends))


def first_pixels(crops, frames):
    return stacks(crops)[:, :, 0, 0][frames]


@settings(max_examples=40)
@given(st.lists(SPANS, max_size=4), SPANS, st.integers(0, 1000))
def test_features_do_not_depend_on_what_was_anticipated(earlier, wanted, seed):
    # With two kinds of crop, the same ones often recur among other neighbours.
    crops = np.random.default_rng(seed).integers(2, size=(60, 1, 1), dtype=np.uint8) * np.ones((SIDE, SIDE), np.uint8)
    ahead = Anticipation(first_pixels)
    for span in earlier:
        ahead.extend(crops[span])
    np.testing.assert_array_equal(ahead.features(crops[wanted]), first_pixels(crops[wanted], slice(None)))


def test_only_the_latest_anticipated_frames_are_kept(monkeypatch):
    monkeypatch.setattr(anticipation, "MAX_KEPT", 30)
    crops, asked = np.random.default_rng(0).integers(256, size=(50, SIDE, SIDE), dtype=np.uint8), []
    ahead = Anticipation(lambda crops, frames: asked.append(frames) or first_pixels(crops, frames))
    ahead.extend(crops)
    ahead.features(crops)
    ahead.features(crops)
    assert asked[1:] == [[*range(18), 48, 49]] * 2


@pytest.fixture
def front_end_calls(monkeypatch):
    """How many frames each call worked on."""
    calls, features = [], Graphs.features
    monkeypatch.setattr(Graphs, "features", lambda *given: calls.append(len(given[2])) or features(*given))
    return calls


def read_live(reader, frames):
    """The segments, and the frames that had come when each search began and when each segment was given."""
    cutter, searched, segments, given_at = LiveReading(reader.method, reader.crop_settings).cutter, [], [], []
    decoder = replace(reader.decoder, search=lambda outputs: searched.append(number) or reader.decoder.search(outputs))
    faces = Faces(replace(reader.method, decoder=decoder), live=True)
    for number, pixels in enumerate(frames):
        for result in faces.push(cutter.push(Picture.of(pixels, number / 25))):
            segments.append(result.segment)
            given_at.append(number)
    return segments, searched, given_at


def test_a_sentence_is_read_once_during_its_pause_with_little_left_for_the_front_end(narrow, front_end_calls):
    frames = talking("bin blue by y four now", after_s=1.2)[0]
    _, (searched,), (given_at,) = read_live(lipread.load(narrow, guess=True), frames)
    assert given_at - searched >= 4
    assert front_end_calls[-1] < MIN_FRAMES + 2 * REACH < sum(front_end_calls) / 2


def test_a_short_pause_changes_nothing_that_is_read(narrow, monkeypatch):
    frames = [*talking("bin blue by", after_s=0.56)[0], *talking("y four now", before_s=0, after_s=1.2)[0]]
    (early,), searched, early_at = read_live(lipread.load(narrow, guess=True), frames)
    monkeypatch.setattr(utterances, "MAX_EARLY_FRAMES", 0)
    monkeypatch.setattr(anticipation, "MIN_FRAMES", len(frames))
    (waited,), _, waited_at = read_live(lipread.load(narrow, guess=True), frames)
    assert len(searched) == 2 and early_at == waited_at
    assert (early.text, early.start, early.end) == (waited.text, waited.start, waited.end)
    assert early.confidence == pytest.approx(waited.confidence, abs=0.01)


def test_the_front_end_runs_while_the_key_is_held(narrow, frames, front_end_calls, monkeypatch):
    monkeypatch.setattr("lipread.live.MAX_BACKLOG", 0)
    reader = lipread.load(narrow, guess=True)
    live = LiveReading(reader.method, reader.crop_settings, marked=True)
    live.hold()
    for number, pixels in enumerate(frames):
        assert not live.push(Picture.of(pixels, number / 25))
    (result,) = live.release()
    assert result.segment.words and front_end_calls[-1] < MIN_FRAMES + 2 * REACH < sum(front_end_calls) / 2
