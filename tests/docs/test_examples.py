"""The loader and the schema both take every example, and both reject the same mistakes."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import jsonschema
import yaml

from manual import SCHEMA, completed, examples

VARIABLES = {"WORKERS": "2", "SPAN": "10s", "FLAG": "true", "MODE": "shadow", "COUNT": "5", "PORT": "8081"}

UNUSUAL = [
    "workers: ${WORKERS}",
    "listen: 127.0.0.1:${PORT}",
    "upstream: ${APP_URL}",
    "timeouts: {idle: '${SPAN}', guard: 2 hours}",
    "rules: {a: {quota: '${COUNT} per hour', exact: '${FLAG}', mode: '${MODE}'}}",
    "upstream: {to: 'http://127.0.0.1:3000'}",
    "listen: {address: '127.0.0.1:8080'}",
    "rules: {a: {path: [/a], methods: [GET], key: [ip], quota: [1 per day], success: {status: [200]}}}",
    "rules: {a: {path: /a, methods: GET, key: ip, quota: 1 per day, success: {status: 200-299}}}",
    "rules: {a: &base {quota: 1 per day}, b: {<<: *base, path: /b}}",
    "access_log: off\nmax_body: 1000\ntrusted_proxies: []\nrules:",
]

MISTAKES = [
    "listen: 8080",
    "listen: {address: '127.0.0.1:8080', cert: cert.pem}",
    "upstream: 127.0.0.1:3000",
    "upstream: []",
    "upstream: [{host: example.com}]",
    "redis: {sentinel: 'a:1'}",
    "redis: {url: 'redis://a', cluster: 'a:1'}",
    "worker: 2",
    "workers: 0",
    "max_body: big",
    "timeouts: {idle: 10}",
    "admin: {token: abcdefghijklmnopqrstuvwxyz}",
    "keys: {a: {as: text}}",
    "keys: {a: {param: a, header: b}}",
    "keys: {a: {param: a, as: telephone}}",
    "rules: {a: {path: /a}}",
    "rules: {a: {path: '/a/*', deny: true}}",
    "rules: {a: {deny: false}}",
    "rules: {a: {quota: 5}}",
    "rules: {a: {quota: 5 per fortnight}}",
    "rules: {a: {quota: 5 per day, rate: 5 per day}}",
    "rules: {a: {quota: 5 per day, burst: 5}}",
    "rules: {a: {quota: 5 per day, method: POST}}",
    "rules: {a: {quota: 5 per day, refuse: {status: 99}}}",
    "rules: {a: {quota: 5 per day, success: {}}}",
    "rules: {a: {distinct: 5 per day, key: ip}}",
    "rules: {a: {once: 10s}}",
]


class Examples(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(
            "openssl req -x509 -newkey ed25519 -nodes -subj /CN=example.com -keyout key.pem -out cert.pem".split(),
            cwd=cls.folder, check=True, capture_output=True)
        shutil.copy(cls.folder / "cert.pem", cls.folder / "ca.pem")

    def check(self, text):
        environment = {name: value for name, value in os.environ.items() if name != "KUBERNETES_SERVICE_HOST"}
        for name in re.findall(r"\$\{(\w+)\}", text):
            environment[name] = VARIABLES.get(name, "http://127.0.0.1:3000" if name.endswith("_URL") else "x" * 24)
        (self.folder / "stile.yaml").write_text(text, encoding="utf-8")
        return subprocess.run([os.environ["STILE"], "check"], cwd=self.folder, env=environment,
                              capture_output=True, encoding="utf-8")

    def schema_errors(self, text):
        return [error.message for error in jsonschema.Draft7Validator(SCHEMA).iter_errors(yaml.safe_load(text))]

    def assert_accepted(self, text):
        result = self.check(text)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(self.schema_errors(text), [])

    def test_the_schema_is_well_formed(self):
        jsonschema.Draft7Validator.check_schema(SCHEMA)

    def test_every_example_is_accepted(self):
        found = examples()
        self.assertLessEqual({"README.md", "conf", "docs"}, {re.split("[:/]", place)[0] for place in found})
        for place, text in found.items():
            with self.subTest(place):
                self.assert_accepted(text)

    def test_variables_and_bare_items_are_accepted(self):
        for text in UNUSUAL:
            with self.subTest(text):
                self.assert_accepted(completed(text))

    def test_mistakes_are_rejected(self):
        for text in MISTAKES:
            with self.subTest(text):
                result = self.check(completed(text))
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, r"^stile.yaml:1: ")
                self.assertNotEqual(self.schema_errors(completed(text)), [])
