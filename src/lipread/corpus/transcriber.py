"""A script for a recording that has none, from Whisper. Needs the `transcribe` extra."""

import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from lipread.arrays import Floats
from lipread.errors import ModelError, require_extra
from lipread.hub import silence_hub
from lipread.runtime import CPU, runtime
from lipread.video.sound import Sound

DEFAULT = "openai/whisper-base"
ENGLISH_ONLY_END = 50256
WINDOW_S = 30


@cache
def recogniser() -> Callable[[Floats], str]:
    require_extra("transcribe")
    silence_hub()
    quiet = runtime().SessionOptions()
    quiet.log_severity_level = 4
    from onnx_asr import load_model

    name = os.environ.get("LIPREAD_WHISPER", DEFAULT)
    # OpenAI publishes PyTorch weights alone; these are the same ones, converted.
    source = ("whisper", name) if Path(name).is_dir() else (name.replace("openai/", "onnx-community/"), None)
    try:
        whisper = load_model(*source, sess_options=quiet, providers=[CPU])
    except Exception as error:
        raise ModelError(
            f"cannot load {name}: it must be an ONNX Whisper, and its first use needs the internet; or give a script"
        ) from error
    asr: Any = whisper.asr
    prompt = "en"
    if asr._eos_token_id == ENGLISH_ONLY_END:
        # These models say nothing if told a language and a task, and onnx-asr has no option to leave those out.
        asr._transcribe_input, prompt = asr._transcribe_input[:, :2], "notimestamps"
    return lambda samples: str(whisper.recognize(samples.astype(np.float32), sample_rate=16_000, language=prompt))


def transcribe(sound: Sound, stretches: list[tuple[float, float]]) -> Iterator[str]:
    # Whisper pays for a full window whatever is in it, so neighbouring stretches share one.
    windows: list[tuple[float, float]] = []
    for start, end in stretches:
        shared = windows and end - windows[-1][0] <= WINDOW_S
        windows.append((windows.pop()[0] if shared else start, end))
    return (recogniser()(sound.between(start, end)) for start, end in windows)
