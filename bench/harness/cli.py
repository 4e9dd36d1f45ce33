"""The command line: chooses jobs, runs them and prints their tables."""
import argparse
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from . import bodies, commands, memory, works
from .model import Failed, Options
from .processes import CORES, LOAD_CORE
from .report import Group, Row, comparisons, table
from .rig import BENCH

GROUPS = {
    "headline": comparisons(works.HEADLINE, seconds=1.5, rounds=3),
    "variants": comparisons(works.variants()),
    "latency": comparisons(works.LATENCY),
    "kinds": comparisons(works.KINDS),
    "bodies": bodies.group(),
    "phones": comparisons(works.PHONES),
    "rules": comparisons(works.many_rules(), rounds=3),
    "transport": comparisons(works.TRANSPORT),
    "observing": comparisons(works.OBSERVING),
    "stores": comparisons(works.STORES),
    "workers": comparisons(works.WORKERS),
    "commands": commands.GROUP,
    "allocations": memory.ALLOCATIONS,
    "resident": memory.RESIDENT,
    "records": memory.RECORDS,
}
ALIASES = {"memory": ["allocations", "resident", "records"]}
PROGRAMS = {"wrk": "wrk", "nginx": "/usr/sbin/nginx", "haproxy": "/usr/sbin/haproxy", "redis-server": "redis-server",
            "redis-tools": "redis-cli", "openssl": "openssl", "gcc": "cc", "time": "time", "util-linux": "taskset"}
FILES = {"libnginx-mod-http-lua": "lib/nginx/modules/ngx_http_lua_module.so",
         "lua-nginx-redis": "share/lua/5.1/nginx/redis.lua", "lua-cjson": "lib/*/lua/5.1/cjson.so"}


def missing_packages() -> list[str]:
    return ([package for package, program in PROGRAMS.items() if not shutil.which(program)]
            + [package for package, pattern in FILES.items() if not any(Path("/usr").glob(pattern))])


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run", description="Measures stile beside its peers on loopback, and prints Markdown tables.",
        epilog=f"Groups: {' '.join([*GROUPS, *ALIASES])}. Example: bench/run --rounds 5 headline tls")
    parser.add_argument("names", nargs="*", metavar="GROUP|WORK", help="default: all")
    parser.add_argument("--list", action="store_true", help="print each group's works")
    parser.add_argument("--stile", default=str(BENCH.parent / "build/stile"), metavar="PATH",
                        help="a Release build (default: build/stile)")
    parser.add_argument("--seconds", type=float, help="of one round (default: the group's)")
    parser.add_argument("--rounds", type=int, help="default: the group's")
    parser.add_argument("--connections", type=int, default=128, help="default: %(default)s")
    parser.add_argument("--keys", type=int, default=200_000, help="different clients (default: %(default)s)")
    parser.add_argument("--header", action="append", default=[], help="'Name: value', added to every request")
    parser.add_argument("--scale", type=int, default=1_000_000,
                        help="keys in the flood and emails to import (default: %(default)s)")
    args = parser.parse_args()
    args.stile = os.path.abspath(args.stile)
    args.names = {each for name in args.names or GROUPS for each in ALIASES.get(name, [name])}
    if unknown := args.names.difference(GROUPS, *(group.jobs for group in GROUPS.values())):
        parser.error(f"no such group or work: {' '.join(sorted(unknown))} (see --list)")
    for name in ("seconds", "rounds", "connections", "keys"):
        if getattr(args, name) is not None and getattr(args, name) <= 0:
            parser.error(f"--{name} must be above 0")
    if not 1000 <= args.scale <= 16_000_000:
        parser.error("--scale must be from 1000 to 16000000, the addresses of 10.0.0.0/8")
    return args


def machine() -> str:
    names = [line.split(":")[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines()
             if line.startswith("model name")]
    return f"{names[0] if names else os.uname().machine}, {len(CORES)} cores, Linux {os.uname().release}."


def run_group(name: str, group: Group, args: argparse.Namespace) -> bool:
    """Prints the table of the chosen jobs. A job that fails has no row, and makes this false."""
    options = Options(args.stile, args.seconds or group.seconds, args.rounds or group.rounds, args.connections,
                      args.keys, tuple(args.header), args.scale)
    rows: list[Row] = []
    all_done = True
    for job_name, job in group.jobs.items():
        if args.names & {name, job_name}:
            try:
                rows += job(options)
            except (Failed, OSError) as failure:
                print(f"FAILED {job_name}: {failure}", file=sys.stderr)
                all_done = False
    if rows:
        print(f"\n### {name}\n\n{group.caption}\n\n{table(rows)}", flush=True)
    return all_done


def main() -> int:
    args = parse()
    if args.list:
        print("\n".join(f"{name}: {' '.join(group.jobs)}" for name, group in GROUPS.items()))
        return 0
    if missing := missing_packages():
        sys.exit(f"Install these Debian packages first: {' '.join(missing)}")
    if not os.access(args.stile, os.X_OK):
        sys.exit(f"{args.stile} is not a program: build it, or name one with --stile")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped too.
    os.sched_setaffinity(0, LOAD_CORE)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print(f"`{' '.join(['bench/run', *sys.argv[1:]])}` on {machine()}", flush=True)
    try:
        return 0 if all([run_group(name, group, args) for name, group in GROUPS.items()]) else 1
    except KeyboardInterrupt:
        return 130
