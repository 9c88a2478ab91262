"""MediaPipe's face models as ONNX graphs. Only the operators that they use are converted.

Pictures go in and results come out as in the originals, with channels last. In between, channels come first.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 17, 8
CHANNELS_FIRST, CHANNELS_LAST = (0, 3, 1, 2), (0, 2, 3, 1)
SAME_PADDING, FUSED_RELU = 0, 1
CHANNEL_BLOCK = 8
"""onnxruntime works on this many channels at once, so the maps between layers are filled out with empty ones."""


def converted(tflite, schema, grey=False):
    """`schema` is TensorFlow Lite's generated module. With `grey`, the graph takes one channel in place of three
    equal ones."""
    return _Converter(schema.ModelT.InitFromObj(schema.Model.GetRootAsModel(tflite, 0)), schema, grey).graph()


class _Converter:
    def __init__(self, model, schema, grey):
        self._model, (self._source,), self._grey = model, model.subgraphs, grey
        self._operators = {code: name.lower() for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
        self._types = {
            schema.TensorType.FLOAT32: "<f4",
            schema.TensorType.FLOAT16: "<f2",
            schema.TensorType.INT32: "<i4",
        }
        self._values, self._nodes, self._weights = {}, [], []

    def graph(self):
        (picture,), results = self._source.inputs, self._source.outputs
        shape = [*self._shape(picture)[:3], 1 if self._grey else 3]
        self._values[picture] = self._picture = self._node("Transpose", "picture", perm=CHANNELS_FIRST)
        for operator in self._source.operators:
            code = self._model.operatorCodes[operator.opcodeIndex]
            convert = getattr(self, "_" + self._operators[max(code.builtinCode, code.deprecatedBuiltinCode)])
            self._inputs, (self._output,), options = operator.inputs, operator.outputs, operator.builtinOptions
            value = convert(options, *map(self._value, operator.inputs))
            fused = getattr(options, "fusedActivationFunction", 0) == FUSED_RELU
            self._values[self._output] = self._node("Relu", value) if fused else value
        names = [self._as_original(result) for result in results]
        graph = helper.make_graph(
            self._nodes,
            "face",
            [helper.make_tensor_value_info("picture", TensorProto.FLOAT, shape)],
            [
                helper.make_tensor_value_info(n, TensorProto.FLOAT, self._shape(r))
                for n, r in zip(names, results, strict=True)
            ],
            self._weights,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)

    def _channels(self, tensor):
        own = self._shape(tensor)[3]
        is_result = own < CHANNEL_BLOCK or tensor in self._source.outputs
        return own if is_result else own + -own % CHANNEL_BLOCK

    def _shape(self, tensor):
        return self._source.tensors[tensor].shape.tolist()

    def _value(self, index):
        """The name of a result, or the array of a constant."""
        if index in self._values:
            return self._values[index]
        tensor = self._source.tensors[index]
        values = self._model.buffers[tensor.buffer].data.view(self._types[tensor.type])
        return _dense(values, tensor) if tensor.sparsity else values.reshape(tensor.shape)

    def _node(self, kind, *inputs, **attributes):
        names = []
        for value in inputs:
            if not isinstance(value, str):
                self._weights.append(numpy_helper.from_array(np.asarray(value), f"w{len(self._weights)}"))
            names.append(value if isinstance(value, str) else self._weights[-1].name)
        self._nodes.append(helper.make_node(kind, names, [f"n{len(self._nodes)}"], **attributes))
        return self._nodes[-1].output[0]

    def _as_original(self, tensor):
        value = self._values[tensor]
        return self._node("Transpose", value, perm=CHANNELS_LAST) if len(self._shape(tensor)) == 4 else value

    def _window(self, options, kernel):
        strides, sides = np.array([options.strideH, options.strideW]), np.array(self._shape(self._inputs[0])[1:3])
        pads = ((-(-sides // strides) - 1) * strides + kernel - sides).clip(0) * (options.padding == SAME_PADDING)
        return {
            "kernel_shape": kernel,
            "strides": strides.tolist(),
            "pads": [*(pads // 2).tolist(), *(pads - pads // 2).tolist()],
        }

    def _dequantize(self, _, weights):
        return weights.astype(np.float32)

    _densify = _dequantize

    def _conv_2d(self, options, maps, weights, bias):
        weights = weights.sum(axis=3, keepdims=True) if self._grey and maps == self._picture else weights
        before = weights.shape[3] if maps == self._picture else self._channels(self._inputs[0])
        window, after = self._window(options, weights.shape[1:3]), self._channels(self._output)
        weights = _filled(weights.transpose(CHANNELS_FIRST), after, before)
        return self._node("Conv", maps, weights, _filled(bias, after), **window)

    def _depthwise_conv_2d(self, options, maps, weights, bias):
        window, group = self._window(options, weights.shape[1:3]), self._channels(self._output)
        weights, bias = _filled(weights.transpose(3, 0, 1, 2), group), _filled(bias, group)
        return self._node("Conv", maps, weights, bias, group=group, **window)

    def _max_pool_2d(self, options, maps):
        return self._node("MaxPool", maps, **self._window(options, (options.filterHeight, options.filterWidth)))

    def _add(self, _, one, other):
        return self._node("Add", one, other)

    def _relu(self, _, maps):
        return self._node("Relu", maps)

    def _prelu(self, _, maps, slopes):
        # onnxruntime's own PRelu would take the maps out of its fast layout and back, which triples the time.
        slopes, group = slopes.reshape(-1, 1, 1, 1), slopes.size
        below = self._node("Relu", self._node("Conv", maps, -np.ones_like(slopes), group=group))
        return self._node("Add", self._node("Conv", below, 1 - slopes, group=group), maps)

    def _pad(self, _, maps, pads):
        if not pads[:3].any():
            # So would its Pad, where that adds channels.
            before, after = self._channels(self._inputs[0]), self._channels(self._output)
            copy = np.eye(after, before, dtype=np.float32)[..., None, None]
            return maps if after == before else self._node("Conv", maps, copy)
        return self._node("Pad", maps, pads[list(CHANNELS_FIRST)].T.ravel().astype(np.int64))

    def _resize_bilinear(self, _, maps, size):
        scales = np.float32([1, 1, *size / self._shape(self._inputs[0])[1:3]])
        return self._node("Resize", maps, "", scales, mode="linear")

    def _depth_to_space(self, options, maps):
        return self._node("DepthToSpace", maps, blocksize=options.blockSize)

    def _reshape(self, options, _, shape=None):
        shape = options.newShape if shape is None else shape
        return self._node("Reshape", self._as_original(self._inputs[0]), shape.astype(np.int64))

    def _concatenation(self, options, *parts):
        return self._node("Concat", *parts, axis=options.axis)


def _filled(weights, *lengths):
    """With zeros, to these lengths along the first axes."""
    filled = np.zeros((*lengths, *weights.shape[len(lengths) :]), weights.dtype)
    filled[tuple(map(slice, weights.shape))] = weights
    return filled


def _dense(values, tensor):
    """Sparse weights list the columns that each row uses, and only their last dimension is sparse."""
    rows = tensor.sparsity.dimMetadata[-1]
    assert tensor.sparsity.blockMap is None or not len(tensor.sparsity.blockMap)
    starts, columns = rows.arraySegments.values.astype(int), rows.arrayIndices.values
    dense = np.zeros((len(starts) - 1, tensor.shape[-1]), values.dtype)
    dense[np.repeat(np.arange(len(dense)), np.diff(starts)), columns] = values
    return dense.reshape(tensor.shape)
