"""Groups of jobs, and their Markdown tables."""
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from .measure import Comparison, Round
from .model import Options, Work

Row = dict[str, str]
Job = Callable[[Options], list[Row]]
PEER_NAMES = {"nginx": "nginx", "haproxy": "HAProxy"}


@dataclass(frozen=True)
class Group:
    caption: str
    jobs: Mapping[str, Job]
    seconds: float = 0.8
    rounds: int = 1


def table(rows: Sequence[Row]) -> str:
    """Has each column that some row fills, in the order of the rows' keys."""
    columns = [name for name in dict.fromkeys(name for row in rows for name in row) if any(r.get(name) for r in rows)]
    lines = [columns, ["---"] * len(columns), *([row.get(name, "") for name in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def cost(one: Round) -> str:
    parts = f" ({one.proxy_us:.1f} + {one.redis_us:.1f})" if one.redis_us >= 0.05 else ""
    return f"{one.cpu_us:.1f}{parts}"


def compare(work: Work, options: Options) -> list[Row]:
    result = Comparison(work, options)
    stile = result.median("stile")
    peers = {peer: result.median(peer) for peer in work.peers}
    peer_p99 = [one.load.p99_ms for one in peers.values() if one.load.p99_ms]
    return [{
        "work": work.name,
        "stile": cost(stile),
        **{name: cost(peers[peer]) if peer in peers else "" for peer, name in PEER_NAMES.items()},
        "best peer / stile": f"{result.over_stile(*peers):.2f}x" if peers else "",
        "stile / its own": f"{1 / result.over_stile('baseline'):.2f}x {work.baseline.name}" if work.baseline else "",
        "stile, requests/s": f"{stile.load.requests / stile.load.seconds:,.0f}",
        "stile, p99 ms": f"{stile.load.p99_ms:.3f}" if stile.load.p99_ms else "",
        "best peer, p99 ms": f"{min(peer_p99):.3f}" if peer_p99 else "",
    }]


def comparisons(works: Iterable[Work], seconds: float = Group.seconds, rounds: int = Group.rounds) -> Group:
    jobs = {work.name: partial(compare, work) for work in works}
    return Group("CPU µs per request (proxy + Redis).", jobs, seconds, rounds)
