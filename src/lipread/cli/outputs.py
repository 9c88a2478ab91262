"""Choosing output files so that no input, model or other output is lost."""

import os
from collections.abc import Iterable
from pathlib import Path

from lipread.cli.options import Format
from lipread.errors import LipreadError

EXTENSIONS = {Format.textgrid: "TextGrid"}


def expanded(videos: list[str]) -> list[str]:
    """Folders of videos become their videos. Other names stay exactly as given."""
    from lipread.video.source import find_videos

    names: list[str] = []
    for name in videos:
        found = list(find_videos(Path(name)))
        names += [name] if found in ([], [Path(name)]) else map(str, found)
    return names


def format_for(chosen: Format | None, output: str | None) -> Format:
    suffix = Path(output or "").suffix.lower()[1:]
    return chosen or (Format(suffix) if suffix in Format.__members__ else Format.txt)


def names_folder(output: str) -> bool:
    return Path(output).is_dir() or output.endswith(("/", os.sep))


def paths_in(folder: str, videos: list[str], extension: str) -> list[Path]:
    """<stem>.<extension> for each video; a later video with the same stem gets a number."""
    stems = [Path(video).absolute().stem for video in videos]
    reserved, paths = {stem.casefold() for stem in stems}, []
    taken: set[str] = set()
    for stem in stems:
        name, number = stem, 1
        while name.casefold() in (taken if name == stem else taken | reserved):
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.casefold())
        paths.append(Path(folder, f"{name}.{extension}"))
    return paths


def protect(outputs: Iterable[Path], inputs: Iterable[str | Path | None], replace: bool = True) -> None:
    """Refuse, before any work is done, outputs that would destroy something."""

    def identity(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    sources = {identity(Path(source)) for source in inputs if source and Path(source).exists()}
    for output in outputs:
        folder = next(parent for parent in output.absolute().parents if parent.exists())
        if output.is_dir():
            raise LipreadError(f"{output}: is a folder; name a file")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise LipreadError(f"{output}: cannot write in {folder}")
        if output.exists():
            if identity(output) in sources:
                raise LipreadError(f"{output}: is also an input; choose another output")
            if not output.is_file():
                raise LipreadError(f"{output}: is not an ordinary file; leave out --output to print the result")
            if not replace:
                raise LipreadError(f"{output}: already exists; choose another name, or add --force to replace it")


def protect_results(outputs: list[Path], inputs: Iterable[str | Path | None], replace: bool = True) -> None:
    """The same for outputs that are not models, and so must never take the place of one."""
    import zipfile

    protect(outputs, inputs, replace)
    for output in outputs:
        if output.is_file() and zipfile.is_zipfile(output):
            raise LipreadError(f"{output}: holds a model; choose another output")
