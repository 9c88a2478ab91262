"""Saving PyTorch's state so that a stopped run can go on."""

import io
from pathlib import Path

import torch

from lipread.files import replacing


def save_checkpoint(path: Path, state: object) -> None:
    # Writing a file itself, PyTorch reports a full disk as an internal error.
    torch.save(state, contents := io.BytesIO())
    with replacing(path) as scratch:
        scratch.write_bytes(contents.getbuffer())
