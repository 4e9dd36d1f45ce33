"""Reaching one outside Redis: users, databases, sockets, and servers that stile must not use."""
import time

import documented
from deployments import Single
from processes import HOST, wait_for
from scenario import RULES, Scenario


class Access(Scenario):
    def test_the_documented_acl_is_enough_for_requests_and_commands(self):
        redis = self.redis()
        setting = {"url": f"{redis.url}/3", **documented.restrict([redis])}
        gateway = self.gateway(redis=setting).start()
        self.assert_counts(gateway)
        self.assert_statuses(gateway, "/signup?k=ada", 200, 409)
        self.assert_statuses(gateway, "/lock?k=ada", 200, 200)
        self.assertEqual(self.output_of(gateway, "export", "signup"), "ada\n")
        self.assertIn("signup", self.output_of(gateway, "find", "ada"))
        self.await_log(self.gateway(redis=setting, rules={"renamed": RULES["signup"]}).start(), "'signup'")
        self.output_of(gateway, "reset", "signup", "ada")
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        self.assertEqual(redis.call("ACL", "LOG"), [])
        self.assertEqual(list(redis.info("keyspace")), ["db3"])

    def test_a_wrong_password_is_named_but_not_shown(self):
        redis = self.redis()
        documented.restrict([redis])
        gateway = self.gateway(redis=f"redis://stile:mistyped@{redis.address}").start()
        self.assert_unavailable(gateway, "WRONGPASS")
        self.assertNotIn("mistyped", gateway.log())
        redis.call("ACL", "SETUSER", "stile", ">mistyped")
        self.await_service(gateway)

    def test_a_command_missing_from_the_acl_is_named(self):
        redis = self.redis()
        login = documented.restrict([redis])
        redis.call("ACL", "SETUSER", "stile", "-evalsha")
        self.assert_unavailable(self.gateway(redis={"url": redis.url, **login}).start(), "evalsha")

    def test_databases_count_apart_and_one_out_of_range_is_named(self):
        redis = self.redis()
        for database in (1, 2):
            gateway = self.gateway(redis={"url": redis.url, "db": database}).start()
            self.assert_statuses(gateway, "/signup?k=ada", 200, 409)
        self.assert_unavailable(self.gateway(redis=f"{redis.url}/99").start(), "out of range")
        self.assertEqual(list(redis.info("keyspace")), ["db1", "db2"])

    def test_an_export_that_waits_for_its_reader_outlasts_its_connection(self):
        redis = self.redis()
        gateway = self.gateway(redis=redis.url)
        values = {f"{number:0100}" for number in range(10_000)}
        with gateway.begin("import", "signup", "-") as command:
            command.communicate("\n".join(values))
        with gateway.begin("export", "signup") as command:
            first = command.stdout.readline()  # One piece of its output is more than the pipe holds.
            time.sleep(0.3)
            self.assertEqual(redis.call("CLIENT", "KILL", "TYPE", "normal", "SKIPME", "yes"), 1)
            self.assertEqual(set((first + command.stdout.read()).split()), values)
        self.assertEqual(command.returncode, 0)

    def test_a_unix_socket(self):
        redis = self.redis("unixsocket redis.sock")
        self.assert_counts(self.gateway(redis=f"unix://{redis.folder}/redis.sock").start())

    def test_a_redis_that_may_evict_is_refused_also_when_it_appears_later(self):
        redis = self.redis("maxmemory 100mb", "maxmemory-policy volatile-lru")
        self.assert_fails_to_start(self.gateway(redis=redis.url), "noeviction", "allow_eviction")
        self.assert_counts(self.gateway(redis={"url": redis.url, "allow_eviction": True}).start())
        redis.kill()
        gateway = self.gateway(redis=redis.url).start()
        redis.start()
        wait_for(lambda: "cmdstat_time" in redis.info("commandstats"), "the gateway to try")
        self.assert_statuses(gateway, "/quota?k=ada", 503)
        redis.call("CONFIG", "SET", "maxmemory-policy", "noeviction")
        self.await_service(gateway)

    def test_no_persistence_is_a_warning_only_with_forever_claims(self):
        redis = self.redis("appendonly no")
        self.assertIn("appendonly yes", self.gateway(redis=redis.url).start().log())
        self.assertNotIn("appendonly", self.gateway(redis=redis.url, rules={"quota": RULES["quota"]}).start().log())
        redis.call("CONFIG", "SET", "appendonly", "yes")
        self.assertNotIn("appendonly", self.gateway(redis=redis.url).start().log())

    def test_a_demoted_primary_is_left_at_its_first_readonly(self):
        servers = self.deploy(Single)
        first, second = servers.add_server(), servers.add_server()
        gateway = self.gateway(redis=first.url).start()
        self.assert_counts(gateway)
        first.call("REPLICAOF", HOST, second.port)
        self.assert_statuses(gateway, "/signup?k=ada", 503)
        wait_for(lambda: first.errors("READONLY") == gateway.links, "the idle links to look too")
        self.assert_statuses(gateway, "/signup?k=ada", *[503] * 10)
        self.assertEqual(first.errors("READONLY"), gateway.links)
        first.call("REPLICAOF", "NO", "ONE")
        self.await_service(gateway)
