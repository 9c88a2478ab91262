import av
import numpy as np
import pysubs2
import pytest
from support import run, write_with_sound
from synthetic import write_video

import lipread
from lipread.language.subtitles import Cue
from lipread.video.source import Video
from lipread.writers.video import COLOUR_TAGS, write_copy

KINDS = {
    "BT.601": ("libx264", "yuv420p", (6, 1, 6, 6)),
    "BT.709": ("libx264", "yuv420p", (1, 1, 1, 1)),
    "full range": ("libx264", "yuv420p", (1, 2, 1, 1)),
    "VP8": ("libvpx", "yuv420p", (5, 1, 2, 2)),
    "HDR": ("libx265", "yuv420p10le", (9, 1, 9, 18)),
}


def tagged(path, frames, codec, layout, tags):
    with av.open(path, "w") as container:
        quiet = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, 25, width=320, height=320, pix_fmt=layout, options=quiet)
        for tag, value in zip(COLOUR_TAGS, tags, strict=True):
            setattr(stream.codec_context, tag, value)
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            container.mux(stream.encode(frame.reformat(format=layout, dst_color_range=tags[1])))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_copies_keep_their_colours_and_tags_outside_the_caption(kind, reader, frames, tmp_path):
    colourful = frames[::2].copy()
    colourful[:, :24] = np.repeat([[220, 30, 30], [30, 200, 60], [40, 60, 230], [5, 5, 5], [250, 250, 250]], 64, axis=0)
    source = tagged(tmp_path / "source.mkv", colourful, *KINDS[kind])
    write_copy(source, tmp_path / "captioned.mp4", [Cue(0.4, 0.6, "bin blue")])
    lipread.write_voice(reader, source, tmp_path / "voiced.mp4")
    for copy in ("captioned.mp4", "voiced.mp4"):
        for before, after in zip(Video(source), Video(tmp_path / copy), strict=True):
            change = np.asarray(after.colour(), float)[:240] - np.asarray(before.colour())[:240]
            assert np.abs(change).mean() < 2 and np.abs(change.reshape(15, 16, 20, 16, 3).mean((1, 3))).max() <= 2
            assert [getattr(after.frame, tag) for tag in COLOUR_TAGS] == [
                getattr(before.frame, tag) for tag in COLOUR_TAGS
            ]
            assert after.frame.format.components[0].bits == before.frame.format.components[0].bits


@pytest.mark.parametrize("turns", [1, 2])
def test_a_caption_is_upright_at_the_foot_of_a_turned_video(turns, tmp_path):
    grey = np.full((3, 120, 200, 3), 90, np.uint8)
    source = write_video(tmp_path / "a.mp4", grey, prepare=lambda stream: stream.set_display_rotation(90 * turns))
    write_copy(source, tmp_path / "b.mp4", [Cue(0, 1, "bin blue at f")])
    shown = np.asarray(next(iter(Video(tmp_path / "b.mp4"))).colour())
    rows, columns = np.nonzero(shown[..., 1] > 180)
    assert rows.min() > 0.8 * len(shown) and np.ptp(columns) > 3 * np.ptp(rows)


def test_subtitles_follow_the_players_clock(frames, tmp_path):
    video = write_with_sound(tmp_path / "late.mkv", frames, np.zeros(64_000), pictures_start_s=1)
    run("read", video, "--output", tmp_path / "a.srt")
    assert pysubs2.load(tmp_path / "a.srt")[0].start == pytest.approx(1720, abs=100)
    assert lipread.read(video).words[0].start == pytest.approx(0.72, abs=0.1)
