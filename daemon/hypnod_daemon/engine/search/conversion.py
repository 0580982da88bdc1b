"""Makes a quantized ONNX graph from the safetensors of a BERT encoder.

Many sentence models are published, or mirrored, without an ONNX file. The usual exporter needs
PyTorch, which is several times the size of hypnod, and BERT is only a few kinds of layer.
"""

from __future__ import annotations

import json
import logging
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import load_file


def convert(weights: Path, target: Path) -> None:
    """Write the graph for `weights`, which has its config.json beside it, whole or not at all."""
    config = json.loads(weights.with_name("config.json").read_bytes())
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("it has no ONNX file, and only a BERT model can be converted to one")
    tensors = {name.removeprefix("bert."): each for name, each in load_file(weights).items()}
    logging.getLogger().addFilter(lambda record: "pre-processing" not in record.getMessage())
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        exact, quantized = Path(scratch, "exact.onnx"), Path(scratch, "quantized.onnx")
        onnx.save(_Bert(config, tensors).model(), exact)
        quantize_dynamic(exact, quantized, per_channel=True, reduce_range=True)
        quantized.replace(target)


class _Bert:
    """Builds the graph. It takes one text at a time, so it needs no padding or attention mask."""

    def __init__(self, config: dict[str, Any], tensors: dict[str, Any]) -> None:
        self._config = config
        self._tensors = tensors
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def model(self) -> onnx.ModelProto:
        inputs = {"input_ids": "word", "position_ids": "position", "token_type_ids": "token_type"}
        embeddings = [
            self._node("Gather", self._tensors[f"embeddings.{table}_embeddings.weight"], name)
            for name, table in inputs.items()
        ]
        state = self._normalize("embeddings", self._node("Sum", *embeddings))
        for number in range(self._config["num_hidden_layers"]):
            state = self._layer(f"encoder.layer.{number}", state)
        graph = helper.make_graph(
            self._nodes,
            "bert",
            [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"]) for name in inputs],
            [helper.make_tensor_value_info(state, TensorProto.FLOAT, [1, "n", "width"])],
            self._constants,
        )
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])

    def _layer(self, name: str, state: str) -> str:
        attended = self._attention(f"{name}.attention.self", state)
        state = self._residual(f"{name}.attention.output", attended, state)
        wide = self._dense(f"{name}.intermediate.dense", state)
        return self._residual(f"{name}.output", self._gelu(wide), state)

    def _attention(self, name: str, state: str) -> str:
        heads, width = self._config["num_attention_heads"], self._config["hidden_size"]

        def by_head(part: str, order: list[int]) -> str:
            shape = np.array([1, -1, heads, width // heads])
            split = self._node("Reshape", self._dense(f"{name}.{part}", state), shape)
            return self._node("Transpose", split, perm=order)

        scores = self._node("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        shares = self._node("Softmax", self._node("Div", scores, math.sqrt(width // heads)))
        mixed = self._node("MatMul", shares, by_head("value", [0, 2, 1, 3]))
        joined = self._node("Transpose", mixed, perm=[0, 2, 1, 3])
        return self._node("Reshape", joined, np.array([1, -1, width]))

    def _gelu(self, x: str) -> str:
        gate = self._node("Add", self._node("Erf", self._node("Div", x, math.sqrt(2))), 1.0)
        return self._node("Mul", self._node("Mul", x, gate), 0.5)

    def _residual(self, name: str, x: str, state: str) -> str:
        return self._normalize(name, self._node("Add", self._dense(f"{name}.dense", x), state))

    def _dense(self, name: str, x: str) -> str:
        product = self._node("MatMul", x, self._tensors[f"{name}.weight"].T)
        return self._node("Add", product, self._tensors[f"{name}.bias"])

    def _normalize(self, name: str, x: str) -> str:
        scale, bias = (self._tensors[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._node("LayerNormalization", x, scale, bias, epsilon=epsilon)

    def _node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add an operator, whose inputs are names or constants. Return the name of its output."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name
