"""Ports, child processes and waiting."""
import pathlib
import signal
import socket
import subprocess
import time

HOST = "127.0.0.1"
PATIENCE = 45  # Seconds. Only a failing test waits this long.
_reservations = []


def free_port():
    """A port that stays ours while its server is dead: bound, but open to a listener that sets SO_REUSEADDR."""
    reservation = socket.socket()
    reservation.bind((HOST, 0))
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    _reservations.append(reservation)
    return reservation.getsockname()[1]


def wait_for(condition, what, patience=PATIENCE):
    """Returns the condition's first true value. A server that does not answer yet counts as false."""
    end, last = time.monotonic() + patience, None
    while time.monotonic() < end:
        try:
            if last := condition():
                return last
        except OSError as error:
            last = error
        time.sleep(0.03)
    raise AssertionError(f"waited in vain for {what}; last saw {last!r}")


class Process:
    """A child that can be killed, frozen and started again. Its output of all its lives is in one file."""

    def __init__(self, command, folder, environment=None):
        self.command, self.folder, self.environment = command, pathlib.Path(folder), environment
        self.folder.mkdir(exist_ok=True)
        self.child = None

    def spawn(self, *more):
        with open(self.folder / "log", "ab") as log:
            self.child = subprocess.Popen([str(word) for word in (*self.command, *more)], cwd=self.folder,
                                          env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def log(self):
        path = self.folder / "log"
        return path.read_text(errors="replace") if path.exists() else ""

    def is_running(self):
        return self.child is not None and self.child.poll() is None

    def kill(self):
        if self.child:
            self.child.kill()
            self.child.wait()

    def stop(self):
        self.child.terminate()
        return self.child.wait(PATIENCE)

    def freeze(self):
        self.child.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.child.send_signal(signal.SIGCONT)
