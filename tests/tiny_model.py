"""Builds a real, tiny ONNX model: a table of one random vector for each word."""

import json

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

# The tokenizer knows this word and the table does not, so the model fails on it.
POISON = "poison"


def build(folder, meanings, *, dimension=32, seed=0, pools=False, as_constant=False, **saving):
    """`meanings` are groups of words that share a vector. All other words count for nothing.

    With `pools`, a second output has the first word's vector as the text's. With `as_constant`, the
    table is in a node and not among the initializers. The other options are those of `onnx.save`.
    """
    words = ["[UNK]", *(word for group in meanings for word in group), POISON]
    random = np.random.default_rng(seed)
    table = [np.zeros(dimension)]
    for group in meanings:
        table += [random.normal(size=dimension)] * len(group)
    # Each of these is in one of the sentences from which the daemon learns a model's baseline.
    for word in ("invoice", "otters", "server", "cello", "basalt", "eggs", "senate", "knee"):
        words.insert(-1, word)
        table.append(random.normal(size=dimension))
    table[0] = random.normal(size=dimension) / 1000

    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, "[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    weights = numpy_helper.from_array(np.array(table, np.float32), "table")
    nodes = [helper.make_node("Constant", [], ["table"], value=weights)] * as_constant
    nodes.append(helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"]))
    outputs = ["last_hidden_state"]
    if pools:
        outputs.append("sentence_embedding")
        nodes.append(helper.make_node("Constant", [], ["first"], value_int=0))
        nodes.append(helper.make_node("Gather", [outputs[0], "first"], [outputs[1]], axis=1))
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [] if as_constant else [weights],
    )
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    save(model, folder / "model.onnx", **saving)
    return {"name": str(folder)}


def build_bert(folder, width=32):
    """A one-layer BERT encoder with random weights, as safetensors."""
    build(folder, [("cat",), ("boat",), ("bread",)])
    (folder / "model.onnx").unlink()
    random, layer, tensors = np.random.default_rng(0), "encoder.layer.0", {}
    for table, rows in (("word", 16), ("position", 24), ("token_type", 2)):
        scale = 1 if table == "word" else 0.01
        tensors[f"embeddings.{table}_embeddings.weight"] = random.normal(0, scale, (rows, width))
    tensors["embeddings.word_embeddings.weight"][0] = 0
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        tensors[f"{name}.LayerNorm.weight"] = np.ones(width)
        tensors[f"{name}.LayerNorm.bias"] = np.zeros(width)
    attention = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for name in (*attention, "attention.output.dense", "intermediate.dense", "output.dense"):
        tensors[f"{layer}.{name}.weight"] = random.normal(0, 0.05, (width, width))
        tensors[f"{layer}.{name}.bias"] = np.zeros(width)
    tensors = {name: each.astype(np.float32) for name, each in tensors.items()}
    save_file(tensors, folder / "model.safetensors")
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "hidden_size": width,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "layer_norm_eps": 1e-12,
        "max_position_embeddings": 24,
    }
    (folder / "config.json").write_text(json.dumps(config))
    return {"name": str(folder)}
