"""A real Redis, and just enough of its protocol to drive it."""
import os
import socket

from processes import HOST, Process, free_port, wait_for

REDIS_SERVER = os.environ.get("REDIS_SERVER", "redis-server")


class RedisError(OSError):
    pass


def read_reply(stream):
    """Bytes are decoded as Latin-1, which keeps packed records intact."""
    line = stream.readline()
    if not line.endswith(b"\r\n"):
        raise ConnectionError("the reply is cut short")
    kind, text = line[:1], line[1:-2].decode("latin-1")
    if kind == b"-":
        raise RedisError(text)
    if kind == b"+":
        return text
    if kind == b":":
        return int(text)
    if int(text) < 0:
        return None
    if kind == b"*":
        return [read_reply(stream) for _ in range(int(text))]
    data = stream.read(int(text) + 2)
    if len(data) < int(text) + 2:
        raise ConnectionError("the reply is cut short")
    return data[:-2].decode("latin-1")


def encode(words):
    return (f"*{len(words)}\r\n" + "".join(f"${len(str(word))}\r\n{word}\r\n" for word in words)).encode("latin-1")


def fields(text):
    return dict(line.split(":", 1) for line in text.splitlines() if ":" in line)


class RedisServer(Process):
    """Writes its append-only file before it answers, so a kill loses nothing that it acknowledged."""

    DEFAULTS = ("save ''", "appendonly yes", "appendfsync no", "auto-aof-rewrite-percentage 0",
                "repl-diskless-sync-delay 0", "repl-ping-replica-period 1", "repl-backlog-size 16mb")

    def __init__(self, folder, *settings, is_sentinel=False):
        super().__init__([REDIS_SERVER, "redis.conf", *(["--sentinel"] if is_sentinel else [])], folder)
        self.port = free_port()
        self.address = f"{HOST}:{self.port}"
        self.url = f"redis://{self.address}"
        lines = (f"bind {HOST}", f"port {self.port}", *(() if is_sentinel else self.DEFAULTS), *settings)
        (self.folder / "redis.conf").write_text("\n".join(lines) + "\n")

    def start(self, *more):
        self.spawn(*more)
        wait_for(lambda: self.call("PING"), f"Redis in {self.folder}")
        return self

    def call(self, *words):
        return self.calls([words])[0]

    def calls(self, commands):
        with socket.create_connection((HOST, self.port), timeout=10) as link, link.makefile("rb") as stream:
            link.sendall(b"".join(encode(words) for words in commands))
            return [read_reply(stream) for _ in commands]

    def info(self, section="replication"):
        return fields(self.call("INFO", section))

    def is_primary(self):
        return self.info()["role"] == "master"

    def errors(self, word):
        """How many replies it has given that start with this error word."""
        return int(self.info("errorstats").get(f"errorstat_{word}", "count=0").split("=")[1])
