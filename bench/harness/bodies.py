"""How the cost of a request grows with its body."""
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from urllib.parse import urlencode

from .measure import Comparison
from .model import Expect, Options, Work
from .report import PEER_NAMES, Group, Row
from .works import BOTH, HOURLY, NGINX

SIZES = {"100 B": 100, "1 KiB": 1 << 10, "10 KiB": 10 << 10, "100 KiB": 100 << 10, "1 MiB": 1 << 20, "10 MiB": 10 << 20}
Encoder = Callable[[dict[str, str]], str]


def multipart(fields: dict[str, str]) -> str:
    return "".join(f'--part\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
                   for name, value in fields.items()) + "--part--\r\n"


FORMATS: dict[str, tuple[str, Encoder]] = {
    "form": ("application/x-www-form-urlencoded", urlencode),
    "json": ("application/json", json.dumps),
    "multipart": ("multipart/form-data; boundary=part", multipart),
}


def body_of(size: int, encode: Encoder, many_fields: bool) -> bytes:
    """About `size` bytes. The key comes last, so that no reader can stop early."""
    key = {"user": "li"}
    room = size - len(encode(key))
    if many_fields:
        each = len(encode({"f0000000": "some-short-value", **key})) - len(encode(key))
        # Out of order, as the fingerprint has to sort them.
        filler = {f"f{n * 7919 % 10**7:07}": "some-short-value" for n in range(room // each)}
    else:
        filler = {"text": "x" * room}
    return encode(filler | key).encode()


def growth(work: Work, encode: Encoder, many_fields: bool, options: Options) -> list[Row]:
    rows = {system: {"work": work.name, "system": PEER_NAMES.get(system, system)} for system in ("stile", *work.peers)}
    last: dict[str, float] = {}
    for label, size in SIZES.items():
        # One connection and a count leave no half-sent body in the figure.
        count = max(3, int(options.seconds * 1e8 / (size + 3e4)))
        result = Comparison(replace(work, body=body_of(size, encode, many_fields), count=count), options)
        for system, row in rows.items():
            cpu_us = result.median(system).cpu_us
            row[label] = f"{cpu_us:,.0f}" + (f" ({cpu_us / last[system]:.1f}x)" if system in last else "")
            last[system] = cpu_us
    return list(rows.values())


def group() -> Group:
    jobs = {}

    def add(name: str, form: str, key: str, peers: tuple[str, ...], many_fields: bool) -> None:
        content_type, encode = FORMATS[form]
        rule = f"body: {{path: /body/{name}, key: {key}, {HOURLY}}}" if key else "other: {path: /other, deny: true}"
        work = Work(name, f"/body/{name}", (rule,), Expect.COUNTED if key else Expect.PASSED, peers,
                    shape="body", detail=content_type, connections=1, keys=1)
        jobs[name] = partial(growth, work, encode, many_fields)

    add("upload", "form", "", BOTH, many_fields=False)
    for form in FORMATS:
        peers = () if form == "multipart" else NGINX
        add(f"{form}-large-field", form, "user", peers, many_fields=False)
        add(f"{form}-many-fields", form, "user", peers, many_fields=True)
        add(f"fingerprint-{form}", form, "request", (), many_fields=True)
    return Group("CPU µs per request, proxy plus Redis (growth over the size before).", jobs, seconds=0.3)
