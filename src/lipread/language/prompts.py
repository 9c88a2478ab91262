"""The reading script that users record."""

from lipread.files import DATA, read_text


def prompts() -> list[str]:
    return read_text(DATA / "prompts.txt").splitlines()
