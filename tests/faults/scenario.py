"""What the scenario tests share."""
import itertools
import pathlib
import tempfile
import threading
import time
import unittest
from contextlib import contextmanager

from app import App
from deployments import Single
from gateway import Gateway
from processes import wait_for

RULES = {
    "quota": {"path": "/quota", "key": "k", "quota": "2 per hour"},
    "signup": {"path": "/signup", "key": "k", "once": "forever", "success": {"status": 200}},
    "lock": {"path": "/lock", "key": "k", "concurrent": 1, "lease": "5m"},
}
GONE, BACK = "Redis is unavailable", "Redis is available again"
_numbers = itertools.count()


def fresh(route="quota"):
    return f"/{route}?k=fresh-{next(_numbers)}"


class Scenario(unittest.TestCase):
    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory(prefix="stile-")))
        self.app = App()
        self.addCleanup(self.app.close)

    def deploy(self, kind, *settings):
        return kind(self.folder, self.addCleanup, settings)

    def redis(self, *settings):
        return self.deploy(Single, *settings).start().servers[0]

    def gateway(self, environment=None, **settings):
        """Not started yet. The long timeout keeps a busy machine from looking like an outage."""
        defaults = {"upstream": self.app.url, "keys": {"k": {"param": "k"}, "v": {"param": "v"}}, "rules": RULES,
                    "timeouts": {"redis": "10s"}}
        gateway = Gateway(self.folder / f"gateway-{next(_numbers)}", {**defaults, **settings}, environment=environment)
        self.addCleanup(lambda: self.assertEqual(gateway.sanitizer_reports(), [], gateway.log()))
        self.addCleanup(gateway.kill)
        return gateway

    def assert_statuses(self, gateway, target, *expected):
        self.assertEqual(tuple(gateway.status(target) for _ in expected), expected, gateway.log())

    def assert_counts(self, gateway):
        self.assert_statuses(gateway, fresh(), 200, 200, 429)

    def assert_unavailable(self, gateway, reason):
        self.assert_statuses(gateway, fresh(), 503)
        self.await_log(gateway, reason)

    def assert_fails_to_start(self, gateway, *phrases):
        ended = gateway.run("run")
        self.assertEqual(ended.returncode, 1, ended.stderr)
        for phrase in phrases:
            self.assertIn(phrase, ended.stderr)

    def output_of(self, gateway, *words):
        ended = gateway.run(*words)
        self.assertEqual(ended.returncode, 0, ended.stderr)
        return ended.stdout

    def await_service(self, gateway):
        wait_for(lambda: gateway.status(fresh()) == 200, "service")

    def await_log(self, gateway, phrase):
        try:
            wait_for(lambda: phrase in gateway.log(), repr(phrase))
        except AssertionError:
            self.assertIn(phrase, gateway.log())

    @contextmanager
    def held_by_the_app(self, gateway, target):
        """The request is at the app for the length of the block, and must succeed after it."""
        statuses, visits = [], len(self.app.visits)
        self.app.stalled_until = time.time() + 120
        client = threading.Thread(target=lambda: statuses.append(gateway.status(target)))
        client.start()
        try:
            wait_for(lambda: len(self.app.visits) > visits, "the request to reach the app")
            yield
        finally:
            self.app.stalled_until = 0
            client.join()
        self.assertEqual(statuses, [200])
