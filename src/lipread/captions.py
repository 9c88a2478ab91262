"""Captions that a user has corrected, as a transcript of their video."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lipread.corpus.alignments import UNKNOWN, read_textgrid
from lipread.decoding.frames import Frames
from lipread.errors import TextError
from lipread.files import StrPath, read_text
from lipread.language.grammar import Grammar
from lipread.language.scripts import naming, spoken_cues
from lipread.language.subtitles import are_subtitles
from lipread.language.words import spoken_words
from lipread.parallel import prefetched
from lipread.reader import Reader
from lipread.transcript import Segment, Word
from lipread.video.mouths import mouth_runs
from lipread.video.source import FPS, Video

MARGIN_FRAMES = 8
MAX_FOLLOWED_S = 60


def read_captions(path: StrPath, offset: float) -> list[Segment]:
    """Subtitles, a TextGrid, or our JSON. The words of a cue all have the cue's times.

    `offset` is where the first picture lies on a player's clock, which subtitles follow.
    """
    if Path(path).suffix.lower() == ".textgrid":
        words = [Word(word.word, word.start, word.end) for word in read_textgrid(Path(path)) if word.word != UNKNOWN]
        return [Segment(word.start, word.end, words=(word,)) for word in words]
    text = read_text(path)
    with naming(path):
        if not are_subtitles(text):
            return _segments_in(text)
        segments = []
        faces: dict[str, int] = {}
        for cue, speaker in spoken_cues(text):
            start, end = cue.start - offset, cue.end - offset
            numbered = re.fullmatch(r"face (\d)", speaker)
            face = int(numbered[1]) if numbered else faces.setdefault(speaker, len(faces)) if speaker else 0
            segments.append(Segment(start, end, face, words=tuple(Word(w, start, end) for w in cue.text.split())))
        return [segment for segment in segments if segment.words and segment.end > max(segment.start, 0)]


def _segments_in(text: str) -> list[Segment]:
    try:
        found = [
            (int(saved["face"]), [Word(str(w["word"]), float(w["start"]), float(w["end"])) for w in saved["words"]])
            for saved in json.loads(text)["segments"]
        ]
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and '"segments"' in text:
            raise TextError(f"line {error.lineno}: not valid JSON for one video: {error.msg}") from error
        raise TextError(
            "holds no times; give subtitles (.srt or .vtt), a TextGrid, or the JSON of one video"
        ) from error
    return [Segment(words[0].start, words[-1].end, face, words=tuple(words)) for face, words in found if words]


def with_frames(reader: Reader, video: Video, segments: Sequence[Segment]) -> Iterator[tuple[Segment, Frames | None]]:
    """Each segment in order of its end, with its face's frames then: or any face's, or none if none was in view."""
    waiting = sorted(segments, key=lambda segment: -segment.end)
    longest = min(max((segment.end - segment.start for segment in segments), default=0), MAX_FOLLOWED_S)
    held: dict[int, Frames] = {}

    def take() -> tuple[Segment, Frames | None]:
        segment = waiting.pop()
        span = round(segment.start * FPS) - MARGIN_FRAMES, round(segment.end * FPS) + MARGIN_FRAMES
        seen = (held[face].between(*span) for face in sorted(held, key=lambda face: face != segment.face))
        return segment, next((frames for frames in seen if len(frames.views) > 2 * MARGIN_FRAMES), None)

    for run in prefetched(mouth_runs(video, reader.crop_settings)):
        held[run.face] = Frames.of_run(run, held.get(run.face))
        # A second's grace, since each face's crops come a block at a time.
        while waiting and (waiting[-1].end + 1.5) * FPS < run.stop:
            yield take()
        oldest = run.stop - round((longest + 4) * FPS)
        held = {face: frames.between(oldest, frames.stop) for face, frames in held.items() if frames.stop > oldest}
    while waiting:
        yield take()


def timed_by_lips(reader: Reader, segment: Segment, frames: Frames | None) -> Segment | None:
    """The segment with each word where the lips form it, if the model can see that they do."""
    parts = [spoken_words(word.word, reader.model.network.language) for word in segment.words]
    said = [part for own in parts for part in own]
    if frames is None or not all(parts):
        return None
    try:
        decoder = reader.engine.grammar_decoder(reader.model, Grammar.of_sentences([said]))
    except TextError:
        return None
    readings = replace(reader.method, decoder=decoder).readings(frames)
    if len(readings) != 1 or len(readings[0].words) != len(said) or not readings[0].sure:
        return None
    found, offset = iter(readings[0].words), frames.start / FPS
    groups = [[next(found) for _ in own] for own in parts]
    timed = zip(segment.words, groups, strict=True)
    return replace(segment, words=tuple(Word(w.word, g[0].start + offset, g[-1].end + offset) for w, g in timed))
