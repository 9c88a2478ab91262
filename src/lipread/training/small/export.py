"""Between PyTorch's network and a model file's, which is a graph to run and weights to train further."""

from dataclasses import asdict
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from lipread.arrays import Floats
from lipread.engines.small.outputs import OUTPUTS
from lipread.engines.small.search import SearchSettings
from lipread.errors import ModelError
from lipread.language.phonemes import PHONEMES
from lipread.model.file import Model
from lipread.model.network import GRAPH, SMALL, WEIGHTS, Network, packed, unpacked
from lipread.training.onnx_export import exported
from lipread.training.small.network import LipNetwork, NetworkShape, middle_view
from lipread.video.crops import STEADY


class _OneClip(nn.Module):
    def __init__(self, network: LipNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        return tuple(output[0] for output in self.network(middle_view(crops[None])))


def described(network: LipNetwork, log_priors: Floats, search: SearchSettings) -> Network:
    """Matrices are kept at half precision, and the graph is made from those, so that both compute the same."""
    weights = {name: (w.half() if w.ndim > 1 else w).cpu().contiguous() for name, w in network.state_dict().items()}
    copy = LipNetwork(network.shape)
    copy.load_state_dict(weights)
    graph = exported(_OneClip(copy), {"crops": (torch.zeros(5, *STEADY.shape, dtype=torch.uint8), [0])}, OUTPUTS)
    settings: dict[str, Any] = {
        "shape": asdict(network.shape),
        "context": network.shape.context,
        "search": asdict(search),
    }
    settings["log_priors"] = log_priors.round(3).tolist()
    parts = {GRAPH: graph, WEIGHTS: packed({name: weight.numpy() for name, weight in weights.items()})}
    return Network(SMALL, STEADY, PHONEMES, OUTPUTS, settings, parts=parts)


def from_model(model: Model) -> LipNetwork:
    parts = model.network.parts
    try:
        saved = model.network.settings["shape"]
        shape: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in saved.items()}
        network = LipNetwork(NetworkShape(**shape))
        weights = unpacked(parts[WEIGHTS]) if WEIGHTS in parts else _format_1_weights(parts[GRAPH])
        own = network.state_dict()
        network.load_state_dict(own | {n: torch.tensor(weights[n]) for n in own if own[n].is_floating_point()})
    except Exception as error:
        raise ModelError("this model's network cannot be trained further; train with --from none") from error
    return network


def _format_1_weights(saved: bytes) -> dict[str, Floats]:
    """Format 1 had no weights but its graph's, which kept their names."""
    graph = onnx.load_model_from_string(saved).graph
    found = {w.name: numpy_helper.to_array(w) for w in graph.initializer if not w.external_data}
    # The exporter stores equal weights once.
    found |= {n.output[0]: found[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in found}
    return {name.removeprefix("network."): weight for name, weight in found.items()}
