"""The model file: a zip of a JSON description, a network or the name of one, and any takes. Loading runs no code."""

import json
import zipfile
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from lipread.errors import ModelError
from lipread.files import StrPath, replacing
from lipread.language.grammar import END, START, Grammar
from lipread.language.jsgf import MAX_ARCS, Arc
from lipread.language.phonemes import PHONEME_IDS, Lexicon
from lipread.model import store
from lipread.model.calibration import GRAMMAR, OPEN, Calibration
from lipread.model.catalogue import CATALOGUE
from lipread.model.migrations import from_format_1
from lipread.model.network import Base, Network
from lipread.model.takes import Take, with_one_spelling
from lipread.spectrum import SPECTRUM_SIZE
from lipread.video.crops import Alignment, Crop, Views

FORMAT, FORMAT_VERSION = "lipread-model", 2
MAX_BYTES = 1_500_000_000
MAX_DESCRIPTION_BYTES = 50_000_000
RECORDINGS = "recordings/"
"""An exported profile holds these too. They are no part of the model, and are never unpacked here."""
MAX_CROP_SIDE, MAX_CROP_SPAN = 512, 4


@dataclass(frozen=True, eq=False)
class Model:
    """A network, how to read with it, and any phrases that it has been taught."""

    network: Network
    calibration: dict[str, Calibration]
    provenance: dict[str, Any]
    lexicon: Lexicon = field(default_factory=dict)
    """How the trained speaker says each word that the network has seen."""
    grammar: Grammar | None = None
    """What is read by default. With none, any words."""
    voice: tuple[float, ...] | None = None
    """The trained speaker's mean spectrum."""
    takes: tuple[Take, ...] = ()
    name: str = ""
    """Whose profile this is, in the page."""
    typed_phrases: tuple[str, ...] = ()
    """That person's phrases with no takes, for a large model to choose among."""

    @property
    def phrases(self) -> list[str]:
        """The taught phrases, in the order that they were taught."""
        return list(dict.fromkeys(take.phrase for take in self.takes))

    def for_owner_of(self, other: "Model") -> "Model":
        """This network with the other's name, takes and typed phrases."""
        return replace(self, takes=other.takes, name=other.name, typed_phrases=other.typed_phrases)

    def trained_on(self) -> set[str]:
        """Fingerprints of the videos that this network, and any that it began as, was trained on."""
        found, record = set(), self.provenance
        while record:
            found |= set(record.get("recordings", ()))
            record = record.get("started_from", {})
        return found

    def save(self, path: StrPath) -> None:
        """Write a model file, which takes the place of any at `path` only once it is whole."""
        network, members = self.network, dict(self.network.parts)
        description = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "name": self.name,
            "typed_phrases": self.typed_phrases,
            "network": asdict(network) | {"parts": list(network.parts)},
            "calibration": {way: asdict(calibration) for way, calibration in self.calibration.items()},
            "lexicon": {word: [" ".join(one) for one in all_said] for word, all_said in self.lexicon.items()},
            "grammar": self.grammar and self.grammar.arcs,
            "voice": self.voice,
            "provenance": self.provenance,
            "takes": [_take_saved(take, f"takes/{n}", network, members) for n, take in enumerate(self.takes)],
        }
        if sum(map(len, members.values())) > MAX_BYTES - MAX_DESCRIPTION_BYTES:
            raise ModelError(f"{path}: would pass the limit of {MAX_BYTES // 10**6:,} MB; remove some takes")
        with replacing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr("model.json", json.dumps(description), zipfile.ZIP_DEFLATED)
            for name, contents in members.items():
                archive.writestr(name, contents)

    @classmethod
    def load(cls, path: StrPath | None = None) -> "Model":
        """The model in a file, or of a name, or else the default one."""
        file = store.locate(path)
        try:
            with zipfile.ZipFile(file) as archive:
                too_large = archive.getinfo("model.json").file_size > MAX_DESCRIPTION_BYTES
                if (
                    too_large
                    or sum(m.file_size for m in archive.infolist() if not m.filename.startswith(RECORDINGS)) > MAX_BYTES
                ):
                    raise ModelError(f"{file}: larger than the limit of {MAX_BYTES // 10**6:,} MB")
                saved = json.loads(archive.read("model.json"))
                if saved["format"] != FORMAT:
                    raise ValueError
                if saved["version"] > FORMAT_VERSION:
                    raise ModelError(f"{file}: made by a newer lipread (format {saved['version']}); upgrade to open it")
                return _model_from(from_format_1(saved) if saved["version"] == 1 else saved, archive)
        except ModelError:
            raise
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise ModelError(f"{file}: {str(error.strerror).lower()}") from error
        except Exception as error:
            raise ModelError(f"{file}: not a lipread model, or a damaged one") from error


def stored_base(base: Base) -> tuple[Path, Network]:
    """The folder and the description of a large model, under whichever name it has here."""
    for name in sorted(store.installed(), key=lambda name: name != base.name):
        network = Model.load(store.model_file(name)).network
        if network.base and network.base.sha256 == base.sha256:
            return store.models_folder() / name, network
    fix = f"get {base.name}" if base.name in CATALOGUE else f"import CHECKPOINT --name {base.name}"
    raise ModelError(
        f'this model needs "{base.name}" (checkpoint SHA-256 {base.sha256[:12]}…): run `lipread models {fix}`'
    )


GivenModel = Model | StrPath | None


def model_of(given: GivenModel) -> Model:
    return given if isinstance(given, Model) else Model.load(given)


def _take_saved(take: Take, place: str, network: Network, members: dict[str, bytes]) -> dict[str, Any]:
    """Adds the take's contents to `members`, and gives its description."""
    views, embedding = {}, take.embeddings.get(network.identity) if network.base else None
    for number, (crop, pixels) in enumerate(take.views.by_crop.items()):
        views[f"{place}/{number}"], members[f"{place}/{number}"] = asdict(crop), pixels.tobytes()
    if embedding is not None:
        members[f"{place}/embedding"] = embedding.astype("<f4").tobytes()
    return {
        "phrase": take.phrase,
        "source": take.source,
        "views": views,
        "embedding": None if embedding is None else f"{place}/embedding",
    }


def _take_from(saved: dict[str, Any], archive: zipfile.ZipFile, network: Network) -> Take:
    crops = {member: _crop_from(crop) for member, crop in saved["views"].items()}
    views = Views({c: np.frombuffer(_member(archive, m), np.uint8).reshape(-1, *c.shape) for m, c in crops.items()})
    if not len(views) or any(len(pixels) != len(views) for pixels in views.by_crop.values()):
        raise ValueError
    take = Take(str(saved["phrase"]), views, str(saved["source"]))
    if saved["embedding"]:
        take.embeddings[network.identity] = np.frombuffer(_member(archive, saved["embedding"]), "<f4").reshape(
            len(views), -1
        )
    return take


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if name.startswith(RECORDINGS):
        raise ValueError
    return archive.read(name)


def _crop_from(saved: dict[str, Any]) -> Crop:
    crop = Crop(int(saved["width"]), int(saved["height"]), Alignment(saved["alignment"]), saved["span"], saved["drop"])
    if not (0 < min(crop.shape) <= max(crop.shape) <= MAX_CROP_SIDE and abs(crop.drop) < crop.span < MAX_CROP_SPAN):
        raise ValueError
    return crop


def _network_from(saved: dict[str, Any], archive: zipfile.ZipFile) -> Network:
    return Network(
        str(saved["engine"]),
        _crop_from(saved["crop"]),
        tuple(map(str, saved["symbols"])),
        tuple(map(str, saved["outputs"])),
        dict(saved["settings"]),
        str(saved["language"]),
        int(saved["fps"]),
        {name: _member(archive, name) for name in saved["parts"]},
        Base(str(saved["base"]["name"]), str(saved["base"]["sha256"])) if saved["base"] else None,
    )


def _calibration_from(saved: dict[str, Any]) -> Calibration:
    parts = ("weights", "floors", "sentence_weights")
    weights, floors, of_sentence = ({str(n): float(v) for n, v in saved.get(part, {}).items()} for part in parts)
    return Calibration(weights, float(saved["min_sentence"]), float(saved["min_word"]), floors, of_sentence)


def _model_from(saved: dict[str, Any], archive: zipfile.ZipFile) -> Model:
    lexicon = {str(word): tuple(tuple(one.split()) for one in said) for word, said in saved["lexicon"].items()}
    arcs = tuple(Arc(int(a), int(b), str(word), float(score)) for a, b, word, score in saved["grammar"] or ())
    voice = tuple(map(float, saved["voice"])) if saved["voice"] else None
    sound = (
        all(said and all(one and PHONEME_IDS.keys() >= set(one) for one in said) for said in lexicon.values())
        and len(arcs) <= MAX_ARCS
        and all(a.source != END and a.target != START and a.word for a in arcs)
        and (not arcs or _is_connected(arcs))
        and (voice is None or len(voice) == SPECTRUM_SIZE)
    )
    if not sound:
        raise ValueError
    network = _network_from(saved["network"], archive)
    return Model(
        network,
        {way: _calibration_from(saved["calibration"][way]) for way in (GRAMMAR, OPEN)},
        dict(saved["provenance"]),
        lexicon,
        Grammar(arcs) if arcs else None,
        voice,
        with_one_spelling(_take_from(take, archive, network) for take in saved["takes"]),
        str(saved["name"]),
        tuple(map(str, saved["typed_phrases"])),
    )


def _is_connected(arcs: tuple[Arc, ...]) -> bool:
    nodes = {node for arc in arcs for node in (arc.source, arc.target)}
    return {START, END} <= nodes == set(range(len(nodes)))
