import numpy as np
import pytest
from PIL import Image
from synthetic import talking

from lipread.live import LIVE_TRACKING
from lipread.video import tracking
from lipread.video.faces import locate
from lipread.video.picture import Box, Picture
from lipread.video.scene import Scene
from lipread.video.tracking import Tracker, TrackSettings


@pytest.fixture
def face():
    return talking("bin")[0][0]


@pytest.fixture
def fitted(monkeypatch):
    """The times of the pictures in which the tracker has looked for landmarks again."""
    times = []
    monkeypatch.setattr(tracking, "locate", lambda picture, box: times.append(picture.time) or locate(picture, box))
    return times


def mouths_in(frames, settings):
    tracker = Tracker(settings)
    return [seen.mouth for n, pixels in enumerate(frames) for seen in tracker.push(Picture.of(pixels, n / 25))]


@pytest.mark.parametrize("settings", [LIVE_TRACKING, TrackSettings()], ids=["live", "file"])
def test_a_still_face_first_seen_in_mid_speech_ends_with_the_same_crop(settings):
    frames = talking("bin blue please", before_s=1.0, after_s=1.0)[0]
    usual, late = (mouths_in([*frames[first:], *[frames[-1]] * 400], settings)[-1] for first in (0, 35))
    # Half a pixel of the crop.
    assert usual.distance(late) < 0.007


@pytest.mark.parametrize(("jump", "needs_landmarks"), [(9, False), (18, True)])
def test_pinning_down_a_jump_finds_landmarks_once_in_a_picture(face, fitted, jump, needs_landmarks):
    mouths = mouths_in([face] * 9 + [np.roll(face, jump, axis=1)] * 17, TrackSettings())
    assert np.diff([mouth.centre.real for mouth in mouths]).round().tolist() == pytest.approx(
        [0] * 8 + [jump] + [0] * 16, abs=1
    )
    assert len(fitted) == len(set(fitted))
    assert bool(fitted) == needs_landmarks


def test_a_head_that_only_slides_is_followed_with_no_new_landmarks(face, fitted):
    frames = [np.roll(face, 6 * (n // 25), axis=1) for n in range(76)]
    first, last = (mouths_in(some, TrackSettings())[-1] for some in (frames[:1], frames))
    assert last.centre - first.centre == pytest.approx(18, abs=1)
    assert not fitted


def test_a_sway_is_followed_with_one_look_at_each_picture(face, monkeypatch):
    looks, patch = [], Picture.patch
    monkeypatch.setattr(Picture, "patch", lambda self, *how: looks.append((self.time, how[1:3])) or patch(self, *how))
    sway = 3.5 * np.sin(np.linspace(0, np.pi, 26))
    frames = (np.asarray(Image.fromarray(face).rotate(0.01, Image.Resampling.BICUBIC, translate=(x, 0))) for x in sway)
    mouths = mouths_in(frames, TrackSettings())
    assert (mouths[12].centre - mouths[0].centre).real == pytest.approx(sway[12], abs=1)
    later = [look for look in looks if look[0]]
    assert len(later) == len(set(later))


@pytest.mark.parametrize(("place", "changed"), [(np.s_[30:70, 130:190], False), (np.s_[120:160, 10:50], True)])
def test_a_known_faces_hair_is_no_change_of_scene_but_something_beside_it_is(place, changed):
    scene, pixels, face = Scene(), np.full((320, 320), 120, np.uint8), Box(160 + 160j, 210)
    scene.changed(Picture.of(pixels, 0), [])
    pixels[place] = 20
    assert scene.changed(Picture.of(pixels, 1), [face]) == changed
