"""Videos dropped on the page: kept in a scratch folder, read in the background, corrected, and copied."""

import io
import json
import shutil
import uuid
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from starlette.exceptions import HTTPException

from lipread.app.jobs import Job
from lipread.errors import LipreadError, VideoError
from lipread.files import replacing
from lipread.parallel import Progress, cores
from lipread.reader import Reader
from lipread.scratch import scratch_folder
from lipread.transcript import Gap, Segment, Transcript, Word
from lipread.video.picture import Box, Picture
from lipread.video.source import Video
from lipread.voice import write_voice
from lipread.writers.cues import cue_segments, cues
from lipread.writers.video import write_copy

MAX_UPLOADS = 20
THUMBNAIL_SIDE = 96
MAX_NAME_CHARACTERS = 40


class Upload:
    def __init__(self, profile: str, name: str, folder: Path, executor: Executor) -> None:
        self.profile, self.name, self.video, self._executor = profile, name, folder / "video", executor
        self.jobs: dict[str, Job[Any]] = {}
        self._started: list[Job[Any]] = []
        self.thumbnails: dict[int, bytes] = {}
        self.edited: Transcript | None = None

    @property
    def transcript(self) -> Transcript:
        """With the user's edits. Each segment is one cue."""
        if error := self.jobs["reading"].future.exception():
            raise LipreadError(self.explained(str(error)))
        read: Transcript = self.jobs["reading"].future.result()
        return self.edited or read

    def explained(self, message: str) -> str:
        """Without our own path, or options that only the command has."""
        return message.removeprefix(f"{self.video}: ").replace(str(self.video), self.name).partition(" (if")[0]

    def read(self, reader: Reader) -> None:
        def work(progress: Progress) -> Transcript:
            if len(list(islice(Video(self.video), 2))) < 2:
                raise VideoError("a still picture, not a video")
            transcript = reader.transcript(Video(self.video, cores(), progress), on_sight=self._keep_thumbnail)
            return replace(transcript, file="video", segments=tuple(cue_segments(transcript)))

        self._reader, self.edited = reader, None
        self._start("reading", work)

    def edit(self, body: bytes) -> None:
        try:
            saved = json.loads(body)
            segments = tuple(sorted(map(_segment, saved["segments"]), key=lambda segment: segment.start))
            names = tuple(" ".join(str(name).split())[:MAX_NAME_CHARACTERS] for name in saved["names"])
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise HTTPException(400, "those captions cannot be used; reload the page") from error
        # The page does not send back what it cannot change.
        read: Transcript = self.jobs["reading"].future.result()
        phonemes = [phoneme for segment in read.segments for phoneme in segment.phonemes]
        starts = np.array([phoneme.start for phoneme in phonemes])
        order = np.argsort(starts, kind="stable")
        spans = np.searchsorted(starts[order], [(s.start - 1e-3, s.end - 1e-3) for s in segments]).reshape(-1, 2)
        own = (tuple(phonemes[n] for n in order[first:last]) for first, last in spans)
        self.edited = replace(read, names=names, segments=tuple(replace(s, phonemes=next(own)) for s in segments))

    def copy(self, kind: str, voices: list[str]) -> None:
        """Start making a playable, captioned or voiced copy."""
        transcript = None if kind == "playable" else self.transcript

        def work(progress: Progress) -> list[tuple[float, float]]:
            if transcript and kind == "voiced":
                captions = transcript.segments
                return write_voice(
                    self._reader, self.video, self.copy_of(kind), progress, voice=voices, captions=captions
                )
            with replacing(self.copy_of(kind)) as scratch:
                if transcript:
                    write_copy(self.video, scratch, cues(transcript), progress)
                else:
                    write_copy(self.video, scratch, (), progress, quick=True)
            return []

        self._start(kind, work)

    def copy_of(self, kind: str) -> Path:
        return self.video.with_name(f"{kind}.mp4")

    def remove(self) -> None:
        """Only once nothing has it open, which Windows insists on."""
        for job in self._started:
            job.stop()
        wait([job.future for job in self._started if not job.future.cancelled()])
        shutil.rmtree(self.video.parent, ignore_errors=True)

    def _start(self, kind: str, work: Callable[[Progress], Any]) -> None:
        if kind in self.jobs:
            self.jobs[kind].stop()
        self.jobs[kind] = Job(self._executor, work)
        self._started = [job for job in (*self._started, self.jobs[kind]) if not job.future.done()]

    def _keep_thumbnail(self, face: int, picture: Picture, mouth: Box) -> None:
        if face not in self.thumbnails:
            head = picture.colour_patch(
                Box(mouth.centre - 0.45j * mouth.across, 2.2 * mouth.across), 2 * THUMBNAIL_SIDE
            )
            Image.fromarray(head).reduce(2).save(saved := io.BytesIO(), "png")
            self.thumbnails[face] = saved.getvalue()


def _segment(saved: Any) -> Segment:
    def span(item: Any) -> tuple[float, float]:
        start, end = float(item["start"]), float(item["end"])
        if not 0 <= start <= end < 1e7:
            raise ValueError
        return start, end

    def alternatives(item: Any) -> tuple[str, ...]:
        return tuple(map(str, item["alternatives"]))

    if not 0 <= int(saved["face"]) < 10_000:
        raise ValueError
    words = (
        Word(" ".join(w["word"].split()), *span(w), float(w["confidence"]), alternatives(w)) for w in saved["words"]
    )
    gaps = tuple(Gap(*span(gap), alternatives(gap)) for gap in saved["gaps"])
    return Segment(
        *span(saved),
        int(saved["face"]),
        float(saved["confidence"]),
        tuple(words),
        advice=str(saved["advice"]),
        gaps=gaps,
    )


class Uploads:
    def __init__(self) -> None:
        self._cleanup = ExitStack()
        self._folder = self._cleanup.enter_context(scratch_folder())
        self._uploads: dict[str, Upload] = {}
        self.executor = ThreadPoolExecutor(2)

    def add(self, profile: str, name: str) -> str:
        """The new upload's video has yet to be written."""
        if len(self._uploads) >= MAX_UPLOADS:
            raise LipreadError(f"the page keeps at most {MAX_UPLOADS} videos; remove one first")
        key = uuid.uuid4().hex
        (self._folder / key).mkdir()
        self._uploads[key] = Upload(profile, name, self._folder / key, self.executor)
        return key

    def __getitem__(self, key: str) -> Upload:
        if key not in self._uploads:
            raise HTTPException(404, "that video is no longer here; choose it again")
        return self._uploads[key]

    def of(self, profile: str) -> dict[str, Upload]:
        return {key: upload for key, upload in list(self._uploads.items()) if upload.profile == profile}

    def remove(self, key: str) -> None:
        if upload := self._uploads.pop(key, None):
            upload.remove()

    def close(self) -> None:
        for key in list(self._uploads):
            self.remove(key)
        self.executor.shutdown(wait=False, cancel_futures=True)
        self._cleanup.close()
