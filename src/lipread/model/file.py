"""The model file: a zip of a JSON description, an ONNX network and any taught takes. Loading runs no code."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lipread.arrays import Pixels
from lipread.errors import ModelError
from lipread.files import DATA, StrPath, replacing
from lipread.language.grammar import END, START, Grammar
from lipread.language.jsgf import MAX_ARCS, Arc
from lipread.language.phonemes import PHONEME_IDS, Lexicon
from lipread.spectrum import SPECTRUM_SIZE
from lipread.video.mouths import CROP_HEIGHT, CROP_WIDTH

FORMAT, FORMAT_VERSION = "lipread-model", 1
BUNDLED = DATA / "bundled.lipread"
MAX_BYTES = 500_000_000
MAX_DESCRIPTION_BYTES = 50_000_000


@dataclass(frozen=True, eq=False)
class Take:
    """One showing of a phrase. It is kept as mouth crops, so that any later network can use it."""

    phrase: str
    crops: Pixels

    @property
    def name(self) -> str:
        return f"{zlib.crc32(self.crops.tobytes(), zlib.crc32(self.phrase.encode())):08x}"


@dataclass(frozen=True, eq=False)
class Model:
    network: bytes
    shape: dict[str, Any]
    """The network's settings, from which it can be rebuilt for further training."""
    reach: int
    lexicon: Lexicon
    """How the trained speaker says each word that the network has seen."""
    grammar: Grammar | None
    """What is read by default. With none, any English words."""
    voice: tuple[float, ...] | None
    """The trained speaker's mean spectrum."""
    provenance: dict[str, Any]
    takes: tuple[Take, ...] = ()
    name: str = ""
    """Whose profile this is, in the page."""

    @property
    def phrases(self) -> list[str]:
        return list(dict.fromkeys(take.phrase for take in self.takes))

    def trained_on(self) -> set[str]:
        """Fingerprints of the videos that this network, and any that it began as, was trained on."""
        found, record = set(), self.provenance
        while record:
            found |= set(record.get("recordings", ()))
            record = record.get("started_from", {})
        return found

    def save(self, path: StrPath) -> None:
        description = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "name": self.name,
            "shape": self.shape,
            "reach": self.reach,
            "lexicon": {word: [" ".join(way) for way in ways] for word, ways in self.lexicon.items()},
            "grammar": self.grammar and self.grammar.arcs,
            "voice": self.voice,
            "provenance": self.provenance,
            "takes": [take.phrase for take in self.takes],
        }
        if len(self.network) + sum(take.crops.nbytes for take in self.takes) > MAX_BYTES - MAX_DESCRIPTION_BYTES:
            raise ModelError(f"{path}: would pass the limit of {MAX_BYTES // 10**6} MB; remove some takes")
        with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr("model.json", json.dumps(description), zipfile.ZIP_DEFLATED)
            archive.writestr("network.onnx", self.network)
            for number, take in enumerate(self.takes):
                archive.writestr(f"takes/{number}", take.crops.tobytes())

    @classmethod
    def load(cls, path: StrPath | None = None) -> "Model":
        """The model in a file, or the bundled one."""
        file = BUNDLED if path in (None, "bundled") else Path(path or "")
        try:
            with zipfile.ZipFile(file) as archive:
                too_large = archive.getinfo("model.json").file_size > MAX_DESCRIPTION_BYTES
                if too_large or sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise ModelError(f"{file}: larger than the limit of {MAX_BYTES // 10**6} MB")
                saved = json.loads(archive.read("model.json"))
                if saved["format"] != FORMAT:
                    raise ValueError
                if saved["version"] > FORMAT_VERSION:
                    raise ModelError(f"{file}: made by a newer lipread (format {saved['version']}); upgrade to open it")
                return cls._from_saved(saved, archive)
        except ModelError:
            raise
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise ModelError(f"{file}: {str(error.strerror).lower()}") from error
        except Exception as error:
            raise ModelError(f"{file}: not a lipread model, or a damaged one") from error

    @classmethod
    def _from_saved(cls, saved: dict[str, Any], archive: zipfile.ZipFile) -> "Model":
        lexicon = {str(word): tuple(tuple(way.split()) for way in ways) for word, ways in saved["lexicon"].items()}
        arcs = tuple(Arc(int(a), int(b), str(word), float(score)) for a, b, word, score in saved["grammar"] or ())
        voice = tuple(map(float, saved["voice"])) if saved["voice"] else None
        takes = tuple(
            Take(str(phrase), np.frombuffer(archive.read(f"takes/{n}"), np.uint8).reshape(-1, CROP_HEIGHT, CROP_WIDTH))
            for n, phrase in enumerate(saved["takes"])
        )
        sound = (
            all(ways and all(way and PHONEME_IDS.keys() >= set(way) for way in ways) for ways in lexicon.values())
            and len(arcs) <= MAX_ARCS
            and all(a.source != END and a.target != START and a.word for a in arcs)
            and (not arcs or _is_connected(arcs))
            and (voice is None or len(voice) == SPECTRUM_SIZE)
            and all(len(take.crops) for take in takes)
            and 0 <= saved["reach"] < 1000
        )
        if not sound:
            raise ValueError
        grammar = Grammar(arcs) if arcs else None
        network = archive.read("network.onnx")
        return cls(
            network,
            dict(saved["shape"]),
            int(saved["reach"]),
            lexicon,
            grammar,
            voice,
            dict(saved["provenance"]),
            takes,
            str(saved["name"]),
        )


def _is_connected(arcs: tuple[Arc, ...]) -> bool:
    nodes = {node for arc in arcs for node in (arc.source, arc.target)}
    return {START, END} <= nodes == set(range(len(nodes)))
