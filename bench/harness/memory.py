"""Allocations per request, the gateway's size under a flood, and Redis's bytes per client."""
import sys
from dataclasses import replace
from functools import partial

from . import works
from .measure import checked_round, warm_up
from .model import Failed, Options, Work
from .processes import output_of, resident_mib, wait_until
from .report import Group, Row
from .rig import BENCH, fresh_rig
from .wrk import send


def allocations(work: Work, options: Options) -> list[Row]:
    with fresh_rig(work, options) as rig:
        counter, library = rig.folder / "allocations", rig.folder / "count_allocations.so"
        counter.write_bytes(bytes(8))
        output_of(["cc", "-O2", "-shared", "-fPIC", "-o", str(library), str(BENCH / "count_allocations.c")], rig.folder)

        def so_far() -> int:
            return int.from_bytes(counter.read_bytes(), sys.byteorder)

        with rig.proxy("stile", [f"LD_PRELOAD={library}", f"ALLOCATIONS_FILE={counter}"]):
            warm_up(rig)
            if not (before := so_far()):
                raise Failed("the counter saw no allocation, not even at start")
            load = checked_round(rig).load
            calls = so_far() - before
    return [{"work": work.name, "requests": f"{load.requests:,}", "allocations": f"{calls:,}",
             "per request": f"{calls / load.requests:.3f}"}]


def flood(options: Options) -> list[Row]:
    """Each address comes twice and is refused once, which fills the memory of refusals."""
    work = Work("flood", "/flood", ("flood: {key: ip, quota: 1 per hour, window: fixed}",), shape="each_twice")
    rows, sent = [], 0
    with fresh_rig(work, options) as rig, rig.proxy("stile"):
        for share in (100, 10, 2, 1):
            keys = max(sent + 1, options.scale // share)
            load = send(rig, count=2 * (keys - sent), first=sent)
            records, sent = rig.store.records(), keys
            slack = 4 * options.connections
            if load.errors or records < keys - slack or abs(load.refused - load.requests / 2) > slack:
                raise Failed(f"the work was not done: {load}, Redis holds {records} records")
            rows.append({"distinct keys": f"{records:,}", "gateway, MiB": f"{resident_mib(rig.pid):.1f}"})
    return rows


def bytes_per_client(work: Work, hits: int, options: Options) -> list[Row]:
    clients = max(1, options.scale // 50 // hits)
    row = {"work": work.name, "hits each": str(hits), "clients": f"{clients:,}"}
    for system in ("stile", *work.peers):
        with fresh_rig(replace(work, keys=clients), options) as rig:
            with rig.proxy(system):
                checked_round(rig, count=clients * hits)
            wait_until(lambda: rig.store.info("connected_clients") == 1, "the proxy to leave Redis")
            # What a flush frees is the records and their tables, without scripts, buffers and statistics.
            rig.store.ask("config", "set", "latency-tracking", "no")
            full = rig.store.info("used_memory")
            rig.store.ask("flushall", "sync")
            row[system] = f"{(full - rig.store.info('used_memory')) / clients:.0f}"
    return [row]


ALLOCATIONS = Group("Heap allocations of a warm gateway.", {
    f"{work.name}-allocations": partial(allocations, work)
    for work in (works.PASS, works.IP, works.SMS, works.SIGNUP, works.FLOOD)})
RESIDENT = Group("Resident memory as a flood goes on.", {"distinct-keys": flood})
RECORDS = Group("Redis bytes per client.", {
    f"{work.name}-bytes-{hits}": partial(bytes_per_client, work, hits)
    for work, hits in ((works.IP, 1), (works.SLIDING, 1), (works.SLIDING, 20), (works.SMS, 1), (works.SIGNUP, 1),
                       (works.RATE, 1), (works.CALENDAR, 1), (works.DISTINCT, 1), (works.DISTINCT, 5),
                       (works.ONCE_STORED, 1), (works.SEND_CODE, 1))})
