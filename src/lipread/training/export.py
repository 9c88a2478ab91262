"""Between PyTorch's network and the ONNX one in a model file, which keeps every weight under its own name."""

import io
import warnings
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from lipread.errors import ModelError
from lipread.model.file import Model
from lipread.model.outputs import Outputs
from lipread.training.network import LipNetwork, NetworkShape, middle_view
from lipread.video.mouths import CROP_HEIGHT, CROP_WIDTH

PREFIX = "network."


class _OneClip(nn.Module):
    def __init__(self, network: LipNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        return tuple(output[0] for output in self.network(middle_view(crops[None])))


def to_onnx(network: LipNetwork) -> bytes:
    copy = LipNetwork(network.shape)
    copy.load_state_dict(network.state_dict())
    names = list(Outputs.__dataclass_fields__)
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but takes a fraction of the new one's time.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _OneClip(copy).eval(),
            (torch.zeros(5, CROP_HEIGHT, CROP_WIDTH, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["crops"],
            output_names=names,
            dynamic_axes={name: {0: "frames"} for name in ["crops", *names]},
            # Folding would rename and merge weights; onnxruntime does it on loading anyway.
            do_constant_folding=False,
            opset_version=18,
            dynamo=False,
        )
    return file.getvalue()


def from_model(model: Model) -> LipNetwork:
    try:
        shape: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in model.shape.items()}
        network = LipNetwork(NetworkShape(**shape))
        graph = onnx.load_model_from_string(model.network).graph
        saved = {w.name: numpy_helper.to_array(w) for w in graph.initializer if not w.external_data}
        # The exporter stores equal weights once.
        saved |= {n.output[0]: saved[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in saved}
        with torch.no_grad():
            for name, weight in network.state_dict().items():
                if weight.is_floating_point():
                    weight.copy_(torch.tensor(saved[PREFIX + name]))
    except Exception as error:
        raise ModelError("this model's network cannot be trained further; train with --from none") from error
    return network
