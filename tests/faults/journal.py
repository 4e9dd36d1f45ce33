"""Finds the writes that a failover lost, by comparing the append-only files of a primary and its replica."""
import io
import os
import time
from collections import Counter

from checker import Span
from deployments import await_replication
from redis_server import read_reply


class Tail:
    """What a server appends from here on. The open file outlives the rewrite that follows a demotion."""

    def __init__(self, server):
        newest = max(server.folder.glob("appendonlydir/*.incr.aof"), key=lambda path: int(path.name.split(".")[2]))
        self.file = open(newest, "rb")
        self.start = self.file.seek(0, os.SEEK_END)

    def writes(self):
        """Pairs of key and value. Deletions are left out: one that is lost lets nothing more through."""
        self.file.seek(self.start)
        stream, found = io.BytesIO(self.file.read()), []
        try:
            while True:
                command, *words = read_reply(stream)
                if command.upper() == "SET":
                    found.append(tuple(words[:2]))
        except ConnectionError:
            return found


class Journal:
    """Watches a shard that is whole."""

    def __init__(self, shard):
        self.shard, self.primary, self.began = shard, shard[0], time.time()
        # The replica's tail begins first, so it gets all that the primary's does. Nothing before either can be lost.
        *self.copies, self.original = (Tail(server) for server in reversed(shard))
        await_replication(shard)

    def close(self):
        """Once the shard is whole again. Returns each lost write's key and when it was made."""
        lost = Counter()
        if self.shard[0] is not self.primary:
            await_replication(self.shard)
            lost = Counter(self.original.writes()) - Counter(self.copies[0].writes())
        span = Span(self.began, os.fstat(self.original.file.fileno()).st_mtime + 0.02)  # File times are coarse.
        for tail in (self.original, *self.copies):
            tail.file.close()
        return [(key, span) for key, _ in lost.elements()]
