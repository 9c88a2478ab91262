"""Commands that read: demo, read, live, app and voice."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lipread.cli import options
from lipread.cli.console import exit_if, progress, say, say_each
from lipread.cli.models import fetch_voices
from lipread.cli.outputs import (
    TextWriter,
    check_ending,
    expanded,
    format_for,
    names_folder,
    paths_in,
    protect_results,
    targets_for,
)
from lipread.errors import LipreadError, VideoError, require_extra
from lipread.transcript import Transcript

if TYPE_CHECKING:
    from lipread.reader import Reader

PICTURES = (".png", ".mp4", ".mov", ".mkv")
MAX_LISTED = 10


def demo() -> None:
    """Read a small synthetic clip that comes with lipread."""
    from lipread.files import DATA
    from lipread.reader import load

    clip = DATA / "demo.mp4"
    say(f"Reading {clip}")
    say("This clip is synthetic: a public-domain portrait, animated with mouth motion learned from GRID.")
    transcript = load("bundled").read(clip)
    if not transcript.words or any(segment.gaps for segment in transcript.segments):
        say("The reader is unsure of this face, so what follows is its best guess.")
        transcript = load("bundled", guess=True).read(clip)
    print(transcript.text)
    for word in transcript.words:
        print(f"  {word.start:.2f} to {word.end:.2f} s  {word.word:8} {word.confidence:.0%}")


def read(
    videos: options.Videos,
    model: options.ModelFile = None,
    chosen_format: options.OutputFormat = None,
    output: Annotated[
        str | None, Option(metavar="PATH", help="A file or folder. An .mp4 gets captions; a .png, a phoneme plot.")
    ] = None,
    grammar: options.GrammarFile = None,
    open_vocabulary: options.OpenVocabulary = False,
    bias: options.BiasFile = None,
    guess: options.Guess = False,
    mouth_only: options.MouthOnly = False,
    force: options.Force = False,
) -> None:
    """Read speech from video files."""
    from lipread.reader import load

    videos, kind = expanded(videos), format_for(chosen_format, output)
    targets = targets_for(videos, kind, output, shareable=Path(output or "").suffix.lower() not in PICTURES)
    protect_results([target for target in targets if target], [*videos, grammar, bias], force)
    if not chosen_format:
        check_ending(output, PICTURES)
    if Path(output or "").suffix.lower() == ".png":
        require_extra("plot")
    reader = load(
        model, grammar=grammar, open_vocabulary=open_vocabulary, bias=bias, guess=guess, mouth_only=mouth_only
    )
    failed, writer = False, TextWriter(kind, targets)
    for result, target in zip(_transcripts(reader, videos), targets, strict=True):
        if isinstance(result, LipreadError):
            say(str(result))
            failed = True
            continue
        advice = dict.fromkeys(segment.advice for segment in result.segments if segment.advice)
        quiet = () if result.segments else ("no speech seen",)
        say_each(f"{result.file}: {note}" for note in (*result.warnings, *advice, *quiet))
        if target and target.suffix.lower() in PICTURES:
            _write_picture(reader, result, target)
        else:
            writer.write(result, target)
    writer.finish()
    exit_if(failed)


def _transcripts(reader: "Reader", videos: list[str]) -> Iterator[Transcript | LipreadError]:
    with progress("Reading") as show:
        if len(videos) == 1:
            transcript = reader.read(videos[0], show)
        else:
            for done, result in enumerate(reader.read_many(videos), 1):
                yield result
                show(done, len(videos))
            return
    yield transcript


def _write_picture(reader: "Reader", transcript: Transcript, target: Path) -> None:
    if target.suffix.lower() == ".png":
        from lipread.cli.reading_plot import plot_reading

        plot_reading(target, reader, transcript)
    else:
        from lipread.files import replacing
        from lipread.writers.cues import cues
        from lipread.writers.video import write_copy

        with replacing(target) as scratch:
            write_copy(transcript.file, scratch, cues(transcript))


def app(
    port: Annotated[int, Option(min=1, max=65535)] = 8765,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the page.")] = False,
) -> None:
    """Talk, teach and train in a page on this machine."""
    from lipread.app.server import serve

    serve(port, open_browser=not no_browser, announce=say)


def voice(
    videos: options.Videos,
    output: Annotated[str, Option(metavar="PATH", help="A .wav or .mp4 file, or a folder for <stem>.wav files.")],
    model: options.ModelFile = None,
    voices: options.Voices = None,
    captions: Annotated[
        Path | None, Option(metavar="FILE", help="Speak these subtitles, TextGrid or JSON, and not what is read.")
    ] = None,
    grammar: options.GrammarFile = None,
    guess: options.Guess = False,
    mouth_only: options.MouthOnly = False,
    force: options.Force = False,
) -> None:
    """Speak the words that are read in silent video, each when the lips form it."""
    from lipread.parallel import in_threads, no_progress
    from lipread.reader import load
    from lipread.voice import write_voice

    videos = expanded(videos)
    to_folder = names_folder(output) or not Path(output).suffix
    if len(videos) > 1 and not to_folder:
        raise LipreadError("for several videos, give --output a folder")
    targets = paths_in(output, videos, "wav") if to_folder else [Path(output)]
    if len(videos) > 1 and captions:
        raise LipreadError("--captions are of one video")
    protect_results(targets, [*videos, captions, grammar], force)
    reader = load(model, grammar=grammar, guess=guess, mouth_only=mouth_only)
    fetch_voices(voices or ([] if reader.model.voice else ["natural"]))
    errors = []
    with progress("Voicing") as show:

        def attempt(job: tuple[str, Path]) -> VideoError | None:
            try:
                silent = write_voice(
                    reader, *job, no_progress if len(videos) > 1 else show, voice=voices, captions=captions
                )
            except VideoError as error:
                return error
            if silent:
                spans = ", ".join(f"{start:.1f} to {end:.1f} s" for start, end in silent[:MAX_LISTED])
                say(
                    f"{job[0]}: left {len(silent)} unread stretches silent ({spans}); --guess or --captions voices them"
                )
            return None

        jobs = zip(videos, targets, strict=True)
        for done, error in enumerate((in_threads if len(videos) > 1 else map)(attempt, jobs), 1):
            errors += [error] if error else []
            show(done, len(videos))
    say_each(errors)
    exit_if(errors)
