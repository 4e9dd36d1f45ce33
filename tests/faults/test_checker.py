"""The fault test's checker must object when it should."""
import pathlib
import unittest

from app import Visit
from checker import History, Span, check
from deployments import Sentinel, Single, await_replication
from gateway import STILE
from journal import Journal
from load import Request
from scenario import Scenario
from storm import Storm

# Each leaves the script's length as it is, so that it can be changed inside the binary.
SABOTAGE = {
    "sliding": (b"if time + span > now then break end", b"if time + 0.01 > now then break end"),
    "fixed": (b"code, opened, hits + 1), found", b"code, opened, hits + 0), found"),
    "rate": (b"time, level + 1, low_at)", b"time, level + 0, low_at)"),
    "distinct": (b"elseif #entries >= count * ENTRY then", b"elseif #entries >= count * 99999 then"),
    "lock": (b"if #holders >= most * ENTRY then", b"if #holders >= most * 99999 then"),
    "forever": (b"if not state then return PASS, claim", b"if not false then return PASS, claim"),
    "check": (b"if action == FAILURE or action == UNDELIVERED", b"if action ~= UNKNOWN or action == UNDELIVERED"),
}


class BrokenScripts(Scenario):
    def test_each_is_caught(self):
        program, broken = pathlib.Path(STILE).read_bytes(), self.folder / "stile"
        for sound, unsound in SABOTAGE.values():
            self.assertTrue(sound in program and len(sound) == len(unsound), sound)
            program = program.replace(sound, unsound)
        broken.write_bytes(program)
        broken.chmod(0o700)
        storm = Storm(Single, self.folder, self.addCleanup, seed=1, binary=broken)
        storm.run(seconds=6, per_second=300, has_faults=False)
        caught = {violation.promise for violation in check(storm.history)[0]}
        self.assertEqual(set(SABOTAGE) - caught, set())


class LostWrites(Scenario):
    def test_they_are_found_exactly_even_if_the_next_primary_repeats_one(self):
        redis = self.deploy(Sentinel).start()
        old, new = shard = redis.shards[0]
        journal = Journal(shard)
        old.call("SET", "copied", 1)
        await_replication(shard)
        new.freeze()
        old.calls([("CLIENT", "KILL", "TYPE", "replica"), ("SET", "repeated", 1), ("SET", "lost", 1)])
        old.kill()
        new.thaw()
        redis.await_promotion(shard)
        new.calls([("SET", "repeated", 1), ("SET", "later", 1)])
        old.start()
        redis.demote(shard)
        redis.heal()
        self.assertEqual([key for key, _ in journal.close()], ["repeated", "lost"])


class Histories(unittest.TestCase):
    def setUp(self):
        self.history = History()

    def passes(self, route, at, lasts=0.1, outcome="success", value="0", code=""):
        name = str(len(self.history.requests))
        self.history.requests.append(Request(name, 0, route, "ada", value, at, at + lasts, status=422))
        self.history.visits.append(Visit(name, outcome, at + 0.01, at + lasts, code))

    def assert_broken(self, *promises):
        self.assertEqual(tuple(violation.promise for violation in check(self.history)[0]), promises)

    def test_only_a_lost_write_of_that_record_and_time_excuses_a_second_success(self):
        self.passes("forever", at=10)
        self.passes("forever", at=20)
        self.history.lost_writes = [("stile:forever:o1:bob", Span(9, 11)), ("stile:period:o1:ada", Span(9, 11)),
                                    ("stile:forever:o1:ada", Span(14, 15))]
        self.assert_broken("forever")
        self.history.lost_writes.append(("stile:forever:o1:ada", Span(9, 11)))
        self.assert_broken()
        self.passes("forever", at=30)
        self.assert_broken("forever")

    def test_a_code_comes_back_only_after_a_failure(self):
        self.passes("send", at=1, code="123")
        self.passes("check", at=2, value="123", outcome="failure")
        self.passes("check", at=3, value="123", outcome="reset")
        self.assert_broken()
        self.passes("check", at=4, value="123")
        self.assert_broken("check")

    def test_a_lock_lapses_only_if_it_could_not_be_renewed(self):
        self.passes("lock", at=10, lasts=4.5)
        self.passes("lock", at=14)
        self.assert_broken("lock")
        self.history.redis_outages.append(Span(11, 13))
        self.assert_broken()

    def test_only_a_killed_gateway_may_leave_a_client_unanswered(self):
        self.history.requests.append(Request("0", 0, "open", "ada", "0", sent=1, ended=2))
        self.history.gateway_outages.append((1, Span(1, 2)))
        self.assert_broken("every client is answered")
        self.history.gateway_outages.append((0, Span(1, 2)))
        self.assert_broken()
