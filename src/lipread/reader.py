"""Reading speech from files and live streams, on one path."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from io import IOBase
from numbers import Real
from operator import length_hint
from pathlib import Path
from typing import Any

import numpy as np

from lipread.arrays import Pixels
from lipread.decoding.advice import COMPRESSED
from lipread.decoding.faces import Faces, Method
from lipread.decoding.readings import Decoder
from lipread.decoding.stating import Result
from lipread.engines.interface import open_engine
from lipread.errors import LipreadError, TextError, VideoError, require_positive
from lipread.files import StrPath
from lipread.language.grammar import GivenGrammar, Grammar, grammar_of
from lipread.language.scripts import read_script
from lipread.live import LiveReading
from lipread.model import store
from lipread.model.file import GivenModel, Model, model_of
from lipread.model.outputs import Outputs
from lipread.parallel import Helped, Progress, cores, in_threads, may_use_processes, no_progress, prefetched
from lipread.transcript import Segment, Transcript
from lipread.video.compression import heavily_compressed
from lipread.video.crops import STEADY, Views
from lipread.video.given import GivenVideo, Named, on_disk
from lipread.video.mouths import CropSettings, OnSight, joined, mouth_runs
from lipread.video.picture import Picture
from lipread.video.source import FPS, Video

MAX_WHOLE_FRAMES = 1500
HELPED_FROM = 24
"""For fewer short videos, helper processes would take much longer to start than they save."""
_Vocabulary = Grammar | list[list[str]] | None
"""A grammar; or any words, favouring those of these sentences; or, with None, the model's taught phrases."""


@dataclass(frozen=True)
class Track:
    """One face's mouth for as long as it stays in view."""

    face: int
    start: float
    """In seconds."""
    crops: Pixels
    """(frames, height, width) bytes, at 25 frames a second."""


class Reader:
    """A model, ready to read. One reader can serve several threads, and can be pickled.

    It reads the model's taught phrases, or else its grammar, or else any words. `grammar` (a file
    of JSGF or of sentences, or a list of them) or `open_vocabulary` overrides that, and `bias` (a text file) makes the
    words of that text likelier in open vocabulary. With `guess`, nothing is declined.
    """

    def __init__(
        self,
        model: GivenModel = None,
        *,
        grammar: GivenGrammar | None = None,
        open_vocabulary: bool = False,
        bias: StrPath | None = None,
        guess: bool = False,
        mouth_only: bool = False,
    ) -> None:
        model = model_of(model)
        self.__setstate__((model, _vocabulary(model, grammar, open_vocabulary, bias), guess, mouth_only))

    def read(self, video: GivenVideo, progress: Progress = no_progress) -> Transcript:
        """Read a video's path, bytes or file object, or a folder of frames at 25 a second."""
        with on_disk(video) as path:
            return self.transcript(Video(path, cores(), progress))

    def read_many(self, videos: Iterable[GivenVideo]) -> Iterator[Transcript | LipreadError]:
        """Read on all cores, in order. A video that cannot be read gives its error in its place."""
        if isinstance(videos, str | bytes | IOBase) or not isinstance(videos, Iterable):
            raise LipreadError("`read_many` takes a list of videos, and `read` takes one")

        # A large model's network does nearly all the work, and every helper would hold a copy of it.
        many = length_hint(videos) >= HELPED_FROM and not self.model.network.base and may_use_processes()
        read_one = self._helped if many else self._read_alone

        def attempt(video: GivenVideo) -> Transcript | LipreadError:
            try:
                with on_disk(video) as path:
                    # A helper may have started in another folder.
                    return read_one(Named(Path(path).absolute(), str(path)))
            except LipreadError as error:
                return error

        return in_threads(attempt, videos)

    def stream(self, frames: Iterable[Pixels | tuple[float, Pixels]], fps: float = FPS) -> Iterator[Segment]:
        """Give each segment as soon as it ends.

        A frame is a grey or RGB array of bytes, at `fps` a second, or a pair of its time and the array.
        """
        if isinstance(frames, str | bytes | IOBase) or not isinstance(frames, Iterable):
            raise LipreadError("`stream` takes frames, and `read` takes a video")
        require_positive("fps", fps)

        def pictures() -> Iterator[Picture]:
            origin = None
            for number, frame in enumerate(frames):
                time, pixels = frame if isinstance(frame, tuple) else (number / fps, frame)
                if not isinstance(time, Real) or not np.isfinite(float(time)):
                    raise VideoError(f"a frame's time must be a number of seconds, not {time!r}")
                origin = time if origin is None else origin
                yield Picture.of(pixels, time - origin)

        return (result.segment for result in LiveReading(self.method, self.crop_settings).follow(pictures()))

    def crops(self, video: GivenVideo) -> list[Track]:
        """Each face's crops as this model wants them, in order of appearance. They are all held in memory."""
        with on_disk(video) as path:
            runs = sorted(joined(mouth_runs(Video(path, cores()), self.crop_settings)), key=lambda r: (r.start, r.face))
        return [Track(run.face, run.start / FPS, run.crops) for run in runs]

    def outputs(self, crops: Pixels) -> Outputs:
        """The network's `log_probs` over its `symbols`, and its `embedding`, for crops such as a `Track` holds."""
        return self.engine.outputs(self._checked(crops))

    def read_crops(self, crops: Pixels) -> list[Segment]:
        """Read crops such as a `Track` holds. An Auto-AVSR model takes them as one utterance."""
        views = Views({self.model.network.crop: self._checked(crops)})
        return [result.segment for result in self.method.read_crops(views)]

    def results(self, video: Video, ahead: bool = True, on_sight: OnSight | None = None) -> Iterator[Result]:
        """Each segment with its frames, as it is read. With `ahead`, crops are cut in a thread of their own."""
        faces, runs = Faces(self.method, live=False), mouth_runs(video, self.crop_settings, on_sight)
        for run in prefetched(runs) if ahead else runs:
            yield from faces.push([run])

    def _read_alone(self, path: StrPath) -> Transcript:
        return self.transcript(Video(path), ahead=False)

    @cached_property
    def _helped(self) -> Callable[[StrPath], Transcript]:
        return Helped(self._read_alone)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._state

    def __setstate__(self, state: tuple[Model, _Vocabulary, bool, bool]) -> None:
        model, vocabulary, guess, mouth_only = self._state = state
        self.model, self.engine = model, open_engine(model.network)
        self.decoder = self._decoder(vocabulary)
        self.method = Method(self.engine, self.decoder, guess)
        self.crop_settings = CropSettings(mouth_only, tuple(dict.fromkeys((model.network.crop, STEADY))))

    def _checked(self, crops: Pixels) -> Pixels:
        crops, (height, width) = np.asarray(crops), self.model.network.crop.shape
        if crops.dtype != np.uint8 or crops.shape[1:] != (height, width) or not len(crops):
            raise VideoError(f"crops must be (frames, {height}, {width}) bytes, not {crops.dtype} of {crops.shape}")
        if self.engine.context is None and len(crops) > MAX_WHOLE_FRAMES:
            raise VideoError(f"this model takes at most {MAX_WHOLE_FRAMES} crops at once; `read` takes any length")
        return crops

    def transcript(self, video: Video, ahead: bool = True, on_sight: OnSight | None = None) -> Transcript:
        """`read`, for a video that is already open."""
        segments = sorted(
            (result.segment for result in self.results(video, ahead, on_sight)), key=lambda segment: segment.start
        )
        # A lone gap is usual in good video, and not worth decoding the file again for.
        if any(s.advice and len(s.gaps) != 1 for s in segments) and heavily_compressed(video.path):
            segments = [
                replace(s, advice=f"{s.advice.partition(': ')[0]}: {COMPRESSED}") if s.advice else s for s in segments
            ]
        return Transcript(str(video.path), video.duration, tuple(segments), tuple(video.warnings), video.offset)

    def _decoder(self, vocabulary: _Vocabulary) -> Decoder[Any]:
        if vocabulary is None:
            from lipread.decoding.phrases import PhraseDecoder

            return PhraseDecoder(self.model.takes, self.engine)
        if isinstance(vocabulary, Grammar):
            return self.engine.grammar_decoder(self.model, vocabulary)
        return self.engine.open_decoder(self.model, vocabulary)


def _vocabulary(model: Model, grammar: GivenGrammar | None, open_vocabulary: bool, bias: StrPath | None) -> _Vocabulary:
    language, open_vocabulary = model.network.language, open_vocabulary or bias is not None
    if grammar and open_vocabulary:
        raise LipreadError("choose a grammar or open vocabulary, not both")
    if grammar is not None:
        return grammar_of(grammar, language)
    if model.takes and not open_vocabulary:
        return None
    if model.grammar and not open_vocabulary:
        return model.grammar
    own_sentences = read_script(bias, language) if bias else []
    if bias and not own_sentences:
        raise TextError(f"{bias}: holds no words")
    return own_sentences


def load(
    model: GivenModel = None,
    *,
    grammar: GivenGrammar | None = None,
    open_vocabulary: bool = False,
    bias: StrPath | None = None,
    guess: bool = False,
    mouth_only: bool = False,
) -> Reader:
    """A `Reader` for a model, its name or its file, or else for the default model."""
    return Reader(
        model, grammar=grammar, open_vocabulary=open_vocabulary, bias=bias, guess=guess, mouth_only=mouth_only
    )


def read(video: GivenVideo, *, guess: bool = False, mouth_only: bool = False) -> Transcript:
    """Read one video with the default model."""
    return _shared(store.locate(None), guess=guess, mouth_only=mouth_only).read(video)


def stream(frames: Iterable[Pixels | tuple[float, Pixels]], fps: float = FPS) -> Iterator[Segment]:
    """Read live frames with the default model; see `Reader.stream`."""
    return _shared(store.locate(None), guess=False, mouth_only=False).stream(frames, fps)


_shared = lru_cache(4)(load)


def reader_of(given: Reader | GivenModel) -> Reader:
    return given if isinstance(given, Reader) else Reader(given)
