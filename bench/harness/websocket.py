"""Plays both ends of WebSocket connections through a proxy, which wrk cannot."""
import socket
import time
from contextlib import ExitStack

from .model import Failed
from .wrk import Load

# The key and its answer are the example of RFC 6455.
UPGRADE = b"Connection: Upgrade\r\nUpgrade: websocket\r\n"
OFFER = (b"GET /websocket HTTP/1.1\r\nHost: localhost\r\n" + UPGRADE
         + b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n")
ACCEPT = (b"HTTP/1.1 101 Switching Protocols\r\n" + UPGRADE
          + b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n")
TEXT = b"m" * 100
CLIENT_FRAME = bytes([0x81, 0x80 | len(TEXT), 0, 0, 0, 0]) + TEXT
APP_FRAME = bytes([0x81, len(TEXT)]) + TEXT


def receive(end: socket.socket, ending: bytes) -> bytes:
    received = b""
    while not received.endswith(ending):
        if not (more := end.recv(4096)):
            raise Failed(f"the tunnel closed after {received!r}")
        received += more
    return received


class Tunnels:
    def __init__(self, port: int, app: socket.socket, connections: int, stack: ExitStack) -> None:
        self.clients: list[socket.socket] = []
        self.apps: list[socket.socket] = []
        app.settimeout(10)
        for _ in range(connections):
            self.clients.append(stack.enter_context(socket.create_connection(("127.0.0.1", port), 10)))
            self.clients[-1].sendall(OFFER)
            self.apps.append(stack.enter_context(app.accept()[0]))
            self.apps[-1].settimeout(10)
            receive(self.apps[-1], b"\r\n\r\n")
            self.apps[-1].sendall(ACCEPT)
            if not receive(self.clients[-1], b"\r\n\r\n").startswith(b"HTTP/1.1 101"):
                raise Failed("the upgrade was refused")

    def echo(self, seconds: float) -> Load:
        """A request is one message there and one back."""
        start, echoed = time.monotonic(), 0
        while time.monotonic() - start < seconds:
            self._carry(CLIENT_FRAME, self.clients, self.apps)
            self._carry(APP_FRAME, self.apps, self.clients)
            echoed += len(self.clients)
        return Load(echoed, time.monotonic() - start)

    @staticmethod
    def _carry(frame: bytes, senders: list[socket.socket], receivers: list[socket.socket]) -> None:
        for sender in senders:
            sender.sendall(frame)
        if any(receive(receiver, TEXT) != frame for receiver in receivers):
            raise Failed("a frame arrived changed")
