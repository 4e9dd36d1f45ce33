"""What is measured, and with which settings."""
from dataclasses import dataclass
from enum import Enum, auto


class Failed(Exception):
    """A server did not start, or the work was not really done."""


class Expect(Enum):
    PASSED = auto()    # The app answers every request.
    COUNTED = auto()   # So too, and Redis is written for each client.
    REFUSED = auto()   # The app sees none.
    REPLAYED = auto()  # All succeed, and the app sees a small part.


@dataclass(frozen=True)
class Options:
    stile: str
    seconds: float
    rounds: int
    connections: int
    keys: int
    headers: tuple[str, ...]
    scale: int


@dataclass(frozen=True)
class Work:
    name: str
    path: str
    rules: tuple[str, ...]
    expect: Expect = Expect.COUNTED
    peers: tuple[str, ...] = ()
    baseline: "Work | None" = None  # Other work of stile's own to compare with.

    # The load. A zero leaves the choice to the options.
    shape: str = "get"
    detail: str = ""
    body: bytes = b""
    headers: tuple[str, ...] = ()
    connections: int = 0
    keys: int = 0
    count: int = 0  # So many requests instead of a time.
    stretch: float = 1  # Multiplies the time.

    # The servers.
    region: str = "CN"
    store: str = "single"
    other_records: int = 0
    tls: bool = False
    access_log: bool = False
    admin: bool = False
    workers: int = 1
    times_latency: bool = False
    pinned: bool = True
