"""Reading speech from files and live streams, on one path."""

from collections.abc import Iterable, Iterator
from functools import cache

from lipread.arrays import Pixels
from lipread.decoding.readings import Decoder
from lipread.decoding.sentences import EnglishDecoder, GrammarDecoder
from lipread.decoding.utterances import Heard, Utterances
from lipread.errors import LipreadError
from lipread.files import StrPath
from lipread.language.grammar import Grammar
from lipread.language.scripts import read_script
from lipread.model.file import Model
from lipread.model.runtime import network_of
from lipread.parallel import Progress, cores, in_threads, no_progress, prefetched
from lipread.transcript import Segment, Transcript
from lipread.video.mouths import CropSettings, MouthCutter, MouthRun, mouth_runs
from lipread.video.picture import Picture
from lipread.video.source import FPS, Video
from lipread.video.tracking import TrackSettings

LIVE_TRACKING = TrackSettings(block_s=0.08)


class Reader:
    """A model, ready to read. One reader can serve several threads.

    It reads the model's taught phrases, or else its grammar, or else any English words. `grammar` (a JSGF
    file or a list of sentences) or `open_vocabulary` overrides that, and `bias` (a text file) makes the
    words of that text likelier in open vocabulary. With `guess`, nothing is declined.
    """

    def __init__(
        self,
        model: Model,
        *,
        grammar: StrPath | None = None,
        open_vocabulary: bool = False,
        bias: StrPath | None = None,
        guess: bool = False,
        mouth_only: bool = False,
    ) -> None:
        self.model = model
        self.network = network_of(model.network, model.reach)
        self.guess = guess
        self.mouth_only = mouth_only
        self.decoder = self._decoder(grammar, open_vocabulary or bias is not None, bias)

    def read(self, video: StrPath, progress: Progress = no_progress) -> Transcript:
        """Read a video file, or a folder of frames at 25 a second."""
        return self._read(Video(video, cores(), progress), ahead=True)

    def read_many(self, videos: Iterable[StrPath]) -> Iterator[Transcript | LipreadError]:
        """Read on all cores, in order. A video that cannot be read gives its error in its place."""

        def attempt(video: StrPath) -> Transcript | LipreadError:
            try:
                return self._read(Video(video), ahead=False)
            except LipreadError as error:
                return error

        return in_threads(attempt, videos)

    def stream(self, frames: Iterable[Pixels | tuple[float, Pixels]], fps: float = FPS) -> Iterator[Segment]:
        """Give each segment as soon as it ends.

        A frame is a grey or RGB array of bytes, at `fps` a second, or a pair of its time and the array.
        """

        def pictures() -> Iterator[Picture]:
            origin = None
            for number, frame in enumerate(frames):
                time, pixels = frame if isinstance(frame, tuple) else (number / fps, frame)
                origin = time if origin is None else origin
                yield Picture.of(pixels, time - origin)

        return (heard.segment for heard in LiveReading(self).follow(pictures()))

    def read_crops(self, crops: Pixels) -> list[Segment]:
        return [heard.segment for heard in _Faces(self, live=False).push([MouthRun(0, 0, crops, ended=True)])]

    def _read(self, video: Video, ahead: bool) -> Transcript:
        faces, segments = _Faces(self, live=False), []
        runs = mouth_runs(video, CropSettings(self.mouth_only))
        for run in prefetched(runs) if ahead else runs:
            segments += [heard.segment for heard in faces.push([run])]
        segments.sort(key=lambda segment: segment.start)
        return Transcript(str(video.path), video.duration, tuple(segments), tuple(video.warnings))

    def _decoder(self, grammar: StrPath | None, open_vocabulary: bool, bias: StrPath | None) -> Decoder:
        model = self.model
        if grammar and open_vocabulary:
            raise LipreadError("choose a grammar or open vocabulary, not both")
        if grammar:
            return GrammarDecoder(Grammar.load(grammar), model.lexicon)
        if model.takes and not open_vocabulary:
            from lipread.decoding.phrases import PhraseDecoder

            return PhraseDecoder(model.takes, self.network)
        if model.grammar and not open_vocabulary:
            return GrammarDecoder(model.grammar, model.lexicon)
        return EnglishDecoder(model.lexicon, read_script(bias) if bias else ())


class _Faces:
    """Keeps each face's utterances apart."""

    def __init__(self, reader: Reader, live: bool) -> None:
        self._reader, self._live = reader, live
        self.in_view: dict[int, Utterances] = {}

    def push(self, runs: list[MouthRun]) -> list[Heard]:
        reader, heard = self._reader, []
        for run in runs:
            if run.face not in self.in_view:
                self.in_view[run.face] = Utterances(reader.network, reader.decoder, run, reader.guess, self._live)
            heard += (self.in_view.pop(run.face) if run.ended else self.in_view[run.face]).push(run)
        return heard


class LiveReading:
    """Pictures in one at a time, for callers that are handed frames and cannot be iterated."""

    def __init__(self, reader: Reader) -> None:
        self.cutter = MouthCutter(CropSettings(reader.mouth_only, tracking=LIVE_TRACKING))
        self._faces = _Faces(reader, live=True)
        self._time = -1.0
        self.latest: list[MouthRun] = []
        """The crops that the last picture completed."""

    @property
    def speaking(self) -> bool:
        return any(face.speaking for face in self._faces.in_view.values())

    def use(self, reader: Reader) -> None:
        """Go on with another reader, dropping any utterance under way."""
        self._faces = _Faces(reader, live=True)

    def push(self, picture: Picture) -> list[Heard]:
        self.latest = self.cutter.push(picture) if picture.time > self._time else []
        self._time = max(self._time, picture.time)
        return self._faces.push(self.latest)

    def follow(self, pictures: Iterable[Picture]) -> Iterator[Heard]:
        for picture in pictures:
            yield from self.push(picture)
        yield from self._faces.push(self.cutter.finish())


def load(
    model: StrPath | None = None,
    *,
    grammar: StrPath | None = None,
    open_vocabulary: bool = False,
    bias: StrPath | None = None,
    guess: bool = False,
    mouth_only: bool = False,
) -> Reader:
    """A reader for a model file, or for the bundled model."""
    return Reader(
        Model.load(model),
        grammar=grammar,
        open_vocabulary=open_vocabulary,
        bias=bias,
        guess=guess,
        mouth_only=mouth_only,
    )


def read(video: StrPath, *, guess: bool = False, mouth_only: bool = False) -> Transcript:
    """Read one video with the bundled model."""
    return _bundled(guess, mouth_only).read(video)


def stream(frames: Iterable[Pixels | tuple[float, Pixels]], fps: float = FPS) -> Iterator[Segment]:
    """Read live frames with the bundled model; see `Reader.stream`."""
    return _bundled(False, False).stream(frames, fps)


@cache
def _bundled(guess: bool, mouth_only: bool) -> Reader:
    return load(guess=guess, mouth_only=mouth_only)
