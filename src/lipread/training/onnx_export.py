"""From a PyTorch module to an ONNX graph."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

OPSET = 18


def exported(module: nn.Module, inputs: Mapping[str, tuple[Tensor, Sequence[int]]], outputs: Sequence[str]) -> bytes:
    """inputs: for each name, an example and the axes whose length varies."""
    graph = io.BytesIO()
    torch.onnx.register_custom_op_symbolic("aten::linear", _linear, OPSET)  # type: ignore[attr-defined]
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but takes a fraction of the new one's time.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            tuple(example for example, _ in inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: {axis: f"{name}_{axis}" for axis in axes} for name, (_, axes) in inputs.items()},
            opset_version=OPSET,
            dynamo=False,
        )
    return graph.getvalue()


def _linear(graph: Any, states: Any, weight: Any, bias: Any) -> Any:
    """Never a Gemm with transposed weights, which quantising would copy. onnxruntime joins the two steps again."""
    product = graph.op("MatMul", states, graph.op("Transpose", weight, perm_i=[1, 0]))
    return product if bias.node().mustBeNone() else graph.op("Add", product, bias)
