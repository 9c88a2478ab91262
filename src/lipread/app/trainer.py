"""Training a profile in a process of its own, which can be cancelled and cannot stall the page."""

import multiprocessing
import os
import threading
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from lipread.app.profiles import Profiles
from lipread.errors import LipreadError, require_extra
from lipread.model.file import Model
from lipread.model.store import BUNDLED

MIN_RECORDINGS, MAX_MINUTES = 6, 120
Status = dict[str, Any]


class Trainer:
    """Trains one profile at a time, and remembers how each one's last run ended."""

    def __init__(self, profiles: Profiles) -> None:
        self._profiles = profiles
        self._runs: dict[str, tuple[BaseProcess, Status]] = {}

    def status_of(self, profile: str) -> Status:
        return dict(self._runs[profile][1]) if profile in self._runs else {"state": "idle"}

    def start(self, profile: str, minutes: float) -> None:
        require_extra("train")
        recordings = self._profiles.recordings(profile)
        if not 0 < minutes <= MAX_MINUTES:
            raise LipreadError(f"train for more than 0 and at most {MAX_MINUTES} minutes")
        if any(status["state"] == "running" for _, status in self._runs.values()):
            raise LipreadError("training is already running, for this person or another")
        if not recordings.has_enough(MIN_RECORDINGS):
            raise LipreadError(f"record at least {MIN_RECORDINGS} prompts first")
        context = multiprocessing.get_context("spawn")
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_train, args=(recordings.folder, minutes, sender), daemon=True)
        process.start()
        sender.close()
        self._runs[profile] = process, {"state": "running", "stage": "Starting", "done": 0}
        threading.Thread(target=self._watch, args=(profile, receiver, self._runs[profile][1]), daemon=True).start()

    def cancel(self, profile: str) -> None:
        """Returns once the process has gone, and so no longer writes among the profile's files."""
        if self.status_of(profile)["state"] == "running":
            process, status = self._runs[profile]
            status["state"] = "cancelled"
            process.terminate()
            process.join()

    def close(self) -> None:
        for profile in list(self._runs):
            self.cancel(profile)

    def _watch(self, profile: str, receiver: "Connection[Any, Any]", status: Status) -> None:
        try:
            while (news := receiver.recv()) and status["state"] == "running":
                if model := news.pop("model", None):
                    self._profiles.change(profile, model.for_owner_of)
                status |= news
        except (EOFError, OSError, LipreadError) as error:
            if status["state"] == "running":
                status |= {"state": "failed", "message": str(error) or "Training stopped unexpectedly."}


def _train(folder: Path, minutes: float, sender: "Connection[Any, Any]") -> None:
    from lipread.corpus.recordings import find_recordings
    from lipread.parallel import Progress
    from lipread.training.options import TrainOptions
    from lipread.training.run import train

    def stage(name: str) -> Progress:
        return lambda done, total: sender.send({"stage": name, "done": done / total})

    # Crops of a person's face belong with their profile, and go when it is deleted.
    os.environ["LIPREAD_CACHE"] = str(folder / ".cache")
    try:
        # Always from the bundled model, which has never seen the sentences that are kept back.
        options, recordings = TrainOptions(Model.load(BUNDLED), minutes), find_recordings([folder])
        corpus = options.prepared(recordings, False, stage("Preparing"))
        sender.send({"skipped": [note.replace(f"{folder}{os.sep}", "") for note in corpus.skipped]})
        trained = train(corpus.examples, options, stage("Training"), videos=len(recordings))
        if not (trained and trained.verdict.after):
            raise LipreadError("too few of the recordings could be used; record more")
        verdict = trained.verdict
        kept = verdict.useful and not verdict.worse
        sender.send(
            {"state": "finished", "model": trained.model if kept else None, "kept": kept, "verdict": verdict.lines()}
        )
    except (LipreadError, OSError) as error:
        sender.send({"state": "failed", "message": str(error)})
