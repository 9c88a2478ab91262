"""A script for a recording that has none, from Whisper. Needs the `transcribe` extra."""

import os
from collections.abc import Callable, Iterator
from functools import cache

from lipread.arrays import Floats
from lipread.errors import ModelError, require_extra
from lipread.video.sound import SAMPLE_RATE, Sound

WINDOW_S = 30


@cache
def recogniser() -> Callable[[Floats], str]:
    require_extra("transcribe", "torch", "transformers")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    name = os.environ.get("LIPREAD_WHISPER", "openai/whisper-base")
    try:
        processor = WhisperProcessor.from_pretrained(name)
        model = WhisperForConditionalGeneration.from_pretrained(name, use_safetensors=True)
    except OSError as error:
        raise ModelError(f"cannot fetch the speech recogniser {name}; go online, or give a script") from error

    def recognise(samples: Floats) -> str:
        features = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
        tokens = model.generate(features, language="en", max_new_tokens=200)
        return str(processor.batch_decode(tokens, skip_special_tokens=True)[0])

    return recognise


def transcribe(sound: Sound, stretches: list[tuple[float, float]]) -> Iterator[str]:
    # Whisper pays for a full window whatever is in it, so neighbouring stretches share one.
    windows: list[tuple[float, float]] = []
    for start, end in stretches:
        shared = windows and end - windows[-1][0] <= WINDOW_S
        windows.append((windows.pop()[0] if shared else start, end))
    return (recogniser()(sound.between(start, end)) for start, end in windows)
