"""Small real networks in ONNX files, and the same arithmetic in NumPy."""

from importlib.util import find_spec

import numpy as np
import pytest

needs_the_extra = pytest.mark.skipif(
    not all(map(find_spec, ("onnx", "onnxruntime", "torch", "transformers"))), reason="needs the extra `networks`"
)
SIDE, PATCH, FILTERS, DIMENSIONS = 32, 8, 6, 24


def weights(seed, channels=3):
    rng = np.random.default_rng(seed)
    shapes = (FILTERS, channels, PATCH, PATCH), (FILTERS * (SIDE // PATCH) ** 2, DIMENSIONS)
    return [rng.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]


def write_onnx(path, seed=0, shape=("batch", 3, SIDE, SIDE), external=False):
    """A convolution, a rectifier named `features`, and a dense layer."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    channels_last = shape[3] in (1, 3)
    filters, dense = weights(seed, shape[3 if channels_last else 1])
    nodes = [
        helper.make_node("Transpose", ["picture"], ["planes"], perm=[0, 3, 1, 2] if channels_last else [0, 1, 2, 3]),
        helper.make_node("Conv", ["planes", "filters"], ["filtered"], strides=[PATCH, PATCH]),
        helper.make_node("Relu", ["filtered"], ["features"]),
        helper.make_node("Flatten", ["features"], ["flat"]),
        helper.make_node("MatMul", ["flat", "dense"], ["code"]),
    ]
    graph = helper.make_graph(
        nodes,
        "small",
        [helper.make_tensor_value_info("picture", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("code", TensorProto.FLOAT, [shape[0], DIMENSIONS])],
        [numpy_helper.from_array(filters, "filters"), numpy_helper.from_array(dense, "dense")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, str(path), save_as_external_data=external, location=f"{path.name}.data")
    return path


def by_hand(values, seed=0):
    """The features and the code of a normalised picture, (SIDE, SIDE, channels)."""
    filters, dense = weights(seed, values.shape[2])
    patches = values.reshape(SIDE // PATCH, PATCH, SIDE // PATCH, PATCH, -1)
    features = np.einsum("yixjc,fcij->fyx", patches, filters).clip(0).ravel()
    return features, features @ dense
