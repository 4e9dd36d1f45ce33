"""One Redis that is restarted, flushed, loading, frozen, cut off or full."""
import os
import time
from concurrent.futures import ThreadPoolExecutor

from cable import Cable
from processes import HOST, wait_for
from redis_server import RedisError
from scenario import BACK, GONE, Scenario, fresh

SHORT_TIMEOUT = {"redis": "1s"}


class Outages(Scenario):
    def assert_outage(self, gateway, begin, end, reason):
        """Redis stays away until every request has its answer, so none of them has waited for it."""
        self.assert_statuses(gateway, "/signup?k=before", 200)
        begin()
        visits = len(self.app.visits)
        with ThreadPoolExecutor(10) as clients:
            replies = list(clients.map(gateway.request, ["/signup?k=during"] * 60))
        self.assertEqual({(reply.status, reply.headers["Retry-After"]) for reply in replies}, {(503, "2")})
        self.assertEqual(len(self.app.visits), visits)
        self.assert_statuses(gateway, "/unguarded", 200)
        self.await_log(gateway, reason)
        wait_for(lambda: not gateway.is_store_up(), "the metric to fall")
        end()
        self.await_service(gateway)
        self.assert_statuses(gateway, "/signup?k=before", 409)
        wait_for(lambda: gateway.status("/signup?k=during") == 200, "refused requests to hold no claim")
        self.await_log(gateway, BACK)
        self.assertEqual(gateway.log().count(GONE), 1, gateway.log())

    def test_restarted(self):
        redis = self.redis()
        self.assert_outage(self.gateway(redis=redis.url).start(), redis.kill, redis.start, GONE)

    def test_frozen(self):
        redis = self.redis()
        gateway = self.gateway(redis=redis.url, timeouts=SHORT_TIMEOUT).start()
        self.assert_outage(gateway, redis.freeze, redis.thaw, "did not answer in time")

    def test_an_answer_that_waited_for_a_stalled_gateway_is_not_late(self):
        redis = self.redis()
        gateway = self.gateway(redis=redis.url, timeouts={"redis": "2s"}).start()
        redis.call("CLIENT", "PAUSE", 60_000, "WRITE")
        with ThreadPoolExecutor(1) as clients:
            status = clients.submit(gateway.status, fresh())
            wait_for(lambda: int(redis.info("clients")["blocked_clients"]) == 1, "the call to reach Redis")
            gateway.freeze()
            redis.call("CLIENT", "UNPAUSE")
            time.sleep(2.2)
            gateway.thaw()
            self.assertEqual(status.result(), 200)
        self.assertNotIn(GONE, gateway.log())

    def test_cut_off(self):
        cable = Cable(self.app, self.redis().port)
        gateway = self.gateway(redis=f"redis://{HOST}:{cable.port}", timeouts=SHORT_TIMEOUT).start()
        self.assert_outage(gateway, cable.cut, cable.mend, "did not answer in time")

    def test_full(self):
        redis = self.redis()
        self.assert_outage(self.gateway(redis=redis.url).start(), lambda: redis.call("CONFIG", "SET", "maxmemory", 1),
                           lambda: redis.call("CONFIG", "SET", "maxmemory", 0), "OOM")

    def test_short_of_replicas(self):
        redis = self.redis()
        self.assert_outage(self.gateway(redis=redis.url).start(),
                           lambda: redis.call("CONFIG", "SET", "min-replicas-to-write", 1),
                           lambda: redis.call("CONFIG", "SET", "min-replicas-to-write", 0), "NOREPLICAS")

    def test_loading(self):
        redis = self.redis("appendonly no", "rdbcompression no", "loading-process-events-interval-bytes 1024")
        redis.calls([("SET", number, "x" * 1024) for number in range(3000)])

        def restart_slowly():
            redis.call("SAVE")
            redis.kill()
            redis.spawn("--key-load-delay", 20_000)
            wait_for(lambda: redis.info("persistence")["loading"] == "1", "Redis to load")
            self.assertRaisesRegex(RedisError, "LOADING", redis.call, "GET", 0)

        self.assert_outage(self.gateway(redis=redis.url).start(), restart_slowly,
                           lambda: redis.call("CONFIG", "SET", "key-load-delay", 0), GONE)

    def test_failed_connections_leave_no_descriptors_behind(self):
        redis = self.redis()
        gateway = self.gateway(redis=f"redis://nobody:wrong@{redis.address}").start()
        descriptors = f"/proc/{gateway.child.pid}/fd"
        before = len(os.listdir(descriptors))
        wait_for(lambda: redis.errors("WRONGPASS") >= 15, "many tries")
        self.assertLessEqual(len(os.listdir(descriptors)), before + 2)

    def test_flushed_scripts_go_unnoticed(self):
        redis = self.redis()
        gateway = self.gateway(redis=redis.url).start()
        with self.held_by_the_app(gateway, "/lock?k=ada"):
            redis.call("SCRIPT", "FLUSH")
        redis.call("SCRIPT", "FLUSH")
        self.assert_statuses(gateway, "/lock?k=ada", 200)
        self.assertEqual(redis.errors("NOSCRIPT"), 2)
        self.assertNotIn(GONE, gateway.log())

    def test_a_full_redis_still_releases_locks_and_records_outcomes(self):
        redis = self.redis()
        gateway = self.gateway(redis=redis.url).start()
        for target, status in (("/lock?k=ada", 200), ("/signup?k=ada", 409)):
            with self.held_by_the_app(gateway, target):
                redis.call("CONFIG", "SET", "maxmemory", 1)
            redis.call("CONFIG", "SET", "maxmemory", 0)
            self.assert_statuses(gateway, target, status)
        self.assertEqual(self.output_of(gateway, "export", "signup"), "ada\n")

    def test_a_full_redis_is_one_outage_however_rare_the_requests(self):
        redis = self.redis()
        gateway = self.gateway(redis=redis.url).start()
        redis.call("CONFIG", "SET", "maxmemory", 1)
        self.assert_unavailable(gateway, "OOM")
        time.sleep(3)
        self.assertFalse(gateway.is_store_up())
        redis.call("CONFIG", "SET", "maxmemory", 0)
        self.await_log(gateway, BACK)
        self.assertEqual(gateway.log().count(GONE), 1)

    def test_outcomes_from_an_outage_are_recorded_after_it(self):
        redis = self.redis()
        gateway = self.gateway(redis=redis.url).start()
        with self.held_by_the_app(gateway, "/lock?k=ada"), self.held_by_the_app(gateway, "/signup?k=ada"):
            redis.kill()
        redis.start()
        wait_for(lambda: gateway.status("/lock?k=ada") == 200, "the lock to be released long before its lease ends")
        wait_for(lambda: gateway.run("export", "signup").stdout == "ada\n", "the claim to be done")

    def test_a_call_that_redis_gets_to_late_charges_nothing(self):
        redis = self.redis()
        gateway = self.gateway(redis=redis.url, timeouts=SHORT_TIMEOUT).start()
        target = fresh()
        redis.freeze()
        self.assert_statuses(gateway, target, 503)
        time.sleep(0.1)
        redis.thaw()
        self.await_service(gateway)
        self.assert_statuses(gateway, target, 200, 200, 429)
