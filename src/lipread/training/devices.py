"""Choosing where, and at what precision, PyTorch runs."""

import os

import torch


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    # Apple's GPU has no distributed back end.
    return torch.device("mps" if torch.backends.mps.is_available() and "RANK" not in os.environ else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it; emulated, it is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def fast_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
