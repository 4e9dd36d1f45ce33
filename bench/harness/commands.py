"""Wall time of a reload, and wall time and peak memory of each command."""
import os
import signal
import statistics
import time
from dataclasses import replace

from .model import Failed, Options
from .processes import PROXY_CORE, on_cores, output_of, resident_mib, wait_until
from .report import Group, Row
from .rig import Rig, fresh_rig
from .works import PASS, RULES, other_rules


def row(name: str, seconds: float, mib: float) -> Row:
    return {"command": name, "ms": f"{seconds * 1e3:,.1f}", "memory, MiB": f"{mib:.1f}"}


def command(rig: Rig, words: list[str], says: str, note: str = "", lines: int = 1) -> Row:
    peak = rig.folder / "peak"
    start = time.monotonic()
    said = output_of(on_cores(PROXY_CORE, ["time", "-f", "%M", "-o", str(peak), rig.options.stile, *words]), rig.folder)
    seconds = time.monotonic() - start
    if says not in said or said.count("\n") < lines:
        raise Failed(f"{words[0]} did not do the work: {said[:300]}")
    return row(f"`{words[0]}`{note}", seconds, int(peak.read_text()) / 1024)


def records(options: Options) -> list[Row]:
    """Imports the emails, and runs the other commands on a Redis that holds them."""
    rows, email = [], "user.0@example.com"
    with fresh_rig(PASS, options) as rig:
        rig.write_stile_file(rig.app_port)
        for count in (options.scale // 10, options.scale):
            rig.store.ask("flushall")
            (rig.folder / "emails").write_text("".join(f"user.{n}@example.com\n" for n in range(count)))
            rows.append(command(rig, ["import", "signup", "emails"], "", f", {count:,} emails"))
            rows.append(command(rig, ["export", "signup"], email, f", {count:,} emails", lines=count))
        return rows + [
            command(rig, ["explain", "-X", "POST", "-d", f"email={email}", "http://localhost/signup"], "signup"),
            command(rig, ["show", "--json", "signup", email], "done"),
            command(rig, ["find", email], "signup"),
            command(rig, ["reset", "signup", email], ""),
        ]


def loading(options: Options) -> list[Row]:
    rows = []
    for count in (len(RULES), 100, 1000):
        note = f", {count:,} rules"
        with fresh_rig(replace(PASS, rules=RULES + other_rules(count - len(RULES))), options) as rig:
            with rig.proxy("stile"):
                reloads = []
                for done in range(5):
                    start = time.monotonic()
                    os.kill(rig.pid, signal.SIGHUP)
                    wait_until(lambda: rig.log.read_text().count("reloaded") > done, "the reload", pause=0.0002)
                    reloads.append(time.monotonic() - start)
                rows.append(row(f"reload{note}", statistics.median(reloads), resident_mib(rig.pid)))
            rows.append(command(rig, ["check"], "signup", note, lines=count))
    return rows


GROUP = Group("Wall time. Memory is a command's peak, or the gateway's after five reloads.",
              {"reload": loading, "import": records})
