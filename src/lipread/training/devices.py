"""Choosing where, and at what precision, PyTorch runs."""

import os
from contextlib import suppress
from functools import cache

import torch


@cache
def best_device() -> torch.device:
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
        # A build with no code for this card still lists it, and fails on the first sum.
        with suppress(RuntimeError):
            torch.cuda.set_device(device)
            torch.ones(2, device=device).sum().item()
            return device
    # Apple's GPU has no distributed back end.
    return torch.device("mps" if torch.backends.mps.is_available() and "RANK" not in os.environ else "cpu")


def distributed_back_end() -> str:
    """NCCL is not on Windows, and needs a card for each process."""
    own_card = best_device().type == "cuda" and int(os.environ.get("LOCAL_WORLD_SIZE", 1)) <= torch.cuda.device_count()
    return "nccl" if own_card and torch.distributed.is_nccl_available() else "gloo"


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it; emulated, it is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def fast_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
