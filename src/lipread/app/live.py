"""One page's camera: frames in; hints, captions and new takes out.

A session is one person's. Each utterance and each lesson has an id, which every message about it carries.
"""

import struct
import uuid
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lipread.app.profiles import PHRASES, TYPED, Profiles
from lipread.decoding.movement import moving
from lipread.decoding.stating import MIN_SPEECH_FRAMES, Result
from lipread.errors import LipreadError
from lipread.language.words import spoken_words
from lipread.live import LiveReading
from lipread.teaching import make_take, tidy_phrase
from lipread.video.crops import STEADY, TAKE_CROPS, Views
from lipread.video.mouths import CropSettings
from lipread.video.picture import Picture
from lipread.video.source import FPS
from lipread.writers.text import segment_fields

Message = dict[str, Any]
FRAME_HEADER = struct.Struct("<dHH")
"""The time in seconds, the width and the height, before the grey pixels."""
TAKE_PAUSE_FRAMES, MAX_TAKE_FRAMES = 16, 12 * FPS
MAX_FRAME_GAP_S = 0.5
PICKABLE = 8
MIN_MOUTH_PIXELS, DARK_BELOW, BRIGHT_ABOVE = 45, 45, 225


@dataclass
class _Recording:
    lesson: str
    phrase: str
    replacing: str | None
    parts: list[Views] = field(default_factory=list)


class LiveSession:
    def __init__(self, profiles: Profiles, profile: str, mode: str, marked: bool) -> None:
        self._profiles, self._profile, self._mode = profiles, profile, mode
        self._reader = profiles.reader(profile, mode)
        crops = TAKE_CROPS if mode == PHRASES else self._reader.crop_settings.crops
        self._reading = LiveReading(self._reader.method, CropSettings(crops=crops), one_face=True, marked=marked)
        self._recording: _Recording | None = None
        self._recent: deque[tuple[str, Views]] = deque(maxlen=PICKABLE)
        self._brightness, self._time = 128.0, 0.0

    def command(self, message: Message) -> list[Message]:
        match message["type"]:
            case "record":
                self._recording = _Recording(
                    str(message["lesson"]), tidy_phrase(message["phrase"]), message.get("replacing")
                )
            case "cancel":
                self._recording = None
            case "follow":
                self._reading.follow_next_face()
            case "hold":
                self._reading.hold()
            case "release":
                return list(map(self._heard, self._reading.release()))
            case "pick":
                if (views := dict(self._recent).get(message["id"])) is None:
                    raise LipreadError("that was too long ago to learn from")
                take, _ = self._profiles.add_take(self._profile, make_take(message["phrase"], views))
                return [{"type": "learned", "id": message["id"], "phrase": take.phrase, "take": take.name}]
        return []

    def frame(self, data: bytes) -> list[Message]:
        time, width, height = FRAME_HEADER.unpack_from(data)
        picture = Picture.of(np.frombuffer(data, np.uint8, offset=FRAME_HEADER.size).reshape(height, width), time)
        if (reader := self._profiles.reader(self._profile, self._mode)) is not self._reader:
            self._reader = reader
            self._reading.use(reader.method)
        results, stalled, self._time = self._reading.push(picture), time - self._time > MAX_FRAME_GAP_S, time
        messages = self._record(self._recording, stalled) if self._recording else list(map(self._heard, results))
        return [*messages, self._status(picture)]

    def _heard(self, result: Result) -> Message:
        self._recent.append((uuid.uuid4().hex, result.frames.views))
        fields = segment_fields(result.segment)
        if self._mode.startswith(TYPED):
            language = self._reader.model.network.language
            typed = {tuple(spoken_words(p, language)): p for p in self._profiles.model(self._profile).typed_phrases}
            for reading in (fields, *fields["candidates"]):
                reading["text"] = typed.get(tuple(spoken_words(reading["text"], language)), reading["text"])
        return {"type": "heard", "id": self._recent[-1][0]} | fields

    def _record(self, recording: _Recording, stalled: bool) -> list[Message]:
        if recording.parts and stalled:
            return self._missed(recording, "The picture froze, so that take was not kept.", again=True)
        if recording.parts and any(run.ended for run in self._reading.latest):
            return self._missed(recording, "Your face went out of view, so that take was not kept.")
        if not self._reading.latest:
            return []
        recording.parts += [run.views for run in self._reading.latest]
        views = Views.join(recording.parts)
        movement = moving(views)
        if movement.sum() >= MIN_SPEECH_FRAMES and not movement[-TAKE_PAUSE_FRAMES:].any():
            self._recording = None
            take, undo = self._profiles.add_take(self._profile, make_take(recording.phrase, views), recording.replacing)
            return [{"type": "take", "lesson": recording.lesson, "take": take.name, "undo": undo}]
        if len(views) > MAX_TAKE_FRAMES:
            return self._missed(recording, "No phrase seen. Mouth it clearly, then keep your lips still.")
        return []

    def _missed(self, recording: _Recording, message: str, again: bool = False) -> list[Message]:
        """`again` if the person has nothing to put right."""
        self._recording = None
        return [{"type": "missed", "lesson": recording.lesson, "message": message, "again": again}]

    def _status(self, picture: Picture) -> Message:
        for run in self._reading.latest:
            self._brightness = float(run.views.view(STEADY)[-1].mean()) if len(run.views) else self._brightness
        mouths, follower = self._reading.cutter.mouths, self._reading.follower
        mouth = mouths.get(follower.face) if follower and follower.face is not None else None
        others = len(mouths) - (mouth is not None)
        if mouth is None:
            hint = (
                "The face that was being read is out of view."
                if others
                else "No face in view. Look at the camera, in good light."
            )
            return {"type": "status", "hint": hint, "others": others}
        x, y, half = mouth.centre.real, mouth.centre.imag, abs(mouth.across) / 2
        hints = {
            "Move closer to the camera.": 2 * half < MIN_MOUTH_PIXELS,
            "Move towards the middle of the picture.": min(x, y, picture.width - x, picture.height - y) < 0.6 * half,
            "It is too dark. Face a lamp or a window.": self._brightness < DARK_BELOW,
            "It is too bright. Turn away from the light a little.": self._brightness > BRIGHT_ABOVE,
            "More than one face is in view. Only the marked one is read.": others > 0,
        }
        return {
            "type": "status",
            "hint": next((hint for hint, applies in hints.items() if applies), ""),
            "mouth": [x / picture.width, y / picture.height, 2 * half / picture.width],
            "others": others,
            "speaking": self._reading.speaking,
        }
