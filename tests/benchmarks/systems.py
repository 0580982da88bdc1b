"""hypnod and its peers behind one interface, each used as its own documentation suggests.

Each imports its library only when it is made, as the peers live in another environment.
"""

import functools

from .memory_systems import McpMemory, Mem0


@functools.cache
def model():
    from .plain_model import PlainModel

    return PlainModel()


def metadata(number):
    return {"tenth": number % 10}


class Hypnod:
    def __init__(self, place):
        import hypnod

        self.h = hypnod.Client("bench", home=place, timeout=600)
        self.h.admin.ping()

    def warm_up(self):
        pass

    def fill(self, first, texts, vectors):
        self.h.remember_many(
            {"text": text, "vector": vector, "metadata": metadata(number)}
            for number, (text, vector) in enumerate(zip(texts, vectors, strict=True), first)
        )

    def add(self, number, text):
        self.h.remember(text, metadata=metadata(number))

    def search(self, query, where=None):
        return [hit.memory.text for hit in self.h.recall(query, 10, where=where)]


class Peer:
    def warm_up(self):
        model().embed("warm")

    def add(self, number, text):
        self.fill(number, [text], [model().embed(text)])


class Chroma(Peer):
    def __init__(self, place):
        import chromadb

        settings = chromadb.Settings(anonymized_telemetry=False)
        client = chromadb.HttpClient("127.0.0.1", int(place), settings=settings)
        self.collection = client.get_or_create_collection(
            "bench", embedding_function=None, metadata={"hnsw:space": "cosine"}
        )

    def fill(self, first, texts, vectors):
        numbers = range(first, first + len(texts))
        self.collection.add(
            ids=[str(number) for number in numbers],
            documents=texts,
            embeddings=list(vectors),
            metadatas=[metadata(number) for number in numbers],
        )

    def search(self, query, where=None):
        found = self.collection.query([model().embed(query)], n_results=10, where=where)
        return found["documents"][0]


class LangGraph(Peer):
    def __init__(self, place):
        import pysqlite3 as sqlite3
        from langgraph.store.sqlite import SqliteStore

        self.known = {}
        connection = sqlite3.connect(place, 60, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA journal_mode = wal")
        # Its docstring says "fields", which it ignores, embedding the whole value as JSON.
        index = {"dims": 384, "embed": self.embed, "text_fields": ["text"]}
        self.store = SqliteStore(connection, index=index)
        self.store.setup()

    def embed(self, texts):
        return [
            (self.known[text] if text in self.known else model().embed(text)).tolist()
            for text in texts
        ]

    def fill(self, first, texts, vectors):
        from langgraph.store.base import PutOp

        self.known = dict(zip(texts, vectors, strict=True))
        self.store.batch(
            PutOp(("bench",), str(number), {"text": text, **metadata(number)})
            for number, text in enumerate(texts, first)
        )

    def search(self, query, where=None):
        found = self.store.search(("bench",), query=query, filter=where, limit=10)
        return [item.value["text"] for item in found]


class SQLite(Peer):
    """Each process opens the file itself, and syncs each commit as hypnod does."""

    def __init__(self, place):
        import sqlite3

        self.connection = sqlite3.connect(place, 60, isolation_level=None)
        self.connection.executescript(
            "PRAGMA journal_mode = wal; PRAGMA synchronous = full;"
            "CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, text, vector);"
            "CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (text, content = '');"
        )

    def fill(self, first, texts, vectors):
        self.connection.execute("BEGIN IMMEDIATE")
        for number, (text, vector) in enumerate(zip(texts, vectors, strict=True), first):
            self.connection.execute(
                "INSERT INTO notes VALUES (?, ?, ?)", (number, text, bytes(vector))
            )
            self.connection.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (number, text))
        self.connection.execute("COMMIT")


class SQLiteWithoutModel(SQLite):
    def warm_up(self):
        pass

    def add(self, number, text):
        self.fill(number, [text], [b""])


# A name with a comma is another way to search the same peer.
MEMORY_PEERS = {
    "mem0": Mem0,
    "mcp-memory-service": McpMemory,
    "mcp-memory-service, semantic": functools.partial(McpMemory, mode="semantic"),
}
SYSTEMS = {
    "hypnod": Hypnod,
    "Chroma": Chroma,
    "LangGraph": LangGraph,
    "SQLite": SQLite,
    "SQLite, no model": SQLiteWithoutModel,
} | MEMORY_PEERS
