#!/usr/bin/env python3
"""A stand-in web app with no guards of its own, and the page on which to try stile in front of it.

The handlers are naive on purpose: they count nothing, and they look before they insert with no lock between.
Each also answers under /unguarded/, a prefix that no rule matches, to show what happens without stile.
"""
import argparse
import contextlib
import json
import mimetypes
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PAGE_FILES = {f"/{file.name}": file for file in (Path(__file__).parent / "page").iterdir()}
PAGE_FILES["/"] = PAGE_FILES["/index.html"]
SLOW_DATABASE_SECONDS = 0.8
CHOICES = ("Tea", "Coffee", "Cocoa")


@dataclass
class Request:
    params: dict[str, str]
    headers: Message


Answer = tuple[int, dict[str, object]]

inboxes: defaultdict[str, list[str]] = defaultdict(list)
votes: Counter[str] = Counter()
emails: list[str] = []
user_names: list[str] = []


def insert_if_absent(table: list[str], value: str) -> bool:
    """The classic race: every request that looks before the first one inserts finds nothing."""
    if value in table:
        return False
    time.sleep(SLOW_DATABASE_SECONDS)
    table.append(value)
    return True


def send_sms(request: Request) -> Answer:
    return 200, {"sent": True}


def sign_up(request: Request) -> Answer:
    if not request.params.get("password"):
        return 400, {"error": "password is required"}
    return 201, {"created": True}


def send_code(request: Request) -> Answer:
    code, phone = request.headers["Stile-Code"], request.headers["Stile-To"]
    if not code or not phone:
        return 400, {"msg": "No code came with the request. Open this page through stile."}
    inboxes[phone].append(f"Your code is {code}. It is valid for 2 minutes.")
    return 200, {"to": phone}


def read_inbox(request: Request) -> Answer:
    return 200, {"messages": inboxes.get(request.params.get("to", ""), [])}


def verify_code(request: Request) -> Answer:
    phone = request.headers["Stile-Verified"]
    return (200, {"verified": phone}) if phone else (403, {"msg": "Nothing vouches for this phone."})


def read_votes(request: Request) -> Answer:
    return 200, {"votes": {choice: votes[choice] for choice in CHOICES}}


def vote(request: Request) -> Answer:
    choice = request.params.get("choice", "")
    if choice not in CHOICES:
        return 400, {"msg": "That is not on the ballot."}
    votes[choice] += 1
    return read_votes(request)


def create_account(request: Request) -> Answer:
    """Reports failures inside a 200 reply, as many apps do."""
    if not request.params.get("name"):
        return 200, {"code": -1, "msg": "A name is required."}
    if not insert_if_absent(emails, request.params.get("email", "")):
        return 200, {"code": -1, "msg": "That email has an account."}
    return 200, {"code": 0}


def operate(request: Request) -> Answer:
    return 200, {"done": True}


def register(request: Request) -> Answer:
    if not insert_if_absent(user_names, request.params.get("userName", "").lower()):
        return 200, {"code": -1, "msg": "That name is taken."}
    return 200, {"code": 0}


ROUTES: dict[tuple[str, str], Callable[[Request], Answer]] = {
    ("POST", "/sms/send"): send_sms,
    ("POST", "/signup"): sign_up,
    ("POST", "/CodeSenderServlet"): send_code,
    ("GET", "/inbox"): read_inbox,
    ("POST", "/CodeVerifyServlet"): verify_code,
    ("GET", "/votes"): read_votes,
    ("POST", "/vote/submit"): vote,
    ("POST", "/set/put"): create_account,
    ("POST", "/operation"): operate,
    ("POST", "/login"): register,
}


def parse_body(body: str) -> dict[str, str]:
    """Takes JSON under any content type, so that `curl -d` needs no header."""
    if body.lstrip().startswith("{"):
        return {name: str(value) for name, value in json.loads(body).items() if value is not None}
    return dict(parse_qsl(body))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        url = urlsplit(self.path)
        try:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            params = dict(parse_qsl(url.query)) | parse_body(body.decode())
        except ValueError:
            return self.reply_json(400, {"error": "the body is neither a form nor JSON"})
        if route := ROUTES.get((self.command, url.path.removeprefix("/unguarded"))):
            self.reply_json(*route(Request(params, self.headers)))
        elif file := PAGE_FILES.get(url.path):
            self.reply(200, f"{mimetypes.guess_type(file)[0]}; charset=utf-8", file.read_bytes())
        else:
            self.reply_json(404, {"error": "no such page"})

    do_GET = do_POST = answer

    def reply_json(self, status: int, value: dict[str, object]) -> None:
        self.reply(status, "application/json", json.dumps(value).encode() + b"\n")

    def reply(self, status: int, content_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """stile's access log has every request already."""


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # The default of 5 would drop connections in a burst.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=3000, help="on 127.0.0.1 (default: %(default)s)")
    port = parser.parse_args().port
    try:
        server = Server(("127.0.0.1", port), Handler)
    except OSError as error:
        raise SystemExit(f"The demo app cannot listen on port {port}: {error.strerror}")
    with server, contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
