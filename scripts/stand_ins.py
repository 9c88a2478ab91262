"""Checkpoints with the published Auto-AVSR layouts and random weights, for tests and benchmarks.

python scripts/stand_ins.py ../shared/auto-avsr LRS3_V_WER19.1 FOLDER
"""

import json
import shutil
import sys
import zlib
from collections import OrderedDict
from pathlib import Path

import numpy as np
import torch

from lipread.engines.avsr.settings import LanguageModelShape
from lipread.training.avsr.decoder import LanguageModel


def stand_in_tensor(recipe):
    if recipe["dtype"] != "float32":
        return torch.zeros(recipe["shape"], dtype=torch.int64)
    values = 2 * np.random.RandomState(zlib.crc32(recipe["name"].encode())).random_sample(recipe["shape"]) - 1
    if recipe.get("centre"):
        values -= values.mean(axis=tuple(range(1, values.ndim)), keepdims=True)
    values = recipe["offset"] + recipe["scale"] * values
    for place, amount in recipe.get("add", ()):
        values.flat[place] += amount
    return torch.from_numpy(values.astype(np.float32))


def write_stand_in(specification, layout, folder):
    """The checkpoint's path. Its model.json, if it has one, lies beside it."""
    described = json.loads((specification / "layouts" / f"{layout}.json").read_text(encoding="utf-8"))
    weights = OrderedDict((recipe["name"], stand_in_tensor(recipe)) for recipe in described["tensors"])
    folder.mkdir(parents=True, exist_ok=True)
    torch.save(weights, folder / described["file"], _use_new_zipfile_serialization=described["archive"] is not None)
    if described["config"]:
        shutil.copyfile(specification / "layouts" / described["config"], folder / "model.json")
    return folder / described["file"]


def write_download(narrow, folder):
    """The narrow network's folder, laid out as `models get` fetches it, with a tiny language model for its tokens."""
    shutil.copytree(narrow, folder)
    tokens = len(json.loads((folder / "model.json").read_text(encoding="utf-8"))["char_list"])
    (folder / "lm").mkdir()
    torch.save(LanguageModel(LanguageModelShape(8, 64, 1, 16, 1, tokens)).state_dict(), folder / "lm/model.pth")
    (folder / "lm/model.json").write_text('{"model_module": "transformer", "pos_enc": "none"}')
    return folder


if __name__ == "__main__":
    print(write_stand_in(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3])))
