"""The errors that users see. Each message names its cause and, where there is one, the fix."""

from importlib.util import find_spec


class LipreadError(Exception):
    """Anything that the user can put right."""


class VideoError(LipreadError):
    """A video cannot be opened or used."""


class NoFaceError(VideoError):
    """A video shows no face."""


class TextError(LipreadError):
    """A script, alignment, sentence list or grammar cannot be used."""


class ModelError(LipreadError):
    """A model file is missing, damaged, foreign or too new."""


class MissingExtraError(LipreadError):
    """The operation needs packages that the base install leaves out."""


def require_extra(extra: str, *modules: str) -> None:
    if any(find_spec(module) is None for module in modules):
        raise MissingExtraError(
            f'this needs the "{extra}" extra: run  pip install ".[{extra}]"  in your clone of lipread'
        )
