"""The Redis behind a proxy: one server, a Cluster of three, or stile's private one."""
from contextlib import ExitStack
from pathlib import Path

from .processes import PROXY_CORE, free_port, output_of, server, wait_until


class Store:
    def __init__(self, kind: str, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.pids: list[int] = []
        self.ports: list[int] = []
        if kind == "private":
            self.setting = "private"
        elif kind == "single":
            self._start(stack, "--enable-debug-command", "local")
            self.setting = f"redis://127.0.0.1:{self.ports[0]}"
        else:
            for node in range(3):
                self._start(stack, "--cluster-enabled", "yes", "--cluster-port", str(free_port()),
                            "--cluster-config-file", f"node-{node}.conf")
            nodes = [f"127.0.0.1:{port}" for port in self.ports]
            output_of(["redis-cli", "--cluster", "create", *nodes, "--cluster-yes"], folder)
            wait_until(lambda: all("cluster_state:ok" in info for info in self.ask("cluster", "info")), "the Cluster")
            self.setting = f"{{cluster: {nodes}}}"

    def _start(self, stack: ExitStack, *settings: str) -> None:
        port = free_port()
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", *settings]
        log = self.folder / f"redis-{port}.log"
        # Its own log, since an open port might be another Redis, and this one gets flushed.
        running = server(command, PROXY_CORE, log, lambda: "Ready to accept connections" in log.read_text())
        self.pids.append(stack.enter_context(running))
        self.ports.append(port)

    def ask(self, *words: str) -> list[str]:
        """Each node's answer."""
        nodes = [("-p", str(port)) for port in self.ports] or [("-s", "stile-data/redis.sock")]
        return [output_of(["redis-cli", "-e", *node, *words], self.folder) for node in nodes]

    def info(self, field: str) -> int:
        return sum(int(text.split(f"\n{field}:")[1].split()[0]) for text in self.ask("info"))

    def writes(self) -> int:
        return self.info("rdb_changes_since_last_save")

    def records(self) -> int:
        return sum(map(int, self.ask("dbsize")))
