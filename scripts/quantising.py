"""The small network's graph in int8, as the bundled model ships. Its weights for training stay as they are."""

import logging
from dataclasses import replace

import numpy as np
import onnx

from lipread.engines.small.search import SearchSettings
from lipread.model.network import GRAPH
from lipread.runtime import runtime
from lipread.training.small.export import described, from_model


class _Samples:
    def __init__(self, crops):
        self._inputs = ({"crops": own} for own in crops)

    def get_next(self):
        return next(self._inputs, None)


def quantised(model, crops, scratch):
    """Ranges are fixed from these crops, so an output does not depend on how a video is cut into chunks."""
    runtime()
    from onnxruntime.quantization import QuantType, quant_pre_process, quantize_static

    settings = model.network.settings
    network = described(from_model(model), np.array(settings["log_priors"]), SearchSettings(**settings["search"]))
    exact, folded, quick = (scratch / f"{name}.onnx" for name in ("exact", "folded", "quick"))
    exact.write_bytes(network.parts[GRAPH])
    quant_pre_process(exact, folded, skip_symbolic_shape=True)
    graph = onnx.load(folded).graph
    weights = {weight.name for weight in graph.initializer}
    # The first convolution sees faint deltas, and is no quicker in int8.
    layers = [node.name for node in graph.node if "/picture." in node.name][2:]
    layers += [node.name for node in graph.node if node.op_type == "MatMul" and node.input[1] in weights]
    logging.disable(logging.WARNING)
    # Seven-bit weights cannot overflow on processors with no VNNI.
    options = {"per_channel": True, "reduce_range": True, "activation_type": QuantType.QUInt8}
    quantize_static(folded, quick, _Samples(crops), nodes_to_quantize=layers, **options)
    return replace(model, network=replace(network, parts={**network.parts, GRAPH: quick.read_bytes()}))
