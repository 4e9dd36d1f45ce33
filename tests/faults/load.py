"""The rules of the fault test, each with its promise, and a seeded load on them."""
import asyncio
import itertools
import random
import time
from dataclasses import dataclass

import promises
from app import Visit, read_head
from processes import HOST, PATIENCE

LEASE = 3
KEY_LIFE = 6  # Seconds for which a key is in use. Fresh keys keep the limits from simply staying shut.
SUCCESS = {"status": 200}


def rule(route, promise, key="k", **settings):
    return {"path": f"/{route}", "key": key, **settings}, promise


RULES = {
    "sliding": rule("sliding", promises.sliding(3, 2), quota="3 per 2s"),
    "coarse": rule("coarse", promises.sliding(21, 60), quota="21 per 60s"),
    "fixed": rule("fixed", promises.at_most(8), quota="8 per hour", window="fixed"),
    "calendar": rule("calendar", promises.per_calendar_minute(8), quota="8 per minute", window="calendar"),
    "refunded": rule("refunded", promises.unless_failed(promises.at_most(5)), quota="5 per hour", charge="success"),
    "banning": rule("banning", promises.sliding(4, 2), quota="4 per 2s", ban="1s"),
    "rate": rule("rate", promises.bucket(3, 2), rate="2 per second", burst=3),
    "distinct": rule("distinct", promises.distinct(3), distinct="3 per hour", of="v"),
    "lock": rule("lock", promises.lock(1, LEASE), concurrent=1, lease=f"{LEASE}s"),
    "queue": rule("queue", promises.lock(2, LEASE), concurrent=2, lease=f"{LEASE}s", wait="200ms"),
    "forever": rule("forever", promises.once(), once="forever", success=SUCCESS),
    "period": rule("period", promises.once(2), once="2s"),
    "replay": rule("replay", promises.once(2), once="2s", wait="500ms", replay_to="k"),
    "joint-quota": rule("joint", promises.at_most(12), quota="12 per hour"),
    "joint-once": rule("joint", promises.once(1), once="1s"),
    "joint-lock": rule("joint", promises.lock(1, LEASE), concurrent=1, lease=f"{LEASE}s"),
    "sends": rule("send", promises.sliding(2, 1), quota="2 per 1s"),
    "send": rule("send", None, send_code={"deliver": "app", "digits": 8, "tries": 10}),
    "check": rule("check", promises.each_code_once(), check_code={"from": "send", "param": "v"}),
    "deny": ({"path": "/deny", "deny": True}, promises.never()),
}
ROUTES = sorted({settings["path"][1:] for settings, _ in RULES.values()} | {"open"})
SETTINGS = {
    "keys": {"k": {"param": "k"}, "v": {"param": "v"}},
    "timeouts": {"upstream": f"{promises.UPSTREAM_TIMEOUT}s"},
    "rules": {name: settings for name, (settings, _) in RULES.items()},
}


@dataclass(slots=True)
class Request:
    id: str
    gateway: int
    route: str
    key: str
    value: str
    sent: float = 0
    ended: float = 0
    status: int = 0  # 0 without an answer.
    refused_by: str = ""
    is_replay: bool = False
    body: str = ""
    visit: Visit = None
    is_disturbed: bool = False


class Load:
    """Sends each request to all gateways at once, so that they race for its key."""

    def __init__(self, seed, ports, app):
        self.random, self.ports, self.app = random.Random(f"load {seed}"), ports, app
        self.requests = []
        self.is_stopping = False

    async def run(self, per_second):
        pending, gap, due = set(), len(self.ports) / per_second, time.monotonic()
        for volley in itertools.count():
            if self.is_stopping:
                return await asyncio.gather(*pending)
            route = self.random.choice(ROUTES)
            family = "code" if route in ("send", "check") else route
            age = volley * gap / (1 if route == "forever" else KEY_LIFE)
            key = f"{family}-{int(age + len(family) / 5)}"
            for gateway in range(len(self.ports)):
                request = Request(str(len(self.requests)), gateway, route, key, self.value_for(route, key))
                self.requests.append(request)
                task = asyncio.create_task(self.send(request, self.behaviour(route)))
                pending.add(task)
                task.add_done_callback(pending.discard)
            due = max(due + gap, time.monotonic() - 1)
            await asyncio.sleep(due - time.monotonic())

    def value_for(self, route, key):
        number = self.random.randrange(8)
        if route == "check" and number > 0:
            return self.app.codes.get(key, "0")
        return str(number if route == "distinct" else 0)

    def behaviour(self, route):
        outcome, = self.random.choices(("success", "failure", "error", "reset"), (70, 24, 3, 3))
        usual = self.random.uniform(0, 0.4 if route in ("lock", "queue") else 0.05)
        delay, = self.random.choices((usual, LEASE + 1, promises.UPSTREAM_TIMEOUT + 0.5), (97, 2, 1))
        return f"X-Outcome: {outcome}\r\nX-Delay: {delay:.3f}\r\n"

    async def send(self, request, behaviour):
        request.sent = time.time()
        try:
            await asyncio.wait_for(self.exchange(request, behaviour), PATIENCE)
        except (OSError, asyncio.IncompleteReadError, asyncio.TimeoutError) as error:
            request.body = repr(error)
        request.ended = time.time()

    async def exchange(self, request, behaviour):
        reader, writer = await asyncio.open_connection(HOST, self.ports[request.gateway])
        try:
            writer.write(f"POST /{request.route}?k={request.key}&v={request.value} HTTP/1.1\r\nHost: app\r\n"
                         f"X-Id: {request.id}\r\n{behaviour}Content-Length: 0\r\nConnection: close\r\n\r\n".encode())
            first, headers = await read_head(reader)
            body = await reader.readexactly(int(headers["content-length"]))
            request.status, request.refused_by = int(first.split()[1]), headers.get("stile-rule", "")
            request.is_replay = "idempotent-replayed" in headers
            request.body = body.decode() if request.status == 200 else ""
        finally:
            writer.close()
