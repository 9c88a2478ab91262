"""Word and phoneme times from a recording's sound, of any length."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TypeVar

from lipread.corpus.aligner import aligner
from lipread.corpus.alignments import UNKNOWN, TimedWord
from lipread.corpus.pauses import speech_stretches
from lipread.corpus.script_matching import Match, match_script
from lipread.corpus.transcriber import transcribe
from lipread.errors import VideoError
from lipread.files import StrPath
from lipread.language.scripts import read_script, sentences_in
from lipread.parallel import Progress, in_processes, no_progress
from lipread.transcript import Segment, Transcript, Word
from lipread.video.given import GivenVideo, on_disk
from lipread.video.sound import Sound, sound_of
from lipread.video.source import player_offset

Job = TypeVar("Job")
Span = tuple[float, float]
Plan = list[tuple[Span, list[str], list[int]]]
"""Spans, their words, and which of those are in doubt."""
LEFT_OUT = "does not match the script"
SEGMENT_PAUSE_S = 0.4
PARALLEL_FROM_S = 60
DOUBTFUL_BELOW = 0.5


def label(video: GivenVideo, script: StrPath | None = None, progress: Progress = no_progress) -> Transcript:
    """Time a script's words by the video's sound. Speech that is not in it gives segments with no words."""
    sentences = read_script(script) if script else []
    with on_disk(video) as video, sound_of(video) as sound:
        words, recognised = label_sound(sound, sentences, progress)
        offset = player_offset(video)
    if not words:
        raise VideoError(f"{video}: no speech can be heard in it")
    groups: list[list[TimedWord]] = []
    for word in words:
        last = groups[-1][-1] if groups else None
        if last is None or word.start - last.end > SEGMENT_PAUSE_S or UNKNOWN in (word.word, last.word):
            groups.append([])
        groups[-1].append(word)
    segments = tuple(map(_segment, groups))
    warnings = [f"left out {s.start:.2f} to {s.end:.2f} s: it {LEFT_OUT}" for s in segments if not s.words]
    kept, written = sum(word.word != UNKNOWN for word in words), sum(map(len, sentences))
    warnings += [f'with no script, Whisper heard: "{text.strip()}"' for text in recognised]
    if kept < written:
        warnings.append(f"labelled {kept} words; the script has {written}")
    return Transcript(str(video), sound.duration, segments, tuple(warnings), offset)


def needs_correcting(transcript: Transcript, script: StrPath | None) -> bool:
    """Whether any speech or any of the script was left out, or a word fits badly."""
    written = sum(map(len, read_script(script))) if script else 0
    doubtful = any(word.confidence < DOUBTFUL_BELOW for word in transcript.words)
    return doubtful or len(transcript.words) < written or not all(segment.words for segment in transcript.segments)


def label_sound(
    sound: Sound, sentences: list[list[str]], progress: Progress = no_progress
) -> tuple[list[TimedWord], list[str]]:
    """All the speech in order, as timed words or as unknown stretches. What lies between is silence.

    With no sentences, Whisper writes some, and its text is given too.
    """
    stretches = speech_stretches(sound)
    if not stretches:
        return [], []
    recognised = [] if sentences else list(transcribe(sound, stretches))
    sentences = sentences or [sentence for text in recognised for sentence in sentences_in(text)]
    if not sentences:
        return [TimedWord(UNKNOWN, *stretch) for stretch in stretches], recognised

    def run(work: Callable[[Job], list[TimedWord]], jobs: list[Job], stage: int) -> Iterator[list[TimedWord]]:
        results = in_processes(work, jobs) if sound.duration > PARALLEL_FROM_S else map(work, jobs)
        for done, result in enumerate(results, 1):
            progress(stage * len(jobs) + done, 2 * len(jobs))
            yield result

    script = [word for sentence in sentences for word in sentence]
    heard = list(run(partial(_hear, sound, "\n".join(map(" ".join, sentences))), stretches, 0))
    matches = match_script([[word.word for word in words] for words in heard], script)
    plans = [_plan(*stretch, script) for stretch in zip(stretches, heard, matches, strict=True)]
    words = [word for timed in run(partial(_align, sound), plans, 1) for word in timed]
    merged: list[TimedWord] = []
    for unknown, group in groupby(words, key=lambda word: word.word == UNKNOWN):
        members = list(group)
        merged += [TimedWord(UNKNOWN, members[0].start, members[-1].end)] if unknown else members
    return merged, recognised


def _hear(sound: Sound, script: str, stretch: Span) -> list[TimedWord]:
    start = stretch[0]
    heard = aligner().hear(sound.between(*stretch), script)
    return [replace(word, start=word.start + start, end=word.end + start) for word in heard]


def _plan(stretch: Span, heard: list[TimedWord], matches: list[Match], script: list[str]) -> Plan:
    """Cover a stretch with spans and their words; a span with none is unknown. Mere noise gets no span."""
    plan: Plan = []
    reached, end = stretch
    for match in matches:
        start = heard[match.heard.start - 1].end if match.heard.start else reached
        stop = heard[match.heard.stop].start if match.heard.stop < len(heard) else end
        if start > reached:
            plan.append(((reached, start), [], []))
        doubted = [place - match.script.start for place in match.doubted]
        plan.append(((max(start, reached), stop), [script[i] for i in match.script], doubted))
        reached = stop
    return plan + ([((reached, end), [], [])] if heard and reached < end else [])


def _align(sound: Sound, plan: Plan) -> list[TimedWord]:
    timed = []
    for span, words, doubted in plan:
        aligned = aligner().align(sound.between(*span), words, span[0], doubted) if words else None
        timed += aligned or [TimedWord(UNKNOWN, *span)]
    return timed


def _segment(words: list[TimedWord]) -> Segment:
    if words[0].word == UNKNOWN:
        return Segment(words[0].start, words[0].end, advice=LEFT_OUT)
    return Segment(
        words[0].start,
        words[-1].end,
        confidence=sum(word.confidence for word in words) / len(words),
        words=tuple(Word(word.word, word.start, word.end, word.confidence) for word in words),
        phonemes=tuple(phoneme for word in words for phoneme in word.phonemes),
    )
