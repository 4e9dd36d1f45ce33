"""What each kind of rule promises, as tests on the requests of one key that reached the app.

Redis admitted a request at some moment between its `sent` and its visit's `arrived`. Each test objects only if no
choice of those moments keeps the promise, so a slow machine cannot cause an objection. It returns the requests at
fault, or nothing.
"""
import math
from collections import defaultdict

UPSTREAM_TIMEOUT = 5
CLOCK_GRAIN = 0.002  # Redis counts whole milliseconds.


def groups(requests, by):
    grouped = defaultdict(list)
    for request in requests:
        grouped[by(request)].append(request)
    return grouped


def at_most(count):
    return lambda requests: requests if len(requests) > count else None


def in_any_span(allowed):
    """`allowed` says how many may pass in so many seconds."""
    def test(requests):
        by_arrival = sorted(requests, key=lambda request: request.visit.arrived)
        for start in {request.sent for request in requests}:
            inside = [request for request in by_arrival if request.sent >= start]
            for count, request in enumerate(inside, 1):
                if count > allowed(request.visit.arrived - start + CLOCK_GRAIN):
                    return inside[:count]
    return test


def sliding(count, span):
    return in_any_span(lambda seconds: count if seconds < span else math.inf)


def bucket(burst, per_second):
    return in_any_span(lambda seconds: burst + seconds * per_second)


def for_each(by, promise):
    return lambda requests: next(filter(None, map(promise, groups(requests, by).values())), None)


def per_calendar_minute(count):
    def minute(request):
        return request.sent // 60 if request.sent // 60 == request.visit.arrived // 60 else request.id
    return for_each(minute, at_most(count))


def unless_failed(promise):
    return lambda requests: promise([request for request in requests if request.visit.outcome != "failure"])


def distinct(count):
    return lambda requests: requests if len({request.value for request in requests}) > count else None


def holders(most, held_until):
    def test(requests):
        for request in requests:
            moment = request.visit.arrived
            inside = [other for other in requests if other.visit.arrived <= moment < held_until(other) - CLOCK_GRAIN]
            if len(inside) > most:
                return inside
    return test


def outcome_due(request):
    """The gateway cannot have had the outcome before this."""
    return min(request.visit.finished, request.sent + UPSTREAM_TIMEOUT)


def lock(most, lease):
    """A lock is live past its first lease only if it could be renewed: its gateway and Redis were both there."""
    return holders(most, lambda request: min(outcome_due(request),
                                             request.sent + lease if request.is_disturbed else math.inf))


def once(period=math.inf):
    return holders(1, lambda request: outcome_due(request) + (0 if request.visit.outcome == "failure" else period))


def each_code_once():
    return for_each(lambda request: request.value, once())


def never():
    return at_most(0)
