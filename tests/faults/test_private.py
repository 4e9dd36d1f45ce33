"""The Redis that stile runs itself."""
import os
import pathlib
import random
import shutil
import signal
import socket
import subprocess

from processes import wait_for
from redis_server import REDIS_SERVER, encode
from scenario import Scenario, fresh


def children(process_id):
    tasks = pathlib.Path(f"/proc/{process_id}/task").iterdir()
    return [int(word) for task in tasks for word in (task / "children").read_text().split()]


def is_alive(process_id):
    try:
        return pathlib.Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


class Private(Scenario):
    def private(self, **settings):
        """With only the server under test in PATH."""
        server, programs = pathlib.Path(shutil.which(REDIS_SERVER)), self.folder / "programs"
        if not programs.exists():
            programs.mkdir()
            for name in (server.name, server.name.replace("server", "check-aof")):
                (programs / name).symlink_to(server.with_name(name))
        self.data = pathlib.Path(settings.setdefault("data_dir", str(self.folder / "data")))
        return self.gateway({"PATH": str(programs)}, redis="private", **settings)

    def server_of(self, gateway):
        return wait_for(lambda: children(gateway.child.pid), "the private Redis")[0]

    def kill_both(self, gateway):
        server = self.server_of(gateway)
        gateway.kill()
        wait_for(lambda: not is_alive(server), "the private Redis to go with its gateway")

    def test_it_is_restarted_with_its_claims_each_time_it_dies(self):
        gateway = self.private().start()
        for ending in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
            target, server = fresh("signup"), self.server_of(gateway)
            self.assert_statuses(gateway, target, 200)
            os.kill(server, ending)
            wait_for(lambda: not is_alive(server), "it to end")
            self.await_service(gateway)
            self.assert_statuses(gateway, target, 409)
        self.await_log(gateway, "killed by signal 9")

    def test_a_rewrite_that_it_leaves_behind_does_not_hold_up_its_restart(self):
        gateway = self.private().start()
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        server = self.server_of(gateway)
        with socket.socket(socket.AF_UNIX) as link:
            link.connect(str(self.data / "redis.sock"))
            link.sendall(encode(("CONFIG", "SET", "rdb-key-save-delay", 100_000_000)) + encode(["BGREWRITEAOF"]))
            rewriter, = wait_for(lambda: children(server), "the rewrite")
        os.kill(server, signal.SIGKILL)
        wait_for(lambda: not is_alive(rewriter), "the rewrite to end")
        wait_for(lambda: gateway.status("/signup?k=ada") == 409, "the restart")

    def test_it_is_never_left_behind(self):
        gateway = self.private().start()
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        self.kill_both(gateway)
        server = self.server_of(gateway.start())
        self.assertEqual(gateway.stop(), 0, gateway.log())
        self.assertFalse(is_alive(server))
        self.assertEqual(self.output_of(gateway, "export", "signup"), "ada\n")
        self.assertFalse((self.data / "redis.sock").exists())

    def test_max_memory_refuses_more_and_evicts_nothing(self):
        gateway = self.private(max_memory="3MiB").start()
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        (gateway.folder / "names").write_text("\n".join(f"{number:0100}" for number in range(40_000)))
        ended = gateway.run("import", "signup", "names")
        self.assertEqual(ended.returncode, 1)
        self.assertIn("maxmemory", ended.stderr)
        self.assertIn("ada", self.output_of(gateway, "export", "signup").split())

    def test_it_starts_on_a_torn_file(self):
        garbage = b"\xff" + random.Random(1).randbytes(3000)
        tears = {"cut short": lambda data: data[:-9], "zeros after": lambda data: data + bytes(4096),
                 "zeros within": lambda data: data[:-30] + bytes(4096), "garbage": lambda data: data[:-30] + garbage,
                 "a hole": lambda data: data[:-200] + bytes(100) + data[-100:]}
        gateway = self.private(data_dir="relative").start()
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        for name, tear in tears.items():
            with self.subTest(name):
                for _ in range(3):
                    self.assert_counts(gateway)
                self.kill_both(gateway)
                file, = gateway.folder.glob("relative/appendonlydir/*.incr.aof")
                file.write_bytes(tear(file.read_bytes()))
                self.await_service(gateway.start())
                self.assert_statuses(gateway, "/signup?k=ada", 409)
        self.assertIn("torn end", gateway.log())
        self.assertTrue(any(garbage in kept.read_bytes() for kept in gateway.folder.glob("relative/torn-*")))

    def test_damage_far_from_the_end_is_left_for_a_person(self):
        gateway = self.private().start()
        self.assert_counts(gateway)
        self.kill_both(gateway)
        file, = self.data.glob("appendonlydir/*.incr.aof")
        damaged = b"damage" + file.read_bytes() + encode(("SET", "large", "x" * (17 << 20)))
        file.write_bytes(damaged)
        self.assert_fails_to_start(gateway, str(self.data), "check-aof")
        self.assertTrue(file.read_bytes() == damaged)

    def test_a_second_stile_on_the_data_dir_is_refused(self):
        first = self.private().start()
        self.assert_fails_to_start(self.private(), "another stile", str(self.data))
        self.assert_counts(first)

    def test_a_missing_server_is_named(self):
        self.assert_fails_to_start(self.gateway({"PATH": str(self.folder)}, redis="private"), "install", "redis-server")

    def test_a_data_dir_far_longer_than_a_sockets_path(self):
        gateway = self.private(data_dir=str(self.folder.joinpath(*["long name " * 20] * 5, "data"))).start()
        self.assert_statuses(gateway, "/signup?k=ada", 200, 409)
        self.assertEqual(self.output_of(gateway, "export", "signup"), "ada\n")

    def on_small_disk(self, taken=0):
        """A gateway whose data_dir is a file system of 1 MiB that only it can see."""
        gateway = self.private()
        self.data.mkdir()
        unshare, mount, head = (shutil.which(name) for name in ("unshare", "mount", "head"))
        script = f'{mount} -t tmpfs -o size=1m small "$0" && {head} -c {taken} /dev/zero >"$0/ballast" && exec "$@"'
        launcher = [unshare, "--map-root-user", "--mount", "/bin/sh", "-c", script, self.data]
        if subprocess.run([*launcher, "true"], capture_output=True).returncode != 0:
            self.skipTest("this user may not mount a file system in a namespace")
        gateway.command[:0] = launcher
        return gateway

    def test_a_disk_that_fills_gives_503_until_there_is_room(self):
        gateway = self.on_small_disk().start()
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        ballast = pathlib.Path(f"/proc/{gateway.child.pid}/root{self.data}/ballast")
        self.assertRaises(OSError, ballast.write_bytes, bytes(2 << 20))
        wait_for(lambda: any(gateway.status(fresh()) == 503 for _ in range(20)), "the file's last block to fill")
        self.await_log(gateway, "No space left on device")
        ballast.unlink()
        self.await_service(gateway)
        self.assert_statuses(gateway, "/signup?k=ada", 409)

    def test_a_disk_that_is_full_at_the_start_is_named(self):
        self.assert_fails_to_start(self.on_small_disk(taken=1 << 20), "No space left", str(self.data))
