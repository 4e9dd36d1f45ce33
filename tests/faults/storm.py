#!/usr/bin/env python3
"""The fault test: three gateways under mixed load while things break, then the history against the promises.

    STILE=build/stile tests/faults/storm.py cluster --seconds 600 --seed 7

The seed fixes the requests and the faults; how they interleave is up to the machine.
"""
import argparse
import pathlib
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import faults
from app import App
from checker import History, Span, check
from deployments import Cluster, Sentinel, Single
from gateway import STILE, Gateway
from journal import Journal
from load import LEASE, ROUTES, SETTINGS, Load
from processes import wait_for

DEPLOYMENTS = {"single": Single, "sentinel": Sentinel, "cluster": Cluster}


class Storm:
    def __init__(self, deployment, folder, cleanup, seed, binary=STILE):
        self.seed, self.history, self.faults, self.app = seed, History(), Counter(), App()
        self.redis = deployment(folder, cleanup).start()
        settings = {"upstream": self.app.url, "redis": self.redis.setting, **SETTINGS}
        self.gateways = [Gateway(folder / f"gateway-{at}", settings, binary) for at in range(3)]
        for gateway in self.gateways:
            cleanup(gateway.kill)
            gateway.start()

    def run(self, seconds, per_second, has_faults=True):
        load = Load(self.seed, [gateway.port for gateway in self.gateways], self.app)
        self.journals = [Journal(shard) for shard in self.redis.shards]
        sending = self.app.submit(load.run(per_second))
        (self.break_things if has_faults else time.sleep)(seconds)
        load.is_stopping = True
        sending.result()
        self.close_journals()
        self.history.requests, self.history.visits = load.requests, self.app.visits

    def break_things(self, seconds):
        self.end = time.monotonic() + seconds
        with ThreadPoolExecutor() as pool:
            around = pool.submit(self.follow_schedule, faults.AROUND_REDIS, self.strike)
            try:
                self.follow_schedule(faults.IN_REDIS[type(self.redis)], self.strike_redis)
            finally:
                self.end = 0
            around.result()

    def follow_schedule(self, kinds, strike):
        schedule, kinds = random.Random(f"{strike.__name__} {self.seed}"), list(kinds)
        while True:
            for fault in kinds:
                time.sleep(schedule.uniform(1, 3))
                if time.monotonic() >= self.end:
                    return
                strike(fault, random.Random(schedule.random()))
            schedule.shuffle(kinds)

    def strike(self, fault, generator):
        self.faults[fault.__name__] += 1
        fault(self, generator)

    def strike_redis(self, fault, generator):
        self.renew_journals()
        began = time.time()
        self.strike(fault, generator)
        self.renew_journals()
        for gateway in self.gateways:
            wait_for(gateway.is_store_up, "a gateway to find Redis again")
        self.history.redis_outages.append(Span(began, time.time()))

    def close_journals(self):
        self.redis.heal()
        for journal in self.journals:
            self.history.lost_writes += journal.close()
            if journal.shard[0] is not journal.primary:
                self.faults["(failovers)"] += 1
                self.history.redis_outages.append(Span(journal.began, time.time()))

    def renew_journals(self):
        self.close_journals()
        self.journals = [Journal(shard) for shard in self.redis.shards]

    def leftovers(self):
        """What is wrong once the load is over."""
        for server in self.redis.primaries():
            keys = server.call("KEYS", "*")
            for key, left in zip(keys, server.calls([("PTTL", key) for key in keys])):
                rule = set(key.split(":"))
                if left == -1 and "forever" not in rule:
                    yield f"{key} never expires"
                if left > LEASE * 1000 and rule & {"lock", "queue", "joint-lock"}:
                    yield f"{key} outlives its lease"
        for gateway in self.gateways:
            if not gateway.is_running() or gateway.stop() != 0:
                yield f"{gateway.folder.name} ended with {gateway.child.returncode}"
            yield from gateway.sanitizer_reports()
        passed = {request.route for request in self.history.requests if request.visit}
        refused = {request.route for request in self.history.requests if request.refused_by and request.status != 503}
        if len(passed) < len(ROUTES) / 2 or len(refused) < len(ROUTES) / 2:
            yield f"too little was tested: only {passed} passed and {refused} refused"


def report(storm):
    """Prints what happened, and returns whether all was well."""
    history = storm.history
    violations, excused = check(history)
    problems = list(storm.leftovers())
    print(f"seed {storm.seed}: {len(history.requests)} requests, {len(history.visits)} reached the app")
    print("statuses (0: gateway killed):", dict(sorted(Counter(r.status for r in history.requests).items())))
    print("passed:", dict(sorted(Counter(r.route for r in history.requests if r.visit).items())))
    print(f"{storm.faults.total() - storm.faults['(failovers)']} faults:", dict(sorted(storm.faults.items())))
    print(f"{len(history.lost_writes)} writes lost in failovers, which excuse {len(excused)} keys:",
          dict(Counter(violation.promise for violation in excused)))
    print(f"{len(violations)} violations")
    for violation in violations[:20]:
        print(violation.promise, *violation.requests[:25], sep="\n  ")
    for problem in problems:
        print(problem)
    return not violations and not problems


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("redis", choices=DEPLOYMENTS)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--rate", type=float, default=150, help="requests a second")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    folder = pathlib.Path(tempfile.mkdtemp(prefix="stile-storm-"))
    print(f"the logs of a run that fails stay in {folder}", flush=True)
    with ExitStack() as stack:
        storm = Storm(DEPLOYMENTS[options.redis], folder, stack.callback, options.seed)
        storm.run(options.seconds, options.rate)
        if not report(storm):
            return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
