"""One proxy with its app and its Redis, fresh, in a temporary folder."""
import os
import tempfile
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from string import Template

from .model import Options, Work
from .processes import CORES, LOAD_CORE, PROXY_CORE, children, cpu_us, free_port, listens, output_of, server
from .stores import Store

BENCH = Path(__file__).resolve().parent.parent


def fetch(port: int, path: str) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}{path}", timeout=10) as reply:
        return str(reply.read().decode())


class Rig:
    def __init__(self, work: Work, options: Options, stack: ExitStack) -> None:
        self.work, self.options = work, options
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="stile-bench-")))
        self.log, self.access_log = self.folder / "proxy.log", self.folder / "access.log"
        (self.folder / "download").write_bytes(os.urandom(1 << 20))
        (self.folder / "body").write_bytes(work.body)
        for name in ("modules.conf", "folders.conf", "forwarding.conf"):
            self._configure(name)

        self.app_port = free_port()
        app = self._nginx(self._configure("app.conf", APP=self.app_port))
        stack.enter_context(server(app, LOAD_CORE, self.folder / "app.log", lambda: listens(self.app_port)))
        self.store = Store(work.store, self.folder, stack)
        if work.other_records:
            self.store.ask("debug", "populate", str(work.other_records))
        if work.tls:
            output_of(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                       "-subj", "/CN=localhost", "-out", "tls.pem", "-keyout", "tls.pem.key"], self.folder)
        self.port, self.admin_port = free_port(), free_port()
        self.pid = 0

    @contextmanager
    def proxy(self, system: str, environment: Sequence[str] = (), app_port: int = 0) -> Iterator[None]:
        def ready() -> bool:
            return "stile ready" in self.log.read_text() if system == "stile" else listens(self.port)

        command = ["env", *environment, *self._command(system, app_port or self.app_port)]
        with server(command, PROXY_CORE if self.work.pinned else CORES, self.log, ready) as self.pid:
            yield

    def cpu_us(self) -> tuple[float, float]:
        """Of the proxy and of Redis. The private Redis is a child of stile."""
        return cpu_us(self.pid), sum(map(cpu_us, self.store.pids or children(self.pid)))

    def served_by_app(self) -> int:
        return int(fetch(self.app_port, "/status").splitlines()[2].split()[2])

    def write_stile_file(self, app_port: int) -> str:
        work, address = self.work, f"127.0.0.1:{self.port}"
        return self._configure(
            "stile.yaml.in", APP=app_port, REDIS=self.store.setting, WORKERS=work.workers, REGION=work.region,
            LISTEN=f"{{address: '{address}', cert: tls.pem, key: tls.pem.key}}" if work.tls else address,
            LOG=self.access_log if work.access_log else "off", RULES="\n  ".join(work.rules),
            ADMIN=f"admin: {{listen: '127.0.0.1:{self.admin_port}', token: {os.urandom(16).hex()}}}" * work.admin)

    def _command(self, system: str, app_port: int) -> list[str]:
        if system == "stile":
            return [self.options.stile, "run", "-c", self.write_stile_file(app_port)]
        if system == "haproxy":
            tls = "ssl crt tls.pem" * self.work.tls
            return ["/usr/sbin/haproxy", "-f", self._configure("haproxy.cfg", PORT=self.port, APP=app_port, TLS=tls)]
        return self._nginx(self._configure(
            "nginx.conf", PORT=self.port, APP=app_port, REDIS=self.store.ports[0],
            TLS="ssl; ssl_certificate tls.pem; ssl_certificate_key tls.pem.key" * self.work.tls,
            LOG=f"{self.access_log} combined buffer=64k flush=100ms" if self.work.access_log else "off"))

    def _nginx(self, conf: str) -> list[str]:
        return ["/usr/sbin/nginx", "-e", "stderr", "-p", str(self.folder), "-c", conf]

    def _configure(self, name: str, **values: object) -> str:
        target = self.folder / name.removesuffix(".in")
        template = Template((BENCH / "conf" / name).read_text())
        target.write_text(template.safe_substitute(values, CONF=BENCH / "conf", DIR=self.folder))
        return str(target)


@contextmanager
def fresh_rig(work: Work, options: Options) -> Iterator[Rig]:
    with ExitStack() as stack:
        yield Rig(work, options, stack)
