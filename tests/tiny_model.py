"""Builds a real, tiny ONNX model: a table of one random vector for each word."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

# The tokenizer knows this word and the table does not, so the model fails on it.
POISON = "poison"


def build(folder, meanings, *, dimension=32, seed=0):
    """`meanings` are groups of words that share a vector. All other words count for nothing."""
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
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.array(table, np.float32), "table")],
    )
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    save(model, folder / "model.onnx")
    return {"name": str(folder)}
