"""The caption editor, in Chromium."""

import io
import re
import shutil
from pathlib import Path

import av
import numpy as np
import pysubs2
import pytest
from PIL import Image
from playwright.sync_api import expect
from support import NARROW, OTHER_SENTENCE, SENTENCE, run
from synthetic import talking, write_video

DROP = """([kinds]) => {
  const files = kinds.map((name) => new File(["x"], name));
  const items = kinds.map((name) => ({webkitGetAsEntry: () => ({isDirectory: name === "folder"})}));
  dispatchEvent(Object.assign(new Event("drop"), {dataTransfer: {files, items, types: ["Files"]}}));
}"""


@pytest.fixture
def page(open_page, frames):
    opened = open_page(view="read", frames=frames[:1])
    expect(opened.locator("#file")).to_be_visible()
    return opened


def read(page, video):
    page.locator("#file").set_input_files(video)
    expect(page.locator("#read-status")).to_contain_text(re.compile(f"{Path(video).name}: (read|no speech)"))


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name, exact=True).click()
    return Path(download.value.path())


def word(page, text):
    return page.locator("#timeline").get_by_role("button", name=text, exact=True)


def test_upload_seek_and_download(page, clip):
    read(page, clip)
    word(page, "seven").click()
    assert 1.3 < page.evaluate("player.currentTime") < 1.8
    for name, content in (("Subtitles (SRT)", SENTENCE.encode()), ("Voiced video", b"mp4a")):
        assert content in downloaded(page, name).read_bytes()


def test_corrections_by_keyboard_survive_a_reload_and_reach_the_downloads(page, clip):
    read(page, clip)
    word(page, "o").click()
    assert 1.0 < page.evaluate("player.currentTime") < 1.7
    expect(page.locator("#player-caption")).to_have_text(SENTENCE)
    expect(page.locator("#phonemes")).to_contain_text("Sounds seen:")
    for part in ("#player", "#timeline", "#word"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.keyboard.type("<b>Zoë\n")
    for key in ("ArrowRight", "Control+Enter", "Shift+ArrowRight", "ArrowRight", "Delete", "Control+z"):
        page.keyboard.press(key)
    page.get_by_label("Name of face 0").fill("Ann")
    page.get_by_label("Name of face 0").press("Enter")
    texts = ["place green with <b>Zoë", "seven please"]
    cues = pysubs2.SSAFile.from_string(downloaded(page, "Subtitles (SRT)").read_text(encoding="utf-8"))
    assert [cue.text.replace("\u2060", "") for cue in cues] == [f"[Ann] {text}" for text in texts]
    assert cues[1].start - cues[0].start > 700
    page.reload()
    expect(page.locator("#timeline p")).to_have_text(texts)
    expect(page.get_by_label("Name of face 0")).to_have_value("Ann")
    page.wait_for_function("() => document.querySelector('.speaker img').naturalWidth === 96")
    word(page, "seven").click()
    page.keyboard.press("Control+Backspace")
    expect(page.locator("#timeline p")).to_have_text([" ".join(texts)])
    assert all("Zoë" in downloaded(page, name).read_text(encoding="utf-8") for name in ("Text", "TextGrid"))
    for name, tracks in (("Captioned video", 1), ("Voiced video", 2)):
        with av.open(downloaded(page, name)) as container:
            assert len(container.streams) == tracks


def test_a_gap_stands_out_and_is_filled_with_one_click_on_an_alternative(page, frames, tmp_path):
    hidden = frames.copy()
    hidden[41:46] = 0
    read(page, write_video(tmp_path / "hidden.mp4", hidden))
    page.locator("#timeline .gap").click()
    expect(page.locator("#advice")).to_contain_text("covered")
    page.locator("#alternatives button").first.click()
    expect(page.locator("#timeline .gap")).to_have_count(0)


def test_the_transcript_follows_the_player(page, frames, tmp_path):
    read(page, write_video(tmp_path / "long.mp4", [*frames] * 11 + [*talking(OTHER_SENTENCE)[0]]))
    page.evaluate("(time) => { player.currentTime = time; }", 11 * len(frames) / 25 + 0.8)
    expect(page.locator("#timeline .now")).to_have_text("bin")
    expect(page.locator("#timeline .now")).to_be_in_viewport()


def test_no_caption_stays_over_the_next_video_and_a_declined_one_offers_nothing(page, clip, frames, server, tmp_path):
    read(page, clip)
    word(page, "green").click()
    read(page, write_video(tmp_path / "dark.mp4", frames[:1].repeat(60, 0) // 3))
    page.wait_for_function("() => player.readyState > 1")
    page.evaluate("player.controls = false; player.currentTime = 1")
    assert np.asarray(Image.open(io.BytesIO(page.locator("#screen").screenshot())))[20:-20, 20:-20, :3].max() < 120
    expect(page.get_by_role("button", name="Subtitles (SRT)")).to_be_disabled()
    assert len(list(server.home.rglob("video"))) == 1
    page.get_by_role("button", name="Remove dark.mp4").click()
    expect(page.locator("#videos li")).to_have_count(0)
    assert not list(server.home.rglob("video"))


def test_a_video_that_the_browser_cannot_play_is_converted(page, frames, tmp_path):
    read(page, write_video(tmp_path / "old.avi", frames, codec="mpeg4"))
    expect(page.locator("#read-status")).to_contain_text("converted")
    assert page.evaluate("player.videoWidth") == 320


def test_a_reading_can_be_cancelled(page, frames, server, tmp_path):
    page.route("**/jobs/reading*", lambda route: route.fulfill(json={"done": 0.5, "finished": False}))
    page.locator("#file").set_input_files(write_video(tmp_path / "long.mp4", frames))
    expect(page.locator("#read-progress")).to_have_js_property("value", 0.5)
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#videos li")).to_have_count(0)
    assert not list(server.home.rglob("video"))


def test_what_is_not_one_video_is_named(page, frames, tmp_path):
    for kinds, message in ((["folder"], "That is a folder"), (["a.mp4", "b.mp4"], "That is 2 files")):
        page.evaluate(DROP, [kinds])
        expect(page.locator("#read-status")).to_contain_text(message)
    Image.fromarray(frames[0]).save(tmp_path / "face.jpg")
    page.locator("#file").set_input_files(tmp_path / "face.jpg")
    expect(page.locator("#read-status")).to_have_text("face.jpg: a still picture, not a video")
    page.locator("#file").set_input_files({"name": "<b>.mp4", "mimeType": "video/mp4", "buffer": b"junk"})
    expect(page.locator("#read-status")).to_contain_text("<b>.mp4: not a video")


def test_the_demo_a_named_model_a_natural_voice_and_training_on_the_captions(page, server, voice):
    run("models", "import", NARROW, "--name", "narrow", env=server.environment)
    shutil.copytree(voice, server.home / "voices/natural")
    page.reload()
    expect(page.locator("#model-note")).to_contain_text("knows only sentences like")
    expect(page.get_by_role("button", name="Get auto-avsr")).to_be_visible()
    page.get_by_role("button", name="Try the demo clip").click()
    expect(page.locator("#timeline p")).to_have_text(SENTENCE)
    page.locator("#read-mode").select_option(label="anything, with narrow")
    expect(page.locator("#timeline p")).to_contain_text("Place")
    page.get_by_label("Voice of face 0").select_option("natural")
    with av.open(downloaded(page, "Voiced video")) as container:
        assert container.streams.audio[0].codec_context.rate == 22_050
    page.get_by_role("button", name="Train on these captions").click()
    expect(page.locator("#training-status")).to_have_text(re.compile("Starting|Preparing|Training"))
    assert len(list(server.home.glob("profiles/*/captioned-*"))) == 2
