"""Holds the history of a fault test against the promises."""
from collections import namedtuple
from dataclasses import dataclass, field

from load import RULES
from promises import groups

Span = namedtuple("Span", "start end")
Violation = namedtuple("Violation", "promise requests")


@dataclass
class History:
    requests: list = field(default_factory=list)
    visits: list = field(default_factory=list)
    gateway_outages: list = field(default_factory=list)  # Pairs of a gateway and a Span.
    redis_outages: list = field(default_factory=list)  # Spans.
    lost_writes: list = field(default_factory=list)  # Pairs of a record's name and the Span in which it was written.


def overlaps(request, span):
    return request.sent <= span.end and span.start <= request.ended


def check(history):
    """Returns the violations, and those that a lost write excuses."""
    by_id = {request.id: request for request in history.requests}
    violations, excused = [], []
    for visit in history.visits:
        request = by_id[visit.id]
        if request.visit not in (None, visit):
            violations.append(Violation("a request reaches the app at most once", [request]))
        request.visit = visit
    codes = {(by_id[visit.id].key, visit.code) for visit in history.visits if visit.code}
    for request in history.requests:
        outages = [span for gateway, span in history.gateway_outages if gateway == request.gateway]
        lost_gateway = any(overlaps(request, span) for span in outages)
        request.is_disturbed = lost_gateway or any(overlaps(request, span) for span in history.redis_outages)
        violations += [Violation(promise, [request]) for promise in broken_by(request, lost_gateway, by_id, codes)]

    passed = groups((request for request in history.requests if request.visit), lambda request: request.route)
    for name, (settings, promise) in RULES.items():
        for key, requests in groups(passed[settings["path"][1:]], lambda request: request.key).items():
            if promise and (at_fault := promise(requests)):
                remembered = promise(without_lost(requests, settings.get("check_code", {}).get("from", name), history))
                (violations if remembered else excused).append(Violation(name, remembered or at_fault))
    return violations, excused


def without_lost(requests, rule, history):
    """Leaves out the requests that were under way while a write to this very record was lost."""
    spans = [span for record, span in history.lost_writes
             if record.endswith(f":{requests[0].key}") and rule in record.split(":")]
    return [request for request in requests if not any(overlaps(request, span) for span in spans)]


def broken_by(request, lost_gateway, by_id, codes):
    if request.status == 0 and not lost_gateway:
        yield "every client is answered"
    if request.visit and (request.refused_by or request.is_replay):
        yield "a refused request does not reach the app"
    if request.route == "open" and request.status in (403, 409, 429, 503):
        yield "an unguarded request passes"
    if request.route == "check" and request.visit and (request.key, request.value) not in codes:
        yield "only a code that was sent is accepted"
    if request.status == 200:
        source = by_id.get(request.body) if request.is_replay or request.body == request.id else None
        if not (source and source.key == request.key and source.visit and source.visit.outcome == "success"):
            yield "a success comes from the app, for this request or its original"
