"""Build hook: put MediaPipe's face models (Apache-2.0) in our wheel, so that it works offline.

MediaPipe itself is too large to depend on, and its later releases no longer hold the models.
"""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

WHEEL_SHA256 = "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3"
DOWNLOAD = (
    "-m pip download --quiet --no-deps --only-binary=:all: --python-version 3.11"
    " --platform manylinux_2_28_x86_64 mediapipe==0.10.21 --dest"
)
MEMBERS = {
    "LICENSE": "mediapipe-0.10.21.dist-info/LICENSE",
    "near.tflite": "mediapipe/modules/face_detection/face_detection_short_range.tflite",
    "far.tflite": "mediapipe/modules/face_detection/face_detection_full_range_sparse.tflite",
    "mesh.tflite": "mediapipe/modules/face_landmark/face_landmark.tflite",
}


class FaceModels(BuildHookInterface):
    def initialize(self, version, build_data):
        folder = Path(self.root, "src", "lipread", "data", "face")
        if all((folder / name).exists() for name in MEMBERS):
            return
        with tempfile.TemporaryDirectory() as downloads:
            subprocess.run([sys.executable, *DOWNLOAD.split(), downloads], check=True)
            (wheel,) = Path(downloads).glob("*.whl")
            if hashlib.sha256(wheel.read_bytes()).hexdigest() != WHEEL_SHA256:
                raise RuntimeError(f"{wheel.name} does not have the pinned checksum")
            folder.mkdir(parents=True, exist_ok=True)
            with zipfile.ZipFile(wheel) as archive:
                for name, member in MEMBERS.items():
                    (folder / name).write_bytes(archive.read(member))
