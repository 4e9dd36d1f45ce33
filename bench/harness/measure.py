"""Takes CPU per request, and checks that the work was really done."""
import socket
import statistics
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from .model import Expect, Failed, Options, Work
from .processes import wait_until
from .rig import Rig, fetch, fresh_rig
from .websocket import Tunnels
from .wrk import Load, send

WARM_UP_FIRST = 50_000_000


@dataclass(frozen=True)
class Round:
    load: Load
    proxy_us: float
    redis_us: float

    @property
    def cpu_us(self) -> float:
        return self.proxy_us + self.redis_us


def timed(rig: Rig, run: Callable[[], Load]) -> Round:
    before = rig.cpu_us()
    load = run()
    after = rig.cpu_us()
    if not load.requests:
        raise Failed("no request was answered")
    return Round(load, (after[0] - before[0]) / load.requests, (after[1] - before[1]) / load.requests)


def enough_requests(rig: Rig) -> int:
    return 3 * (rig.work.connections or rig.options.connections)


def warm_up(rig: Rig) -> None:
    """Opens connections, loads scripts, and takes a flood's key over its limit."""
    work, options = rig.work, rig.options
    load = send(rig, options.seconds / 3, count=work.count and max(1, work.count // 3), first=WARM_UP_FIRST)
    # Many connections take longer than that to fill the pools.
    enough = enough_requests(rig)
    if load.requests < enough and not work.count:
        send(rig, count=enough, first=WARM_UP_FIRST + 10 * enough)


def checked_round(rig: Rig, count: int = 0) -> Round:
    def run() -> Load:
        load = send(rig, rig.options.seconds * work.stretch, count or work.count)
        if work.admin and "stile_rule_requests_total" not in fetch(rig.admin_port, "/metrics"):
            raise Failed("the metrics count no rule")
        return load

    work = rig.work
    served, writes = rig.served_by_app(), rig.store.writes()
    result = timed(rig, run)
    load = result.load
    served, writes = rig.served_by_app() - served - 1, rig.store.writes() - writes
    passed = load.refused == 0 and served >= load.requests
    done = {
        Expect.PASSED: passed,
        Expect.COUNTED: passed and writes >= min(load.requests, work.keys or rig.options.keys),
        Expect.REFUSED: load.refused == load.requests and served == 0,
        Expect.REPLAYED: load.refused == 0 and writes > 0 and served < load.requests / 2,
    }[work.expect]
    if not done or load.errors:
        raise Failed(f"the work was not done: {load}, the app served {served}, Redis took {writes} writes")
    if not (count or work.count) and load.requests < enough_requests(rig):
        raise Failed(f"after {load.requests} requests the unfinished ones distort the figure: raise --seconds")
    if work.access_log:
        wait_until(lambda: rig.access_log.read_bytes().count(b"\n") >= load.requests, "a log line for each request")
    return result


def websocket_round(rig: Rig, system: str) -> Round:
    with socket.create_server(("127.0.0.1", 0)) as app, rig.proxy(system, app_port=app.getsockname()[1]):
        with ExitStack() as stack:
            tunnels = Tunnels(rig.port, app, rig.options.connections, stack)
            result = timed(rig, lambda: tunnels.echo(rig.options.seconds))
    return result


def measure(work: Work, system: str, options: Options) -> Round:
    try:
        with fresh_rig(work, options) as rig:
            if work.shape == "websocket":
                return websocket_round(rig, system)
            with rig.proxy(system):
                warm_up(rig)
                return checked_round(rig)
    except (Failed, OSError) as failure:
        raise Failed(f"{system}: {failure}") from failure


class Comparison:
    """Interleaved rounds of stile, its peers and its baseline."""

    def __init__(self, work: Work, options: Options) -> None:
        contenders = {system: (work, system) for system in (*work.peers, "stile")}
        if work.baseline:
            contenders["baseline"] = (work.baseline, "stile")
        self.peers, self.times_latency = work.peers, work.times_latency
        self.rounds = [{label: measure(*contender, options) for label, contender in contenders.items()}
                       for _ in range(options.rounds)]

    def median(self, label: str) -> Round:
        """By CPU time, or by p99 if the work is about latency."""
        rounds = [each[label] for each in self.rounds]
        rounds.sort(key=lambda one: (one.load.p99_ms or 0) if self.times_latency else one.cpu_us)
        return rounds[len(rounds) // 2]

    def over_stile(self, *labels: str) -> float:
        """The cheapest of these over stile, round by round."""
        return statistics.median(min(each[label].cpu_us for label in labels) / each["stile"].cpu_us
                                 for each in self.rounds)
