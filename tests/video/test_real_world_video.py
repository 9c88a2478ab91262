import http.server
import shutil
import struct
import threading
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image
from support import SENTENCE, SHARED, needs_data
from synthetic import write_video
from video_forms import FORMS

import lipread
from lipread.video.mouths import CropSettings, joined, mouth_runs
from lipread.video.picture import Box
from lipread.video.source import Video, find_videos, opened


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_video_reads_the_same(form, frames, tmp_path):
    transcript = lipread.read(FORMS[form](tmp_path / "vidéo 1", frames), guess=True)
    wrong = sum(word.word != said for word, said in zip(transcript.words, SENTENCE.split(), strict=True))
    assert wrong == 0
    assert transcript.words[0].start == pytest.approx(0.72, abs=0.12)
    assert transcript.warnings == ()


def test_dim_video_is_mostly_guessed_and_never_misread(frames, tmp_path):
    video, said = FORMS["dim"](tmp_path / "dim", frames), SENTENCE.split()
    guessed = lipread.read(video, guess=True)
    assert sum(word.word != own for word, own in zip(guessed.words, said, strict=True)) <= 2
    assert guessed.words[0].start == pytest.approx(0.72, abs=0.12)
    assert guessed.warnings == ()
    assert {word.word for word in lipread.read(video).words} <= set(said)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_every_orientation_flag_is_applied(turns, mirrored, tmp_path):
    stored = np.zeros((32, 48, 3), np.uint8)
    stored[:8, :16] = 255
    video = write_video(tmp_path / "a.mp4", [stored], prepare=lambda s: s.set_display_rotation(90 * turns, mirrored))
    (picture,), shown = Video(video), np.rot90(stored, turns)[:, :: -1 if mirrored else 1, 0] > 128
    patch = picture.patch(Box(picture.centre, picture.width), *shown.shape[::-1])
    assert np.array_equal(np.asarray(picture.colour())[..., 0] > 128, shown) and np.array_equal(patch > 128, shown)


@pytest.mark.parametrize("flags", ["faststart", "frag_keyframe+empty_moov"])
@pytest.mark.parametrize("codec", ["libx264", "libx265", "mpeg4", "mpeg2video"])
def test_trusting_an_index_loses_no_picture_time_or_shape(codec, flags, frames, tmp_path, monkeypatch):
    def prepare(stream):
        stream.container.container_options["movflags"] = flags
        stream.codec_context.sample_aspect_ratio, stream.codec_context.max_b_frames = Fraction(4, 3), 2

    def pictures():
        video = Video(path)
        return [(p.time, p.width, p.frame.to_ndarray().tobytes()) for p in video], video.offset, video.warnings

    path = write_video(tmp_path / "a.mp4", frames[20:40], codec=codec, prepare=prepare)
    assert (b"moof" in path.read_bytes()) == ("frag" in flags)
    # Only the pictures themselves now say that their pixels are wide.
    content = bytearray(path.read_bytes().replace(b"pasp", b"free"))
    struct.pack_into(">I", content, content.index(b"tkhd") + 80, 320 << 16)
    path.write_bytes(content)
    trusting = pictures()
    monkeypatch.setattr("lipread.video.source.opened", lambda path, trust_index: opened(path))
    assert trusting == pictures()
    assert [width for _, width, _ in trusting[0]] == pytest.approx([320 * 4 / 3] * 20)


def test_a_folder_of_frames_is_read_in_number_order(reader, frames, tmp_path):
    for number, pixels in enumerate(frames):
        Image.fromarray(pixels).save(tmp_path / f"frame{number}.JPG", quality=95)
    assert reader.read(tmp_path).text == SENTENCE


def test_video_of_only_a_mouth(frames, tmp_path):
    (track,) = joined(mouth_runs(Video(write_video(tmp_path / "face.mp4", frames)), CropSettings()))
    video = write_video(tmp_path / "mouth.mp4", np.repeat(track.crops[:, 10:54, 13:67, None], 3, axis=3))
    assert lipread.read(video, mouth_only=True, guess=True).text == SENTENCE


def test_a_short_gap_is_bridged_and_a_long_one_is_not(frames, tmp_path):
    def tracks(gap):
        video = write_video(tmp_path / "gap.mp4", [*frames[:30], *[0 * frames[0]] * gap, *frames[30:]])
        return [(run.face, run.start, run.stop) for run in joined(mouth_runs(Video(video), CropSettings()))]

    assert tracks(4) == [(0, 0, len(frames) + 4)]
    assert tracks(40) == [(0, 0, 30), (0, 70, len(frames) + 40)]


def test_crops_stay_steady_while_the_head_moves(frames, tmp_path):
    swaying = [np.roll(frames[0], round(25 * np.sin(n / 8)), axis=1) for n in range(50)]
    (track,) = joined(mouth_runs(Video(write_video(tmp_path / "sway.mp4", swaying)), CropSettings()))
    assert min(np.corrcoef(track.crops[0].ravel(), crop.ravel())[0, 1] for crop in track.crops) > 0.75


def test_a_shaking_camera_barely_shakes_the_crops(frames, tmp_path):
    jolts = np.random.default_rng(0).integers(-1, 2, (30, 2))
    shaken = np.array([np.roll(frames[0], jolt, (0, 1)) for jolt in jolts])
    (track,) = joined(mouth_runs(Video(write_video(tmp_path / "shaken.mp4", shaken)), CropSettings()))
    one_pixel = np.abs(np.diff(track.crops[0].astype(int), axis=0)).mean()
    assert np.abs(np.diff(track.crops.astype(int), axis=0)).mean() < 0.6 * one_pixel


def test_a_face_that_joins_a_still_one_is_seen_from_its_first_frame(frames, tmp_path):
    pictures = [np.hstack([frames[0], frames[0] if number >= 40 else 0 * frames[0]]) for number in range(90)]
    runs = joined(mouth_runs(Video(write_video(tmp_path / "joins.mp4", pictures)), CropSettings()))
    assert sorted((run.face, run.start, run.stop) for run in runs) == [(0, 0, 90), (1, 40, 90)]


def test_a_cut_off_file_is_read_as_far_as_it_goes(reader, frames, tmp_path):
    video = write_video(tmp_path / "cut.mkv", [*frames] * 4)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    transcript = reader.read(video)
    assert transcript.segments[0].text == SENTENCE
    assert "cut off" in transcript.warnings[0]


def test_playlists_reach_no_other_file_or_server(reader, frames, tmp_path):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    write_video(tmp_path / "secret.ts", frames)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.ts"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"
        lists = {
            "a.m3u8": playlist.format(url),
            "b.m3u8": playlist.format("secret.ts"),
            "c.mp4": "ffconcat version 1.0\nfile secret.ts\n",
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
        results = list(reader.read_many([url, *(tmp_path / name for name in lists)]))
        server.shutdown()
    assert all(isinstance(result, lipread.VideoError) for result in results) and not asked


@pytest.mark.parametrize("name", ["huge.jpg", "huge.mkv"])
def test_huge_pictures_are_refused(reader, tmp_path, name):
    Image.new("L", (9000, 5000)).save(tmp_path / "huge.jpg")
    with av.open(tmp_path / "huge.mkv", "w") as container:
        packet = av.Packet((tmp_path / "huge.jpg").read_bytes())
        packet.stream, packet.pts = container.add_stream("mjpeg", 25, width=64, height=64, pix_fmt="yuvj420p"), 0
        container.mux(packet)
    with pytest.raises(lipread.VideoError, match="limit"):
        reader.read(tmp_path / name)


@pytest.mark.parametrize("seed", range(6))
def test_random_damage_gives_a_result_or_our_error(reader, clip, tmp_path, seed, capfd):
    data, random = np.fromfile(clip, np.uint8), np.random.default_rng(seed)
    data[random.integers(len(data), size=30)] = 255
    data.tofile(tmp_path / "bad.mp4")
    (result,) = reader.read_many([tmp_path / "bad.mp4"])
    assert isinstance(result, lipread.Transcript | lipread.VideoError)
    assert capfd.readouterr().err == ""


@needs_data
def test_a_scene_cut_between_two_people_does_not_mix_them(tmp_path):
    shots = [
        [np.asarray(p.colour()) for p in Video(next(SHARED.glob(f"grid/train/{s}/*.mp4")))][:40]
        for s in ("s2", "s3", "s2")
    ]
    runs = joined(mouth_runs(Video(write_video(tmp_path / "cuts.mp4", np.concatenate(shots))), CropSettings()))
    assert [(run.face, run.start, run.stop) for run in runs] == [(0, 0, 40), (1, 40, 80), (0, 80, 120)]


@needs_data
def test_one_person_keeps_their_number_across_cuts(tmp_path):
    clips = sorted(SHARED.glob("grid/test/s1/*.mp4"))[:5]
    video = write_video(tmp_path / "cuts.mp4", [np.asarray(p.colour()) for clip in clips for p in Video(clip)])
    assert {run.face for run in mouth_runs(Video(video), CropSettings())} == {0}


@needs_data
def test_awkward_files_give_sensible_results_quietly(reader, capfd):
    videos = [*SHARED.glob("awkward/*"), *SHARED.glob("grid/train/s1/*.mpg")]
    faceless = {
        v.stem for v, r in zip(videos, reader.read_many(videos), strict=True) if isinstance(r, lipread.LipreadError)
    }
    assert faceless == {"no_face", "no_duration_dark", "mouth_only_sgwb6a"}
    assert capfd.readouterr().err == ""


def test_a_head_whose_hair_stands_out_is_still_followed(frames, tmp_path):
    backdrop = np.full_like(frames[0], 255)
    backdrop[:, 60:110] = backdrop[:, 210:260] = backdrop[:70] = 0
    pictures = np.repeat(backdrop[None], 50, axis=0)
    for number, picture in enumerate(pictures):
        picture[70:260, 110:210] = np.roll(frames[0], round(9 * np.sin(number / 4)), axis=1)[70:260, 110:210] // 2 + 60
    (track,) = joined(mouth_runs(Video(write_video(tmp_path / "hair.mp4", pictures)), CropSettings()))
    mouths = track.crops[:, 16:48, 20:60].reshape(len(pictures), -1)
    assert np.corrcoef(mouths)[0].min() > 0.75


def test_sixteen_bit_grey_frames(reader, frames, tmp_path):
    for number, pixels in enumerate(frames):
        Image.fromarray(np.asarray(Image.fromarray(pixels).convert("L"), np.uint16) * 257).save(
            tmp_path / f"{number}.png"
        )
    assert reader.read(tmp_path).text == SENTENCE


def test_pictures_that_are_stored_from_the_bottom_up(reader, frames, tmp_path):
    def finely(stream):
        stream.codec_context.bit_rate = 4_000_000

    video = write_video(tmp_path / "v.avi", frames, codec="amv", pixel_format="yuvj420p", prepare=finely)
    assert next(iter(Video(video))).frame.planes[0].line_size < 0
    assert reader.read(video).text == SENTENCE


def test_a_ninth_face_is_reported(reader, frames, tmp_path):
    crowd = np.tile(frames[0][40:280, 40:280], (3, 3, 1))
    assert "more than 8 faces" in reader.read(write_video(tmp_path / "crowd.mp4", [crowd] * 5)).warnings[0]


def test_cover_art_is_not_video(reader, frames, tmp_path):
    with av.open(tmp_path / "song.flac", "w") as container:
        sound = container.add_stream("flac", 16_000, layout="mono")
        cover = container.add_stream("png", width=320, height=320, pix_fmt="rgb24")
        cover.disposition = av.stream.Disposition.attached_pic
        container.mux([*cover.encode(av.VideoFrame.from_ndarray(frames[0], format="rgb24")), *cover.encode()])
        block = av.AudioFrame.from_ndarray(np.zeros((1, 16_000), np.int16), "s16", "mono")
        block.sample_rate = 16_000
        container.mux([*sound.encode(block), *sound.encode()])
    with pytest.raises(lipread.VideoError, match="no video track"):
        reader.read(tmp_path / "song.flac")


def test_an_unreadable_subfolder_fails_alone(reader, clip, tmp_path, monkeypatch):
    def listing(folder, real=Path.iterdir):
        if folder.name == "a":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    (tmp_path / "a").mkdir()
    shutil.copy(clip, tmp_path)
    monkeypatch.setattr(Path, "iterdir", listing)
    refused, transcript = reader.read_many(find_videos(tmp_path))
    assert "a: permission denied" in str(refused) and transcript.text == SENTENCE
