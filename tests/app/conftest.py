import os
import shutil
import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright
from support import free_port
from synthetic import talking, write_video

expect.set_options(timeout=60_000)


class Server:
    def __init__(self, home):
        self.home, self.port = home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        command = [sys.executable, "-m", "lipread", "app", "--port", str(self.port), "--no-browser"]
        self.process = subprocess.Popen(command, env=os.environ | {"LIPREAD_HOME": str(self.home)})
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        raise TimeoutError("the server did not start")


@pytest.fixture
def server(tmp_path):
    running = Server(tmp_path / "home")
    yield running
    running.process.terminate()
    running.process.wait(20)


@pytest.fixture
def open_page(server, tmp_path):
    """Opens the page in Chromium, whose camera shows the synthetic face saying something over and over."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    faults = []
    with sync_playwright() as playwright:

        def opener(mouthed="bin blue please", view="", frames=None, allowed=True):
            frames = talking(mouthed, before_s=1.2, after_s=1.2)[0] if frames is None else frames
            camera = write_video(tmp_path / "camera.y4m", frames, codec="wrapped_avframe")
            flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={camera}"]
            flags += ["--use-fake-ui-for-media-stream" if allowed else "--deny-permission-prompts"]
            page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
            page.on("pageerror", lambda error: "lost" in error.message or faults.append(error))
            page.on("request", lambda r: r.url.startswith((server.url, "blob:", "data:")) or faults.append(r.url))
            page.goto(f"{server.url}/#{view}")
            return page

        yield opener
    assert not faults
