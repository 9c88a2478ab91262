"""The `live` command: reading the camera, and speaking or typing what is read."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from typer import Option

from lipread.cli import options
from lipread.cli.console import say
from lipread.cli.models import fetch_voices
from lipread.errors import LipreadError, require_extra


def live(
    model: options.ModelFile = None,
    camera: Annotated[str | None, Option(help="A device, or a video file to play in its place.")] = None,
    grammar: options.GrammarFile = None,
    open_vocabulary: options.OpenVocabulary = False,
    bias: options.BiasFile = None,
    guess: options.Guess = False,
    speak: Annotated[bool, Option("--speak", help="Say each phrase aloud.")] = False,
    voice: Annotated[str, Option(metavar="NAME", help="The voice for --speak.")] = "natural",
    type_it: Annotated[bool, Option("--type", help="Type each phrase at the cursor.")] = False,
) -> None:
    """Print what is said to the camera, a line for each phrase, until Ctrl-C."""
    from lipread.live import LiveReading
    from lipread.reader import load
    from lipread.video.camera import camera_pictures

    reader = load(model, grammar=grammar, open_vocabulary=open_vocabulary, bias=bias, guess=guess)
    outlets = [*([_speaker(voice)] if speak else []), *([_typist()] if type_it else [])]
    reading = LiveReading(reader.method, reader.crop_settings, one_face=bool(outlets))
    warned = False
    # In a thread of their own, so that reading goes on while a phrase is spoken.
    with ThreadPoolExecutor(1) as worker:
        for segment in (result.segment for result in reading.follow(camera_pictures(camera))):
            crowded = len(reading.cutter.mouths) > 1
            if segment.words:
                print(f"[face {segment.face}] " * (crowded and not outlets) + segment.text, flush=True)
            if segment.advice:
                say(segment.advice)
            if crowded and outlets and not warned:
                say("Several faces are in view; only the one that was largest at first is read.")
                warned = True
            # A sentence with gaps may mean something else, so it is only shown.
            for outlet in outlets if segment.words and not segment.gaps else ():
                worker.submit(outlet, segment.text).add_done_callback(lambda done: _report(done.exception()))


def _report(error: BaseException | None) -> None:
    if error:
        say(str(error))


def _speaker(name: str) -> Callable[[str], None]:
    require_extra("talk")
    from lipread.speech.natural import natural_voice

    try:
        import sounddevice

        sounddevice.query_devices(kind="output")
    except Exception as error:
        raise LipreadError(f"cannot play sound ({error}); on Linux, install PortAudio (libportaudio2)") from error
    fetch_voices([name])
    voice = natural_voice(name)
    return lambda text: sounddevice.play(voice.say(text), voice.rate, blocking=True)


def _typist() -> Callable[[str], None]:
    require_extra("talk")
    try:
        from pynput.keyboard import Controller

        keyboard = Controller()
    except Exception as error:
        raise LipreadError(
            "cannot type here: on Linux it needs an X display, and on a Mac, accessibility access"
        ) from error
    return lambda text: keyboard.type(f"{text} ")
