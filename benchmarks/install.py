"""Install the last commit as a wheel and by its git URL, with no compiler, and run the demo on each Python given.

python benchmarks/install.py python3.11 python3.12 python3.13
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

URL = f"git+{Path(__file__).resolve().parents[1].as_uri()}"
NO_COMPILER = {"PIP_ONLY_BINARY": ":all:", "CC": "false", "CXX": "false"}


def run(folder, *command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | NO_COMPILER
    return subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def megabytes(folder):
    return sum(file.lstat().st_size for file in folder.rglob("*") if not file.is_dir()) / 1e6


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as wheels:
        run(wheels, sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", URL)
        (wheel,) = Path(wheels).glob("*.whl")
        print(f"{wheel.name}: {wheel.stat().st_size / 1e6:.1f} MB")
        for python in sys.argv[1:]:
            for name, source in (("wheel", wheel), ("git URL", URL)):
                with tempfile.TemporaryDirectory() as folder:
                    run(folder, python, "-m", "venv", ".")
                    run(folder, "bin/pip", "install", "--quiet", source)
                    text, version = run(folder, "bin/lipread", "demo"), run(folder, "bin/python", "--version")
                    print(f"{version.strip()}, {name}: {megabytes(Path(folder)):.0f} MB; {text.splitlines()[0]}")
