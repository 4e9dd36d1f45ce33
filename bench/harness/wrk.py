"""Sends a work's requests with wrk."""
import json
import select
import signal
import subprocess
from dataclasses import dataclass

from .model import Failed
from .processes import LOAD_CORE, on_cores
from .rig import BENCH, Rig

LONGEST_SECONDS = 1800


@dataclass(frozen=True)
class Load:
    requests: int
    seconds: float
    refused: int = 0
    errors: int = 0
    p99_ms: float | None = None


def send(rig: Rig, seconds: float = LONGEST_SECONDS, count: int = 0, first: int = 0) -> Load:
    """Runs for a time, or until so many replies. Values that must not repeat start at `first`."""
    work, options = rig.work, rig.options
    connections = work.connections or options.connections
    given = {"shape": work.shape, "path": work.path, "detail": work.detail, "keys": work.keys or options.keys,
             "connections": connections, "first": first, "count": count}
    command = ["stdbuf", "-oL", "wrk", "-t1", f"-c{connections}", f"-d{LONGEST_SECONDS}s", "--timeout", "30s",
               *(word for header in options.headers + work.headers for word in ("-H", header)),
               "-s", str(BENCH / "load.lua"), f"{'https' if work.tls else 'http'}://127.0.0.1:{rig.port}",
               "--", *(f"{name}={value}" for name, value in given.items())]
    # wrk takes only whole seconds and no count, so it is interrupted. Its banner says that it is ready for that.
    with subprocess.Popen(on_cores(LOAD_CORE, command), stdout=subprocess.PIPE, bufsize=0, cwd=rig.folder) as wrk:
        assert wrk.stdout
        try:
            if b"enough" not in wrk.stdout.readline() + wrk.stdout.readline():
                select.select([wrk.stdout], [], [], LONGEST_SECONDS if count else seconds)
        finally:
            wrk.send_signal(signal.SIGINT)
        report = wrk.stdout.read()
    if wrk.returncode:
        raise Failed(f"wrk ended with {wrk.returncode}")
    return Load(**json.loads(report.splitlines()[-1]))
