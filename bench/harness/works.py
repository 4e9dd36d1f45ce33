"""The works that are timed by CPU per request."""
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

from .model import Expect, Work

NGINX, BOTH = ("nginx",), ("nginx", "haproxy")
HOURLY = "quota: 1000000 per hour, window: fixed"
RULES = (
    f"ip: {{path: /ip, key: ip, {HOURLY}}}",
    "sliding: {path: /sliding, key: ip, quota: 1000000 per hour}",
    "flood: {path: /flood, key: ip, quota: 10 per hour, window: fixed}",
    "sms-per-phone: {path: /sms, key: phone, quota: [1000000 per hour, 1000000 per day], window: fixed}",
    f"sms-per-ip: {{path: /sms, key: ip, {HOURLY}}}",
    "signup: {path: /signup, key: email, once: forever, success: {status: 200}}",
)
PASS = Work("pass", "/pass", RULES, Expect.PASSED, BOTH)
DOWNLOAD = Work("download", "/download", RULES, Expect.PASSED, BOTH)
IP = Work("ip", "/ip", RULES, peers=NGINX)
SLIDING = Work("sliding", "/sliding", RULES, peers=NGINX)
SMS = Work("sms", "/sms", RULES, peers=NGINX, shape="sms")
SIGNUP = Work("signup", "/signup", RULES, peers=NGINX, shape="signup")
FLOOD = Work("flood", "/flood", RULES, Expect.REFUSED, NGINX, keys=1)
HEADLINE = (PASS, DOWNLOAD, IP, SLIDING, SMS, SIGNUP, FLOOD)

BROWSER = (
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/130.0.0.0 Safari/537.36",
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
    "Accept-Encoding: gzip, deflate, br, zstd",
    "Accept-Language: en-US,en;q=0.9",
    f"Cookie: session={'5f2c' * 16}; csrftoken={'a81d' * 8}; theme=dark",
    "Origin: https://shop.example.com",
    "Referer: https://shop.example.com/account/sign-in",
    'Sec-Ch-Ua: "Chromium";v="130", "Not?A_Brand";v="99"',
    "Sec-Ch-Ua-Mobile: ?0",
    'Sec-Ch-Ua-Platform: "Linux"',
    "Sec-Fetch-Dest: document",
    "Sec-Fetch-Mode: navigate",
    "Sec-Fetch-Site: same-origin",
)


def variants() -> Iterator[Work]:
    keyed = (IP, SLIDING, SMS)
    yield from (replace(work, name=f"{work.name}-browser", headers=BROWSER) for work in HEADLINE)
    yield from (replace(work, name=f"{work.name}-1000-connections", connections=1000,
                        stretch=6 if work is DOWNLOAD else 1.5) for work in HEADLINE)
    yield from (replace(work, name=f"{work.name}-10-keys", keys=10) for work in keyed)
    # A short run cannot write millions of records, so Redis starts with them.
    # Just above a power of two, so that its table does not double during a round.
    yield from (replace(work, name=f"{work.name}-millions", keys=5_000_000, other_records=2_200_000) for work in keyed)


LATENCY = [replace(work, name=f"{work.name}-1-connection", connections=1, times_latency=True)
           for work in HEADLINE]


def kind(name: str, rule: str, shape: str = "get", expect: Expect = Expect.COUNTED, peer: bool = True) -> Work:
    return Work(name, f"/{name}", (f"{name}: {{path: /{name}, {rule}}}",), expect, NGINX if peer else (),
                baseline=None if peer else PASS, shape=shape)


REPLAY_RULE = "key: token, once: 1h, wait: 5s, replay_to: session"
CODE_RULES = (
    f"sends: {{path: /send_code, key: phone, {HOURLY}}}",
    "send: {path: /send_code, key: phone, send_code: {deliver: app}}",
    "check: {path: /check_code, key: phone, check_code: {from: send, param: code}}",
)
RATE = kind("rate", "key: ip, rate: 10 per hour, burst: 1000000")
CALENDAR = kind("calendar", "key: ip, quota: 1000000 per day, window: calendar")
DISTINCT = kind("distinct", "key: ip, distinct: 100 per hour, of: token, window: fixed", "token")
ONCE_STORED = kind("once-stored", REPLAY_RULE, "token", peer=False)
SEND_CODE = Work("send_code", "/send_code", CODE_RULES, baseline=PASS, shape="sms")
KINDS = (
    RATE, CALENDAR, DISTINCT,
    kind("concurrent", "key: token, concurrent: 1", "token"),
    kind("deny", "deny: true, when: {ip: [10.0.0.0/8]}", expect=Expect.REFUSED),
    kind("shadow", f"key: ip, {HOURLY}, mode: shadow", peer=False),
    ONCE_STORED,
    kind("once-replayed", REPLAY_RULE, "repeats", Expect.REPLAYED, peer=False),
    SEND_CODE,
    replace(SEND_CODE, name="check_code", shape="codes"),
)


def phone(name: str, region: str, typed: str) -> Work:
    """In `typed`, ## and #### stand for the digits that vary."""
    pattern = quote(typed, safe="#").replace("%", "%%").replace("##", "%02d", 1).replace("####", "%04d")
    return replace(SMS, name=f"phone-{name}", peers=(), baseline=PASS, shape="phone", detail=pattern, region=region)


PHONES = (
    phone("cn-digits", "CN", "13800######"),
    phone("cn-spaces", "CN", "138 00## ####"),
    phone("cn-prefix", "CN", "+86 138-00##-####"),
    phone("cn-full-width", "CN", "１３８00######"),
    phone("us-brackets", "US", "(415) 2##-####"),
    phone("gb-trunk-zero", "GB", "07400 ## ####"),
    phone("de-from-abroad", "US", "+49 (0)151 23## ####"),
    phone("in-from-abroad", "GB", "0091 9876## ####"),
    phone("br-brackets", "BR", "(11) 987##-####"),
)


def other_rules(count: int) -> tuple[str, ...]:
    """Rules under one prefix, a third of them with a variable segment."""
    return tuple(f"other-{n}: {{path: '/api/v1/{'' if n % 3 else '{id}/'}thing-{n}', key: ip, {HOURLY}}}"
                 for n in range(count))


def many_rules() -> Iterator[Work]:
    one = Work("1-rule", "/api/v1/unguarded/page", other_rules(1), Expect.PASSED)
    yield replace(one, name="1000-rules", rules=other_rules(1000), baseline=one)
    one = replace(IP, name="ip-1-rule", peers=(), rules=RULES[:1])
    yield replace(one, name="ip-1000-rules", rules=other_rules(1000) + one.rules, baseline=one)


CLOSE = ("Connection: close",)
TRANSPORT = (
    replace(PASS, name="tls", tls=True),
    replace(PASS, name="new-connection", headers=CLOSE),
    replace(PASS, name="tls-new-connection", tls=True, headers=CLOSE),
    replace(PASS, name="websocket", shape="websocket"),
)
OBSERVING = (
    replace(PASS, name="pass-access-log", access_log=True, peers=NGINX, baseline=PASS),
    replace(SMS, name="sms-access-log", access_log=True, baseline=SMS),
    replace(IP, name="ip-metrics", admin=True, peers=(), baseline=IP),
)
STORES = [replace(work, name=f"{work.name}-{store}", store=store, peers=(), baseline=work)
          for store in ("private", "cluster") for work in (IP, SMS, SIGNUP)]
WORKERS = [replace(work, name=f"{work.name}-workers-{workers}", workers=workers, pinned=False, peers=())
           for work in (PASS, IP) for workers in (1, 2)]
