"""Redis behind Sentinel."""
import documented
from deployments import Sentinel, await_replication
from processes import HOST, wait_for
from scenario import Scenario, fresh


class Failover(Scenario):
    def test_it_is_followed_with_the_documented_acls_and_the_old_primary_stays_unused(self):
        redis = self.deploy(Sentinel).start()
        old, new = shard = redis.shards[0]
        login = documented.restrict(shard)
        login |= {f"sentinel_{name}": value for name, value in documented.restrict(redis.sentinels, "watcher").items()}
        gateway = self.gateway(redis=redis.setting | login).start()
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        await_replication(shard)

        redis.sentinels[0].kill()
        old.kill()
        self.assert_statuses(gateway, fresh(), 503)
        redis.await_promotion(shard)
        self.await_service(gateway)
        self.assert_statuses(gateway, "/signup?k=ada", 409)

        # Both come back believing that nothing has changed.
        old.start()
        redis.sentinels[0].start()
        documented.restrict([old])
        documented.restrict(redis.sentinels[:1], "watcher")
        for serving in (gateway, self.gateway(redis=redis.setting | login).start()):
            before = new.call("DBSIZE")
            self.assert_statuses(serving, fresh("signup"), 200)
            self.assertEqual(new.call("DBSIZE"), before + 1)

        for sentinel in redis.sentinels:
            sentinel.kill()
        self.assert_counts(gateway)

    def test_an_import_follows_it_while_it_waits_for_input(self):
        redis = self.deploy(Sentinel).start()
        old, new = shard = redis.shards[0]
        with self.gateway(redis=redis.setting).begin("import", "signup", "-") as command:
            wait_for(lambda: "cmdstat_time" in old.info("commandstats"), "the command to connect")
            old.kill()
            redis.await_promotion(shard)
            wait_for(lambda: "cmdstat_time" in new.info("commandstats"), "the command to follow")
            self.assertEqual(command.communicate("ada\n")[0], "Values imported: 1.\n")

    def test_a_primary_that_was_demoted_behind_the_sentinels_back_is_left_at_once(self):
        redis = self.deploy(Sentinel).start()
        old, new = shard = redis.shards[0]
        gateway = self.gateway(redis=redis.setting).start()
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        await_replication(shard)
        new.call("REPLICAOF", "NO", "ONE")
        old.call("REPLICAOF", HOST, new.port)
        self.assert_statuses(gateway, fresh(), *[503] * 5)
        self.assertIn(old.errors("READONLY"), range(1, gateway.links + 1))
        for sentinel in redis.sentinels:
            sentinel.calls([("SENTINEL", "REMOVE", redis.NAME), ("SENTINEL", "MONITOR", redis.NAME, HOST, new.port, 2)])
        wait_for(lambda: gateway.status("/signup?k=ada") == 409, "the gateway to follow")

        self.assert_unavailable(self.gateway(redis=redis.setting | {"master": "typo"}).start(), "primary for 'typo'")
        self.assert_unavailable(self.gateway(redis=redis.sentinels[0].url).start(), "it is a Sentinel")
