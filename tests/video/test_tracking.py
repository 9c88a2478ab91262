import numpy as np
import pytest
from synthetic import talking

from lipread.live import LIVE_TRACKING
from lipread.video import tracking
from lipread.video.faces import locate
from lipread.video.picture import Picture
from lipread.video.tracking import Tracker, TrackSettings


def last_mouth(frames, settings):
    tracker = Tracker(settings)
    return [seen for n, pixels in enumerate(frames) for seen in tracker.push(Picture.of(pixels, n / 25))][-1].mouth


@pytest.mark.parametrize("settings", [LIVE_TRACKING, TrackSettings()], ids=["live", "file"])
def test_a_still_face_first_seen_in_mid_speech_ends_with_the_same_crop(settings):
    frames = talking("bin blue please", before_s=1.0, after_s=1.0)[0]
    usual, late = (last_mouth([*frames[first:], *[frames[-1]] * 400], settings) for first in (0, 35))
    # Half a pixel of the crop.
    assert usual.distance(late) < 0.007


def test_pinning_down_a_jump_finds_landmarks_once_in_a_picture(monkeypatch):
    face, fitted = talking("bin")[0][0], []
    monkeypatch.setattr(tracking, "locate", lambda picture, box: fitted.append(picture.time) or locate(picture, box))
    frames, tracker = [face] * 9 + [np.roll(face, 9, axis=1)] * 17, Tracker(TrackSettings())
    seen = [seen for n, pixels in enumerate(frames) for seen in tracker.push(Picture.of(pixels, n / 25))]
    assert np.diff([one.mouth.centre.real for one in seen]).round().tolist() == pytest.approx(
        [0] * 8 + [9] + [0] * 16, abs=1
    )
    assert len(fitted) == len(set(fitted))
