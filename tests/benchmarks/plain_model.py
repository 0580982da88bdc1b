"""The default model with nothing of hypnod around it, for the peers and for precomputing."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DIMENSION = 384


def fetch(name):
    return try_to_load_from_cache(REPOSITORY, name) or hf_hub_download(REPOSITORY, name)


class PlainModel:
    def __init__(self):
        self.tokenizer = Tokenizer.from_file(fetch("tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(512)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(fetch("onnx/model_quantized.onnx"), options)

    def embed(self, text):
        ids = np.array([self.tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        vector = self.session.run(None, feed)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)
