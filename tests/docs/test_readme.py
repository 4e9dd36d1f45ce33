"""The README's curl lines print what it says, against the demo's rules and app."""

import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from manual import FENCE, ROOT, read


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def without_countdown(text):
    return re.sub(r'"retry_after":86\d{3}', '"retry_after":a day', text)


class Readme(unittest.TestCase):
    def start(self, command, port):
        process = self.enterContext(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        self.addCleanup(process.terminate)
        deadline = time.monotonic() + 60
        while process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.05)
        self.fail(f"{command} does not listen")

    def test_the_transcript_is_true(self):
        app, gateway, admin = free_ports(3)
        ports = {":3000": app, ":8080": gateway, ":8081": admin}

        def moved(text):
            return re.sub("|".join(ports), lambda port: f":{ports[port[0]]}", text)

        file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "stile.yaml"
        file.write_text(moved(read(ROOT / "conf/stile.yaml")) + "timeouts: {redis: 30s}\n", encoding="utf-8")
        self.start([sys.executable, ROOT / "demo/app.py", "--port", str(app)], app)
        self.start([os.environ["STILE"], "run", "-c", file], gateway)

        transcript = "".join(text for sort, text in FENCE.findall(read(ROOT / "README.md")) if sort == "console")
        steps = re.findall(r"^\$ (curl .*)\n((?:[^$].*\n)*)", transcript, re.MULTILINE)
        self.assertTrue(steps)
        for command, expected in steps:
            printed = subprocess.check_output([*shlex.split(moved(command)), "-sS", "--noproxy", "*"], text=True)
            self.assertEqual(without_countdown(printed), without_countdown(expected), command)
