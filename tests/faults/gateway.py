"""The stile binary under test."""
import http.client
import json
import os
import subprocess
from collections import namedtuple

from processes import HOST, PATIENCE, Process, free_port, wait_for

STILE = os.path.abspath(os.environ.get("STILE", "build/stile"))
Reply = namedtuple("Reply", "status headers body")


class Gateway(Process):
    def __init__(self, folder, settings, binary=STILE, environment=None):
        super().__init__([binary, "run"], folder, {**os.environ, **(environment or {})})
        self.port, self.admin_port = free_port(), free_port()
        self.settings = {"listen": f"{HOST}:{self.port}", "workers": 2, "access_log": "off", "timezone": "UTC",
                         "admin": {"listen": f"{HOST}:{self.admin_port}", "token": "a-token-for-the-tests"}, **settings}
        self.links = self.settings["workers"] + 1  # Connections to each Redis.
        (self.folder / "stile.yaml").write_text(json.dumps(self.settings, indent=1))

    def start(self):
        lives = self.log().count("stile ready")
        self.spawn()
        wait_for(lambda: self.log().count("stile ready") > lives or not self.is_running(), "stile to start")
        assert self.is_running(), self.log()
        return self

    def run(self, *words):
        """A command on the same file."""
        return subprocess.run([*self.command[:-1], *words], cwd=self.folder, env=self.environment, text=True,
                              capture_output=True, timeout=PATIENCE)

    def begin(self, *words):
        """A command that goes on meanwhile, between two pipes."""
        return subprocess.Popen([*self.command[:-1], *words], cwd=self.folder, env=self.environment, text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def request(self, target, headers=None, port=None):
        connection = http.client.HTTPConnection(HOST, port or self.port, timeout=PATIENCE)
        try:
            connection.request("GET", target, headers=headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read().decode())
        finally:
            connection.close()

    def status(self, target, headers=None):
        return self.request(target, headers).status

    def is_store_up(self):
        return "\nstile_store_up 1" in self.request("/metrics", port=self.admin_port).body

    def sanitizer_reports(self):
        return [line for line in self.log().splitlines() if "Sanitizer" in line or "runtime error:" in line]
