"""Giving silent video a voice: the words that were read, or corrected captions, when the lips form them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from lipread.arrays import Floats
from lipread.captions import read_captions, timed_by_lips, with_frames
from lipread.decoding.frames import Frames
from lipread.engines.interface import require_output
from lipread.engines.small.outputs import PhonemeOutputs
from lipread.errors import LipreadError, ModelError
from lipread.files import StrPath, path_of, replacing
from lipread.model.catalogue import NATURAL
from lipread.model.file import GivenModel
from lipread.parallel import Progress, cores, no_progress
from lipread.reader import Reader, reader_of
from lipread.scratch import scratch_folder
from lipread.speech import learned
from lipread.speech.mixing import at_rate, write_mix
from lipread.speech.natural import NaturalVoice, natural_voice
from lipread.transcript import Segment, Word
from lipread.video.given import GivenVideo, on_disk
from lipread.video.sound import SAMPLE_RATE
from lipread.video.source import FPS, Video, player_offset
from lipread.writers.video import VIDEO_OUTPUTS, write_voiced

LEARNED = "learned"
MAX_SLOWING = 1.3
"""A cue often stays up after its words, so they are not drawn out to fill it."""
Span = tuple[float, float]


def write_voice(
    reader: Reader | GivenModel,
    video: GivenVideo,
    output: StrPath,
    progress: Progress = no_progress,
    *,
    voice: str | Sequence[str] | None = None,
    captions: StrPath | Sequence[Segment] | None = None,
) -> list[Span]:
    """Write the speech as a .wav, or as the sound of a copy of the video. Gives the speech that was left silent.

    `voice` is "learned" or a natural voice's name, or a list with one for each face. By default it is the model's
    own, if it has one. `captions`, a file or segments, are spoken in place of what the reader reads.
    """
    if Path(path_of("the output", output)).suffix.lower() not in (".wav", *VIDEO_OUTPUTS):
        raise LipreadError(f"{output}: cannot write that kind of file; use .wav, {', '.join(VIDEO_OUTPUTS)}")
    reader = reader_of(reader)
    speaker = _Speaker(reader, [voice] if isinstance(voice, str) else list(voice or ()))
    with on_disk(video) as path:
        source = Video(path, cores(), progress)
        if captions is None:
            speech: Iterable[tuple[Segment, Frames | None]] = ((r.segment, r.frames) for r in reader.results(source))
        else:
            cues = captions if isinstance(captions, list | tuple) else read_captions(str(captions), player_offset(path))
            speech = speaker.timed(with_frames(reader, source, cues))
        with replacing(output) as scratch, scratch_folder(scratch.parent) as folder:
            sound = scratch if scratch.suffix.lower() == ".wav" else folder / "voice.wav"
            with sound.open("wb") as file:
                write_mix(file, speaker.stretches(speech), speaker.rate, lambda: source.duration)
            if sound != scratch:
                write_voiced(path, scratch, sound)
    return sorted(speaker.silent)


class _Speaker:
    def __init__(self, reader: Reader, names: list[str]) -> None:
        names = names or [LEARNED if reader.model.voice else NATURAL]
        if LEARNED in names:
            require_output(reader.model.network, "spectrum", "a learned voice")
            if reader.model.voice is None:
                raise ModelError("this model was trained with no sound, so it has no voice; use --voice natural")
        self._reader = reader
        self._voices = [None if name == LEARNED else natural_voice(name) for name in names]
        self.rate = max(voice.rate if voice else SAMPLE_RATE for voice in self._voices)
        self.silent: list[Span] = []

    def timed(self, cues: Iterable[tuple[Segment, Frames | None]]) -> Iterator[tuple[Segment, Frames | None]]:
        """Words that only have their cue's times get their own. Cues of one word are spoken with their neighbours."""
        run: list[Word] = []
        face = 0
        for segment, frames in cues:
            voice = self._voice_of(segment)
            alone = voice is not None and len(segment.words) == 1
            if run and (not alone or segment.face != face):
                yield Segment(run[0].start, run[-1].end, face, words=tuple(run)), None
                run = []
            if alone:
                run, face = [*run, *segment.words], segment.face
            elif voice and len({word.start for word in segment.words}) == 1:
                yield timed_by_lips(self._reader, segment, frames) or _paced(segment, voice), frames
            else:
                yield segment, frames
        if run:
            yield Segment(run[0].start, run[-1].end, face, words=tuple(run)), None

    def stretches(self, speech: Iterable[tuple[Segment, Frames | None]]) -> Iterator[tuple[float, Floats]]:
        for segment, frames in speech:
            voice = self._voice_of(segment)
            self.silent += [(gap.start, gap.end) for gap in segment.gaps]
            if segment.words and voice:
                yield from ((start, at_rate(s, voice.rate, self.rate)) for start, s in voice.timed(segment.words))
            elif segment.words and frames:
                yield frames.start / FPS, at_rate(self._learned(segment, frames), SAMPLE_RATE, self.rate)
            else:
                self.silent.append((segment.start, segment.end))

    def _voice_of(self, segment: Segment) -> NaturalVoice | None:
        return self._voices[segment.face % len(self._voices)]

    def _learned(self, segment: Segment, frames: Frames) -> Floats:
        model = self._reader.model
        outputs = frames.outputs or self._reader.outputs(frames.views.view(model.network.crop))
        assert isinstance(outputs, PhonemeOutputs) and model.voice
        offset = frames.start / FPS
        words = [(word.start - offset, word.end - offset) for word in segment.words]
        gaps = [(gap.start - offset, gap.end - offset) for gap in segment.gaps]
        return learned.spoken(outputs.spectrum, model.voice, words, gaps)


def _paced(segment: Segment, voice: NaturalVoice) -> Segment:
    """At the voice's own rhythm, within the cue."""
    edges = voice.paced([word.word for word in segment.words])
    scale = min((segment.end - segment.start) / max(edges[-1] - edges[0], 1e-3), MAX_SLOWING)
    times = (segment.start + (edges - edges[0]) * scale).tolist()
    return replace(segment, words=tuple(map(Word, (word.word for word in segment.words), times, times[1:])))
