"""Check that each system and Python which the README names has the wheels that lipread needs."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
BASE = ("plot", "transcribe")
EVERY = (*BASE, "papers", "talk")
SYSTEMS = {
    "x86_64-manylinux_2_28": (*BASE, "papers"),
    "aarch64-manylinux_2_28": (*BASE, "papers"),
    "x86_64-pc-windows-msvc": EVERY,
    "aarch64-apple-darwin": EVERY,
    "x86_64-apple-darwin": (*BASE, "talk"),
}
"""With the extras that each can have."""
COMPILES_POCKETSPHINX = {("aarch64-manylinux_2_28", "3.12"), *product(SYSTEMS, ["3.14"])}
NO_ONNXRUNTIME = {("x86_64-apple-darwin", "3.14")}
OLDEST_MACOS = {"aarch64-apple-darwin": "14.0", "x86_64-apple-darwin": "13.0"}


def failure(job):
    system, python = job
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary", ":all:", "pyproject.toml"]
    command += ["--python-platform", system, "--python-version", python, *(f"--extra={e}" for e in SYSTEMS[system])]
    command += ["--no-binary=pocketsphinx"] if job in COMPILES_POCKETSPHINX else []
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS.get(system, "")}
    done = subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True)
    return f"{system}, Python {python}:\n{done.stderr}" if done.returncode else ""


if __name__ == "__main__":
    failures = "".join(ThreadPoolExecutor(4).map(failure, sorted(set(product(SYSTEMS, PYTHONS)) - NO_ONNXRUNTIME)))
    sys.exit(failures or 0)
