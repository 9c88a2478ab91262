"""The `lipread` command, with stand-ins for Zenodo, the Auto-AVSR mirror, the camera and the loudspeaker.

A server on loopback takes the hosts' place, a video file is played as the camera, and ALSA discards the sound.
"""

import hashlib
import os
import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from lipread.cli import main
from lipread.corpus import download
from lipread.model.catalogue import CATALOGUE, RemoteFile
from lipread.video import camera

CAMERA = "camera.mp4"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def stand_ins(folder):
    """Serves the folder, and gives the environment that this command needs."""
    (folder / "alsa.conf").write_text("pcm.default { type null }\n")
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "STAND_IN_URL": f"http://127.0.0.1:{server.server_port}",
            "STAND_IN_FOLDER": folder,
            "ALSA_CONFIG_PATH": folder / "alsa.conf",
        }
        server.shutdown()


if __name__ == "__main__":
    url, folder = os.environ["STAND_IN_URL"], Path(os.environ["STAND_IN_FOLDER"])
    served = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("model.*")}
    files = (RemoteFile(n, f"{url}/{n}", len(body), hashlib.sha256(body).hexdigest()) for n, body in served.items())
    CATALOGUE["auto-avsr"] = replace(CATALOGUE["auto-avsr"], files=tuple(files))
    download.ZENODO = url
    camera._captured = lambda _: camera._played(CAMERA)
    main()
