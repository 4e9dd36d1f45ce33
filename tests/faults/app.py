"""The app behind the gateways. It logs what it sees, and each request's headers tell it how to behave."""
import asyncio
import math
import socket
import struct
import threading
import time
from dataclasses import dataclass

from processes import HOST, free_port

STATUSES = {"success": 200, "failure": 422, "error": 500}


@dataclass(slots=True)
class Visit:
    id: str
    outcome: str  # One of STATUSES, or "reset".
    arrived: float
    finished: float = math.inf  # Just before the reply.
    code: str = ""


async def read_head(reader):
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
    return first, {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}


def reset(writer):
    if not writer.is_closing():
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        writer.transport.abort()


class App:
    """Runs on an event loop in a thread of its own."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.visits = []
        self.codes = {}  # The last code that each recipient was sent.
        self.stalled_until = 0
        self.writers = {}  # Each with its latest visit.
        self.loop = asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.open()

    def submit(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop)

    def open(self):
        self.server = self.submit(asyncio.start_server(self.serve, HOST, self.port, backlog=1024)).result()

    def close(self):
        """Takes no more connections, and resets those it has."""
        async def close():
            self.server.close()
            for writer, visit in self.writers.items():
                if visit:
                    visit.finished = min(visit.finished, time.time())
                reset(writer)
        self.submit(close()).result()

    async def serve(self, reader, writer):
        self.writers[writer] = None
        try:
            while not writer.is_closing():
                await self.answer((await read_head(reader))[1], writer)
        except (OSError, asyncio.IncompleteReadError):
            writer.close()
        finally:
            del self.writers[writer]

    async def answer(self, headers, writer):
        visit = Visit(headers.get("x-id", ""), headers.get("x-outcome", "success"), time.time(),
                      code=headers.get("stile-code", ""))
        self.visits.append(visit)
        self.writers[writer] = visit
        if writer.is_closing():  # Read from the buffer of a connection that has been reset.
            visit.finished = 0
        if visit.code:
            self.codes[headers["stile-to"]] = visit.code
        await asyncio.sleep(float(headers.get("x-delay", 0)))
        while time.time() < self.stalled_until:
            await asyncio.sleep(0.02)
        visit.finished = min(visit.finished, time.time())
        if visit.outcome == "reset" or writer.is_closing():
            return reset(writer)
        head = f"HTTP/1.1 {STATUSES[visit.outcome]} -\r\nContent-Length: {len(visit.id)}\r\n\r\n"
        writer.write((head + visit.id).encode())
