"""Read speech from silent video of a face."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lipread.errors import LipreadError, MissingExtraError, ModelError, NoFaceError, TextError, VideoError
from lipread.transcript import Candidate, Gap, Phoneme, Segment, Transcript, Word

if TYPE_CHECKING:
    from lipread.corpus.labelling import label
    from lipread.evaluation import Evaluation, evaluate
    from lipread.learning import train
    from lipread.model.file import Model
    from lipread.model.outputs import Outputs
    from lipread.reader import Reader, Track, load, read, stream
    from lipread.teaching import teach
    from lipread.training.verdict import Trained, Verdict
    from lipread.voice import write_voice

__all__ = [
    "Candidate",
    "Evaluation",
    "Gap",
    "LipreadError",
    "MissingExtraError",
    "Model",
    "ModelError",
    "NoFaceError",
    "Outputs",
    "Phoneme",
    "Reader",
    "Segment",
    "TextError",
    "Track",
    "Trained",
    "Transcript",
    "Verdict",
    "VideoError",
    "Word",
    "evaluate",
    "label",
    "load",
    "read",
    "stream",
    "teach",
    "train",
    "write_voice",
]

# Imported on first use, so that `lipread --help` does not wait for numpy and FFmpeg.
_HOMES = {
    "label": "corpus.labelling",
    "Model": "model.file",
    "Outputs": "model.outputs",
    "teach": "teaching",
    "train": "learning",
    **dict.fromkeys(("Evaluation", "evaluate"), "evaluation"),
    **dict.fromkeys(("Trained", "Verdict"), "training.verdict"),
    "write_voice": "voice",
    **dict.fromkeys(("Reader", "Track", "load", "read", "stream"), "reader"),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("lipread")
    if name not in _HOMES:
        raise AttributeError(f"module 'lipread' has no attribute {name!r}")
    return getattr(import_module(f"lipread.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
