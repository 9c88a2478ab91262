"""Getting a large model, and speaking with a natural voice."""

import io
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from lipread.app.jobs import Job
from lipread.app.routes import Table
from lipread.errors import require_extra
from lipread.model import store
from lipread.model.catalogue import CATALOGUE, NATURAL, VOICES
from lipread.parallel import Progress
from lipread.speech.mixing import write_mix
from lipread.speech.natural import natural_voice

MAX_SPOKEN_CHARACTERS = 1000


class Models:
    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)
        self._jobs: dict[str, Job[Any]] = {}
        self.table: Table = {
            "GET /models": self.offers,
            "POST /models/{name}": self.get,
            "GET /models/{name}": self.show,
            "POST /speech": self.speak,
        }

    def offers(self, request: Request) -> Response:
        return JSONResponse(
            [
                {"name": name, "summary": o.summary, "source": o.source, "terms": o.terms, "size": o.size}
                | {"voice": name in VOICES, "installed": name in store.installed() or store.has_voice(name)}
                for name, o in (CATALOGUE | VOICES).items()
            ]
        )

    def get(self, request: Request) -> Response:
        """The page has shown the terms, and been told to go on."""
        if (name := request.path_params["name"]) not in CATALOGUE:
            raise HTTPException(404, "no such model is on offer")
        require_extra("train")

        def work(progress: Progress) -> None:
            from lipread.training.avsr.conversion import install

            install(name, False, progress)

        if name not in self._jobs or self._jobs[name].future.done():
            self._jobs[name] = Job(self._worker, work)
        return self.show(request)

    def show(self, request: Request) -> Response:
        if (job := self._jobs.get(request.path_params["name"])) is None:
            raise HTTPException(404, "that has not been started")
        return JSONResponse(job.status)

    async def speak(self, request: Request) -> Response:
        text = (await request.body()).decode(errors="replace")[:MAX_SPOKEN_CHARACTERS]
        return Response(
            await run_in_threadpool(_wav, text, request.query_params.get("voice", NATURAL)), media_type="audio/wav"
        )

    def close(self) -> None:
        for job in self._jobs.values():
            job.stop()


def _wav(text: str, name: str) -> bytes:
    voice, file = natural_voice(name), io.BytesIO()
    samples = voice.say(text)
    write_mix(file, [(0, samples)], voice.rate, lambda: len(samples) / voice.rate)
    return file.getvalue()
