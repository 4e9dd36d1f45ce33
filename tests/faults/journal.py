"""Finds the writes that a failover lost: those in the old primary's append-only file that its replica never got."""
import io
import os
import socket
import time
from collections import Counter

from checker import Span
from deployments import await_replication
from processes import HOST
from redis_server import encode, read_reply


def writes_in(commands):
    """Pairs of key and value. Deletions are left out: one that is lost lets nothing more through."""
    stream, found = io.BytesIO(commands), Counter()
    try:
        while True:
            command, *words = read_reply(stream)
            if command.upper() == "SET":
                found[tuple(words[:2])] += 1
    except ConnectionError:
        return found


def writes_since_promotion(primary, replica):
    """Read from the replication backlog, under the true replica's port so that Sentinel learns of no other."""
    info = primary.info()
    first = int(info["second_repl_offset"])
    with socket.create_connection((HOST, primary.port), timeout=10) as link, link.makefile("rb") as stream:
        link.sendall(encode(("REPLCONF", "listening-port", replica.port)))
        read_reply(stream)
        link.sendall(encode(("PSYNC", info["master_replid"], first)))
        assert read_reply(stream).startswith("CONTINUE"), "the backlog is too short"
        return writes_in(stream.read(int(info["master_repl_offset"]) - first + 1))


class Tail:
    """What a server appends from here on. The open file outlives the rewrite that follows a full resynchronisation."""

    def __init__(self, server):
        self.server, self.path = server, self.newest(server)
        self.file = open(self.path, "rb")
        self.start = self.file.seek(0, os.SEEK_END)

    @staticmethod
    def newest(server):
        return max(server.folder.glob("appendonlydir/*.incr.aof"), key=lambda path: int(path.name.split(".")[2]))

    def is_replaced(self):
        return self.newest(self.server) != self.path

    def writes(self):
        self.file.seek(self.start)
        return writes_in(self.file.read())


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
        # A primary that could go on as a replica with the data it had was not ahead.
        if self.shard[0] is not self.primary and self.original.is_replaced():
            # The promoted replica's own writes do not count as copies, though a counter's may be the same bytes.
            copied = self.copies[0].writes() - writes_since_promotion(*self.shard)
            lost = self.original.writes() - copied
        span = Span(self.began, os.fstat(self.original.file.fileno()).st_mtime + 0.02)  # File times are coarse.
        for tail in (self.original, *self.copies):
            tail.file.close()
        return [(key, span) for key, _ in lost.elements()]
