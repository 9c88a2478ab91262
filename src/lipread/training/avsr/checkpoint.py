"""Reading a published checkpoint and its settings. No code from the file is run."""

import hashlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import nn

from lipread.engines.avsr.settings import LanguageModelShape, Shape
from lipread.errors import ModelError
from lipread.files import read_text
from lipread.language.tokens import read_units
from lipread.model.catalogue import UNIGRAM_TOKENS
from lipread.training.avsr.decoder import LanguageModel
from lipread.training.avsr.frontend import Frontend
from lipread.training.avsr.network import Recogniser, take_weights
from lipread.training.weights_file import Weights, read_weights

Module = TypeVar("Module", bound=nn.Module)
Config = dict[str, Any]
HEAD_CHANNELS = 64
ZOO_FRONTEND = "encoder.frontend."
BASE_PREFIXES = {"frontend.": ZOO_FRONTEND, "proj_encoder.": "encoder.embed.0."}
SUPPORTED: dict[str, tuple[object, ...]] = {
    "transformer_input_layer": ("conv3d",),
    "transformer_encoder_attn_layer_type": ("rel_mha", "legacy_rel_mha"),
    "macaron_style": (True,),
    "use_cnn_module": (True,),
    "zero_triu": (False, None),
    "relu_type": ("swish", None),
    "labels_type": ("unigram5000", "char", None),
    "a_upsample_ratio": (1, None),
}
SUPPORTED_LM: dict[str, tuple[object, ...]] = {"model_module": ("transformer",), "pos_enc": ("none",)}


@dataclass(frozen=True)
class Checkpoint:
    frontend: Frontend
    recogniser: Recogniser
    symbols: tuple[str, ...]
    base_layout: bool
    sha256: str


def read_checkpoint(path: Path, tokens: Path | None) -> Checkpoint:
    weights = read_weights(path)
    base_layout = "proj_encoder.weight" in weights
    # A base file has no settings, so any beside it are another model's.
    config = {} if base_layout else _config(path, SUPPORTED)
    for old, new in BASE_PREFIXES.items() if base_layout else ():
        weights = {new + n.removeprefix(old) if n.startswith(old) else n: tensor for n, tensor in weights.items()}
    sizes = _Sizes(path, weights)
    shape = Shape(
        channels=tuple(sizes.of(f"{ZOO_FRONTEND}trunk.layer{n}.0.conv1.weight") for n in (1, 2, 3, 4)),
        width=sizes.of("encoder.embed.0.weight"),
        heads=sizes.of("encoder.encoders.0.self_attn.pos_bias_u"),
        hidden=sizes.of("encoder.encoders.0.feed_forward.w_1.weight"),
        blocks=sizes.count("encoder.encoders"),
        kernel=sizes.of("encoder.encoders.0.conv_module.depthwise_conv.weight", -1),
        decoder_hidden=sizes.of("decoder.decoders.0.feed_forward.w_1.weight"),
        decoder_blocks=sizes.count("decoder.decoders"),
        tokens=sizes.of("ctc.ctc_lo.weight"),
        legacy_positions=not base_layout
        and (config["transformer_encoder_attn_layer_type"] != "rel_mha" or config.get("rel_pos_type") is None),
    )
    names = ("adim", "aheads", "eunits", "elayers", "cnn_module_kernel", "dunits", "dlayers")
    found = (
        shape.width,
        shape.heads,
        shape.hidden,
        shape.blocks,
        shape.kernel,
        shape.decoder_hidden,
        shape.decoder_blocks,
    )
    _check_sizes(path, config, dict(zip(names, found, strict=True)))
    symbols = _symbols(path, config, tokens, shape.tokens)
    front = {n.removeprefix(ZOO_FRONTEND): weights.pop(n) for n in list(weights) if n.startswith(ZOO_FRONTEND)}
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    frontend = _filled(path, lambda: Frontend(shape.channels), front)
    return Checkpoint(frontend, _filled(path, lambda: Recogniser(shape), weights), symbols, base_layout, sha256)


def read_language_model(path: Path, symbols: tuple[str, ...]) -> tuple[LanguageModel, LanguageModelShape]:
    weights = read_weights(path)
    sizes = _Sizes(path, weights, "language model")
    embedding, config = sizes.of("embed.weight", 1), _config(path, SUPPORTED_LM)
    width, hidden = sizes.of("encoder.embed.0.weight"), sizes.of("encoder.encoders.0.feed_forward.w_1.weight")
    heads, blocks = config.get("head", width // HEAD_CHANNELS), sizes.count("encoder.encoders")
    if not isinstance(heads, int) or heads < 1 or width % heads:
        raise ModelError(f"{path}: head = {heads} in its model.json does not divide its width of {width}")
    shape = LanguageModelShape(embedding, width, heads, hidden, blocks, sizes.of("embed.weight"))
    _check_sizes(path, config, {"embed_unit": embedding, "att_unit": width, "unit": hidden, "layer": blocks})
    listed = config.get("char_list_dict") or {}
    if shape.tokens != len(symbols) or (len(listed) == len(symbols) and set(listed) != set(symbols)):
        raise ModelError(f"{path}: its {shape.tokens} tokens are not the checkpoint's {len(symbols)}")
    return _filled(path, lambda: LanguageModel(shape), weights), shape


def _config(checkpoint: Path, supported: dict[str, tuple[object, ...]]) -> Config:
    path = checkpoint.with_name("model.json")
    if not path.is_file():
        raise ModelError(f"{checkpoint}: needs the model.json that was published with it, in the same folder")
    try:
        saved = json.loads(read_text(path))
        config = dict(saved[2] if isinstance(saved, list) else saved)
    except (ValueError, TypeError, IndexError, RecursionError) as error:
        raise ModelError(f"{path}: not the settings of a model") from error
    for name, allowed in supported.items():
        if config.get(name) not in allowed:
            asked, wanted = json.dumps(config.get(name)), json.dumps(allowed[0])
            raise ModelError(f"{path}: {name} = {asked} is not implemented; lipread needs {wanted}")
    return config


@dataclass(frozen=True)
class _Sizes:
    path: Path
    weights: Weights
    kind: str = "visual speech model"

    def of(self, name: str, axis: int = 0) -> int:
        if name not in self.weights or self.weights[name].ndim < 2 or not self.weights[name].numel():
            raise ModelError(f"{self.path}: not an Auto-AVSR {self.kind}, since it lacks the tensor {name}")
        return self.weights[name].shape[axis]

    def count(self, prefix: str) -> int:
        return len({found[1] for name in self.weights if (found := re.match(rf"{prefix}\.(\d+)\.", name))})


def _check_sizes(path: Path, config: Config, found: dict[str, int]) -> None:
    for name, size in found.items():
        if config.get(name, size) != size:
            raise ModelError(f"{path}: its model.json has {name} = {config[name]}, but its tensors have {size}")


def _symbols(path: Path, config: Config, tokens: Path | None, count: int) -> tuple[str, ...]:
    if tokens or not config or config.get("labels_type") == "unigram5000":
        tokens = tokens or path.with_name(UNIGRAM_TOKENS.name)
        if not tokens.is_file():
            raise ModelError(f"{tokens}: no such file; give --tokens the list published at {UNIGRAM_TOKENS.url}")
        symbols = read_units(tokens)
    else:
        symbols = tuple(map(str, config.get("char_list") or ()))
    if len(symbols) != count:
        source = tokens or "the char_list in its model.json"
        raise ModelError(f"{path}: has {count} tokens, but {source} gives {len(symbols)}")
    return symbols


def _filled(path: Path, make: Callable[[], Module], weights: Weights) -> Module:
    with torch.device("meta"):
        module = make()
    own = module.state_dict()
    weights = {name: torch.tensor(0) for name in own if name.endswith("num_batches_tracked")} | weights
    for name in sorted(own.keys() | weights.keys()):
        if name not in own:
            raise ModelError(f"{path}: the tensor {name} belongs to a layer that is not implemented")
        if name not in weights or weights[name].squeeze().shape != own[name].squeeze().shape:
            raise ModelError(f"{path}: the tensor {name} is missing, or has the wrong shape")
        if not weights[name].isfinite().all():
            raise ModelError(f"{path}: the tensor {name} is damaged")
    take_weights(module, weights)
    return module
