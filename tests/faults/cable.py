"""A TCP relay that can go silent, as a network does: no reset, no end of file."""
import asyncio

from processes import HOST, free_port


class Cable:
    def __init__(self, app, to_port):
        self.port, self.to_port = free_port(), to_port
        self.is_cut = False
        self.cuts = 0
        self.server = app.submit(asyncio.start_server(self.serve, HOST, self.port)).result()

    def cut(self):
        self.is_cut, self.cuts = True, self.cuts + 1

    def mend(self):
        """Connections from before stay dead, as when a firewall has forgotten them."""
        self.is_cut, self.cuts = False, self.cuts + 1

    async def serve(self, reader, writer):
        cuts = self.cuts

        async def carry(source, sink):
            while data := await source.read(65536):
                if not self.is_cut and cuts == self.cuts:
                    sink.write(data)
            sink.close()

        far_reader, far_writer = await asyncio.open_connection(HOST, self.to_port)
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer), return_exceptions=True)
