"""The talking aid, in Chromium."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from support import NARROW, SENTENCE, run
from synthetic import talking

import lipread
from lipread.language.prompts import prompts

PHRASE = "<img src=x> ../water"
HIDDEN = """
Object.defineProperty(document, "hidden", {value: true});
HTMLVideoElement.prototype.requestVideoFrameCallback = () => {};
"""
SLOW_CAMERA = """
const devices = navigator.mediaDevices ?? {}, {getUserMedia} = devices;
const allowed = new Promise((allow) => { window.allow = allow; });
devices.getUserMedia = (wanted) => allowed.then(() => getUserMedia.call(devices, wanted));
"""
FREEZE = "() => { const until = performance.now() + 900; while (performance.now() < until); }"
UNPLUG = "document.getElementById('camera-video').srcObject.getTracks()[0].dispatchEvent(new Event('ended'))"


def takes_of(file):
    return [take.name for take in lipread.Model.load(file).takes]


def focused(page):
    return page.evaluate("document.activeElement.id")


def test_from_the_first_screen_to_a_spoken_phrase_by_keyboard_and_through_a_kill(open_page, server):
    page = open_page()
    page.get_by_role("link", name="Teach my first phrase").press("Enter")
    expect(page.get_by_role("heading", name="Teach your phrases")).to_be_visible()
    expect(page.locator("#hint")).to_have_text("Your lips are in view.")
    page.get_by_role("textbox", name="Phrase", exact=True).focus()
    page.keyboard.type(f"{PHRASE}\n")
    expect(page.locator(".take")).to_have_count(3)
    expect(page.locator("#teach-status")).to_have_text(f"I read: “{PHRASE}”")

    page.get_by_role("button", name="Add a take").press("Enter")
    server.process.kill()
    expect(page.get_by_role("alert")).to_contain_text("connection to lipread is lost")
    server.start()
    expect(page.get_by_role("alert")).to_be_hidden()

    page.get_by_role("link", name="Start talking").press("Enter")
    expect(page.locator("#caption")).to_have_text(PHRASE)
    assert page.evaluate("spoken[0]") == [PHRASE, "local"]
    page.get_by_label("Confirm before speaking").check()
    page.get_by_role("button", name="Undo").click()
    said = page.evaluate("spoken.length")
    settled(page)
    page.get_by_role("button", name="Say it").press("Enter")
    assert page.evaluate("spoken.length") == said + 1 and focused(page) == "stage"
    page.reload()
    expect(page.locator("#history li").first).to_have_text(PHRASE)
    page.goto(server.url)
    expect(page.locator("#caption")).to_have_text(PHRASE)

    page.get_by_role("link", name="Teach", exact=True).click()
    page.get_by_role("button", name="Delete take 1").click()
    expect(page.locator(".take")).to_have_count(2)
    expect(page.locator("#undo-teaching")).to_be_focused()
    page.get_by_role("button", name="Manage").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert lipread.Model.load(download.value.path()).phrases == [PHRASE]


def test_live_captions_of_sentences(open_page):
    expect(open_page(SENTENCE, "talk").locator("#caption")).to_have_text(SENTENCE)


def settled(page):
    """Waits until some choices have only just come, and may be picked."""
    page.evaluate("new Promise((done) => new MutationObserver(done).observe(choices, {childList: true}))")
    page.wait_for_timeout(400)


def test_a_pick_is_learned_and_undo_forgets_it(open_page, server, taught):
    file = server.add(taught)
    page = open_page("zero q two", "talk", size=(390, 720))
    expect(page.locator("#copy")).to_be_disabled()
    page.locator("#choices button").first.hover()
    settled(page)
    expect(page.locator("#choices button").last).to_be_in_viewport(ratio=1)
    page.keyboard.press("2")
    expect(page.locator("#talk-note")).to_contain_text("Kept as a new example")
    assert len(takes_of(file)) == 7 and page.evaluate("spoken.length") == 1
    page.get_by_label("Confirm before speaking").check()
    expect(page.locator("#undo")).to_be_in_viewport(ratio=1)
    while page.locator("#undo").is_enabled():
        page.locator("#undo").click()
    expect(page.locator("#talk-note")).to_contain_text("forgotten")
    assert len(takes_of(file)) == 6


def test_the_last_phrase_goes_when_the_next_is_unsure(open_page, server, taught):
    server.add(taught)
    page = open_page(view="talk", frames=[*talking("bin blue please", 0.9)[0], *talking("zero q two")[0]])
    expect(page.locator("#caption")).to_have_text("Water, please")
    expect(page.locator("#choices")).to_contain_text("Not sure")
    expect(page.locator("#caption")).to_be_empty(timeout=100)


@pytest.mark.parametrize(
    "script", [HIDDEN, f"{HIDDEN}delete window.MediaStreamTrackProcessor;"], ids=["track", "worker"]
)
def test_a_hidden_tab_keeps_reading(open_page, script):
    expect(open_page(SENTENCE, "talk", script=script).locator("#caption")).to_have_text(SENTENCE)


def test_a_key_marks_the_utterance_held_or_tapped(open_page, server, taught):
    server.add(taught)
    page = open_page("lay green four now", "talk")
    page.get_by_label("Use a key or button").check()
    page.evaluate("spoken.length = 0")
    page.wait_for_timeout(3300)
    assert page.evaluate("spoken") == []
    for press, lift in ((page.keyboard.down, page.keyboard.up), (page.keyboard.press, page.keyboard.press)):
        press("Space")
        expect(page.locator("#hold")).to_have_attribute("aria-pressed", "true")
        page.wait_for_timeout(3000)
        page.evaluate("caption.textContent = choices.textContent = ''")
        lift("Space")
        expect(page.locator("#hold")).to_have_attribute("aria-pressed", "false")
        expect(page.locator("#stage")).to_contain_text("ありがとう")


def test_each_phrase_gets_a_local_voice_of_its_language(open_page):
    page = open_page(view="welcome")
    speak = "async ([text, chosen]) => new (await import('./voices.js')).Speaker().speak(text, chosen)"
    for text, chosen in (("Hello", ""), ("ありがとう", "local"), ("¿Qué tal?", ""), ("Agua", "Inés"), ("Hi", "日本")):
        page.evaluate(speak, [text, chosen])
    assert [voice for _, voice in page.evaluate("spoken")] == ["local", "日本", "Inés", "Inés", "local"]


def test_with_no_local_voice_our_own_speaks(open_page, server, voice):
    shutil.copytree(voice, server.home / "voices/natural")
    page = open_page(SENTENCE, "talk", script="voices.length = 1;")
    assert page.wait_for_event("response", lambda response: "/speech" in response.url, timeout=60_000).ok


def test_deleting_is_single_asked_about_and_undoable(open_page, server, taught, frames):
    file, page = server.add(taught), open_page(view="teach", frames=frames[:1])
    page.get_by_role("button", name="Delete take 1 of Water").dblclick(delay=150)
    expect(page.locator("#teach-status")).to_contain_text("Deleted a take")
    assert len(takes_of(file)) == 5
    page.get_by_role("button", name="Delete take 1 of Water").click()
    assert len(takes_of(file)) == 5
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".take")).to_have_count(6)
    expect(page.locator(".report").first).to_contain_text("2 read, 0 declined")

    page.on("dialog", lambda dialog: dialog.accept("WATER, please"))
    page.get_by_role("button", name="Rename ありがとう").click()
    expect(page.locator("#phrases h3")).to_have_text(["Water, please", "<b>¿Qué tal?"])
    page.get_by_role("button", name="Add a take").first.click()
    page.get_by_role("button", name="Forget").first.click()
    expect(page.locator("#stop-teaching")).to_be_hidden()
    expect(page.locator("#undo-teaching")).to_be_focused()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".take")).to_have_count(6)


def test_a_lesson_stops_with_escape_or_the_camera_and_keeps_what_was_typed(open_page, frames):
    page = open_page(view="teach", frames=frames[:1], size=(390, 720))
    expect(page.locator("#hint")).to_have_text("Your lips are in view.")
    page.get_by_role("textbox", name="Phrase", exact=True).fill("Tea")
    for stop in (
        lambda: page.keyboard.press("Escape"),
        page.locator("#stop-teaching").click,
        lambda: page.evaluate(UNPLUG),
    ):
        page.get_by_role("button", name="Record").click()
        expect(page.locator("#teach-status")).to_contain_text("Mouth “Tea” now")
        expect(page.locator("#stop-teaching")).to_be_in_viewport(ratio=1)
        stop()
        expect(page.locator("#stop-teaching")).to_be_hidden()
        assert page.evaluate("document.activeElement !== document.body")
    page.get_by_role("button", name="Record").click()
    expect(page.locator("#teach-status")).to_contain_text("The camera is not running")
    expect(page.locator("#phrase")).to_have_value("Tea")


def test_a_lesson_waits_for_a_camera_that_is_opening(open_page, server, taught):
    server.add(taught)
    page = open_page(view="teach", script=SLOW_CAMERA)
    page.get_by_role("button", name="Add a take of Water").click()
    page.wait_for_timeout(1000)
    expect(page.locator("#teach-status")).to_have_text("Get ready…", timeout=1000)
    page.evaluate("allow()")
    expect(page.locator(".take")).to_have_count(7)


def test_a_prompt_waits_for_a_camera_that_is_opening(open_page):
    page = open_page(view="train", script=SLOW_CAMERA)
    page.get_by_role("button", name="Start recording").click()
    page.evaluate("allow()")
    expect(page.get_by_role("button", name="Stop and save")).to_be_visible()


def test_a_take_that_the_machine_froze_in_is_asked_for_again(open_page, frames):
    page = open_page(view="teach", frames=frames[:1])
    expect(page.locator("#hint")).to_have_text("Your lips are in view.")
    page.get_by_role("button", name="Yes please").click()
    expect(page.locator("#teach-status")).to_have_text("Mouth “Yes please” now (1 of 3)")
    page.wait_for_timeout(1000)
    page.evaluate(FREEZE)
    expect(page.locator("#teach-status")).to_contain_text("The picture froze")
    expect(page.locator("#teach-status")).to_have_text("Mouth “Yes please” now (1 of 3)")


def test_people_are_kept_apart(open_page, server, taught):
    server.add(taught)
    server.add(replace(lipread.Model.load(), name="Bob"), 1)
    page = open_page(view="talk")
    expect(page.locator("#caption")).to_have_text("Water, please")
    other = page.context.new_page()
    other.goto(f"{server.url}/#read")
    other.get_by_label("Person", exact=True).select_option(label="Bob")
    expect(other.locator("#read-mode option")).to_have_count(1)
    page.reload()
    expect(page.locator("#profile option:checked")).to_have_text("Ann")
    server.process.kill()
    page.get_by_label("Person", exact=True).select_option(label="Bob")
    expect(page.locator("#profile option:checked")).to_have_text("Ann")
    server.start()
    page.get_by_label("Person", exact=True).select_option(label="Bob")
    expect(page.locator("#talk-mode")).to_have_value("sentences")
    expect(page.locator("#stage, #history")).not_to_contain_text(["Water, please"] * 2)


def test_rename_export_and_import_a_person(open_page, server, taught):
    server.add(taught)
    page = open_page(view="welcome")
    page.get_by_role("button", name="Manage").click()
    page.get_by_label("This person’s name").fill("Anne")
    page.get_by_role("button", name="Rename").click()
    expect(page.locator("#profile option")).to_have_text(["Anne"])
    page.get_by_role("button", name="Manage").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert lipread.Model.load(download.value.path()).phrases == taught.phrases
    page.get_by_label("Import a profile").set_input_files(download.value.path())
    expect(page.locator("#profile option")).to_have_text(["Anne", "Anne"])


def test_record_prompts_cancel_and_train(open_page):
    page = open_page(f"{SENTENCE} " * 3, "train")
    expect(page.locator("#hint")).to_have_text("Your lips are in view.")
    for number in range(1, 7):
        page.get_by_role("button", name="Start recording").click()
        page.wait_for_timeout(2000)
        page.get_by_role("button", name="Stop and save").click()
        expect(page.locator("#prompt-number")).to_contain_text(f"{number} recorded")
    page.get_by_label("Train for").fill("0.05")
    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#training-status")).to_contain_text("Cancelled")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#training-status")).to_contain_text("% (before training", timeout=180_000)


def test_teach_then_train_then_talk_with_no_reload(open_page, server, taught, corpus):
    file = server.add(taught)
    file.with_suffix("").mkdir()
    for number, clip in enumerate(sorted(corpus.glob("*/*.mp4")), 20):
        shutil.copy(clip, file.with_suffix("") / f"{number}.webm")
        shutil.copy(clip.with_suffix(".align"), file.with_suffix("") / f"{number}.align")
    page = open_page(view="teach")
    page.get_by_role("button", name="Add a take of Water").click()
    expect(page.locator(".take")).to_have_count(7)
    page.get_by_role("link", name="Train").click()
    page.get_by_role("button", name="Start recording").dblclick()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Start recording").click()
    page.wait_for_timeout(3000)
    page.get_by_role("button", name="Stop and save").click()
    expect(page.locator("#prompt-number")).to_contain_text("Prompt 2 of 60 · 13 recorded")
    page.get_by_text("All prompts").click()
    page.get_by_role("button", name=f"✓ {prompts()[0]}").click()
    page.get_by_role("button", name="Replay").click()
    page.wait_for_function("() => document.getElementById('replay').currentTime > 0")
    page.get_by_label("Train for").fill("0.05")
    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#training-status")).to_contain_text("Cancelled")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("#training-status")).to_contain_text("Choose “sentences” in Talk", timeout=180_000)
    page.get_by_role("link", name="Talk", exact=True).click()
    expect(page.locator("#caption")).to_have_text("Water, please")
    assert lipread.Model.load(file).network.identity != taught.network.identity


def test_a_large_model_reads_typed_phrases_and_dictation_waits_to_be_confirmed(open_page, server):
    run("models", "import", NARROW, "--name", "narrow", env=server.environment)
    page = open_page("bin blue by f two again", "teach")
    page.get_by_label("Typed phrases").fill("Bin blue, by F2, again!\nSet red soon")
    page.get_by_role("button", name="Save typed phrases").click()
    expect(page.locator("#teach-status")).to_contain_text("Saved")
    page.get_by_role("link", name="Talk", exact=True).click()
    page.locator("#talk-mode").select_option(label="my typed phrases, with narrow")
    expect(page.locator("#caption")).to_have_text("Bin blue, by F2, again!")
    page.locator("#talk-mode").select_option(label="anything, with narrow")
    said = page.evaluate("spoken.length")
    expect(page.get_by_role("button", name="Say it")).to_be_visible()
    assert page.evaluate("spoken.length") == said


def test_a_denied_camera_is_explained(open_page):
    expect(open_page(view="talk", allowed=False).locator("#hint")).to_contain_text("The camera is blocked")


def test_no_face_and_a_second_face_are_explained(open_page, frames):
    page = open_page(view="talk", frames=[*np.full((40, 320, 640, 3), 99, np.uint8), *[np.hstack(frames[:2])] * 60])
    expect(page.locator("#hint")).to_contain_text("No face")
    expect(page.locator("#hint")).to_contain_text("More than one face")
    expect(page.get_by_role("button", name="Read the other face")).to_be_visible()
