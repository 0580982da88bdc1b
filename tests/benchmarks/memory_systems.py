"""mem0 and mcp-memory-service behind the interface of systems.py, with hypnod's model and no LLM.

Both go on with a worse search when a part is missing, so each checks that it has all of its own.
"""

import asyncio
import atexit
import logging
import os
import sys
import warnings

ROLES = ("user", "assistant")


def with_name(speaker, text):
    """Neither searches by speaker, so a person's name goes into the text."""
    return text if speaker in ROLES else f"{speaker}: {text}"


class Embedder:
    """The plain model, under the names by which the two call theirs."""

    embedding_dimension = 384

    def __init__(self):
        from .plain_model import PlainModel

        self.model = PlainModel()

    def embed(self, text, _action=None):
        return self.model.embed(text).tolist()

    def embed_batch(self, texts, _action=None):
        return [self.embed(text) for text in texts]

    def encode(self, texts, **_options):
        return [self.model.embed(text) for text in texts]


class MemoryPeer:
    """`tell` stores a turn of a chat, and `ask` gives the numbers of the best turns."""

    def warm_up(self):
        self.ask("warm", 1)

    def add(self, number, text):
        self.tell(number, "user", text, "bench")

    def search(self, query, _where=None):
        return self.ask(query, 10)


class Mem0(MemoryPeer):
    """The library on its default store, a local Qdrant, with the hybrid search of `mem0ai[nlp]`."""

    def __init__(self, place):
        os.environ["MEM0_DIR"] = place
        from fastembed import SparseTextEmbedding
        from mem0 import Memory
        from mem0.utils.spacy_models import get_nlp_lemma
        from spacy.lang.en import STOP_WORDS

        warnings.filterwarnings("ignore", "Payload indexes have no effect")
        store = {"path": f"{place}/qdrant", "on_disk": True, "embedding_model_dims": 384}
        # It makes two clients of OpenAI's whatever it is asked to do. They are dropped unused.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        self.memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": f"{place}/history.db",
                "embedder": unused,
                "llm": unused,
            }
        )
        self.memory.embedding_model, self.memory.llm = Embedder(), None
        # Its own encoder, but for the download of a list of stop words. It drops spaCy's anyway.
        self.memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=place, stopwords=STOP_WORDS
        )
        atexit.register(self.memory.vector_store.client.close)
        assert get_nlp_lemma(), "mem0 could not fetch spaCy's en_core_web_sm"

    def tell(self, number, speaker, text, session):
        message = {
            "role": speaker if speaker in ROLES else "user",
            "content": with_name(speaker, text),
        }
        self.memory.add(
            [message], user_id="bench", run_id=session, metadata={"number": number}, infer=False
        )

    def ask(self, query, count):
        found = self.memory.search(query, filters={"user_id": "bench"}, top_k=count)
        return [each["metadata"]["number"] for each in found["results"]]


class McpMemory(MemoryPeer):
    """What its tools `memory_store` and `memory_search` call, on SQLite, with no MCP in between."""

    def __init__(self, place, mode="hybrid"):
        import pysqlite3

        sys.modules["sqlite3"] = pysqlite3
        os.environ["MCP_MEMORY_BASE_DIR"] = place
        logging.disable(logging.WARNING)  # It names each optional part that is not installed.
        embedder = Embedder()
        from mcp_memory_service import embeddings
        from mcp_memory_service.services.memory_service import MemoryService
        from mcp_memory_service.storage.factory import create_storage_instance

        embeddings.get_onnx_embedding_model = lambda _name: embedder
        self.mode, self.run = mode, asyncio.Runner().run
        self.storage = self.run(create_storage_instance(f"{place}/memory.db"))
        self.service = MemoryService(self.storage)
        self.is_analysed = False
        assert self.storage.embedding_model is embedder

    def tell(self, number, speaker, text, session):
        # Without a conversation_id it refuses a turn that is like an earlier one.
        stored = self.run(
            self.service.store_memory(
                with_name(speaker, text), metadata={"number": number}, conversation_id=session
            )
        )
        assert stored["success"] or "Duplicate" in stored["error"], stored
        self.is_analysed = False

    def ask(self, query, count):
        if not self.is_analysed:
            # Without statistics, SQLite 3.51 plans its keyword search to take 30 times as long.
            self.storage.conn.execute("ANALYZE")
            self.is_analysed = True
        found = self.run(self.storage.search_memories(query, mode=self.mode, limit=count))
        assert "error" not in found, found
        return [each["number"] for each in found["memories"]]
