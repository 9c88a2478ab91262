"""What the three studies share: choosing clips, resuming finished runs, and writing results."""

import json
import random
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lipread.corpus.cache import entry_path, filled
from lipread.corpus.recordings import Recording, find_recordings
from lipread.files import write_text
from lipread.parallel import Progress


@dataclass(frozen=True)
class Study:
    data: Sequence[Path]
    output: Path
    limit: int | None
    stage: Callable[[str], AbstractContextManager[Progress]]
    note: Callable[[str], None]
    script: Path | None = None

    def recordings(self) -> list[Recording]:
        """With a limit, speakers take turns, so that it falls on those with the most clips."""
        recordings = find_recordings(self.data, self.script)
        random.Random(0).shuffle(recordings)
        taken: Counter[str] = Counter()
        turns = []
        for recording in recordings:
            turns.append(taken[recording.speaker])
            taken[recording.speaker] += 1
        return [recordings[i] for i in sorted(range(len(turns)), key=turns.__getitem__)[: self.limit]]

    def main_speakers_recordings(self) -> list[Recording]:
        recordings = replace(self, limit=None).recordings()
        speaker = Counter(recording.speaker for recording in recordings).most_common(1)[0][0]
        return [recording for recording in recordings if recording.speaker == speaker][: self.limit]

    def write(self, results: dict[str, Any], rows: Sequence[Sequence[str]], notes: Sequence[str]) -> str:
        lines = [f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
        table = "\n".join([*lines, "", *notes, ""])
        write_text(self.output / "results.json", json.dumps(results | {"notes": notes}, indent=1))
        write_text(self.output / "table.md", table)
        return table


def remembered(run: Callable[[], Any], *key: object) -> Any:
    """The run's result, which must suit JSON, from the cache if it has finished before."""
    entry = filled(entry_path("papers", *key), lambda folder: write_text(folder / "result.json", json.dumps(run())))
    return json.loads((entry / "result.json").read_text(encoding="utf-8"))
