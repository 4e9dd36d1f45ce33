"""Redis Cluster."""
import itertools
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import documented
from deployments import Cluster, await_replication
from processes import PATIENCE, wait_for
from scenario import GONE, RULES, Scenario, fresh

EVERY_KIND = RULES | {
    "rate": {"path": "/rate", "key": "k", "rate": "2 per hour"},
    "distinct": {"path": "/distinct", "key": "k", "distinct": "1 per hour", "of": "v"},
    "replay": {"path": "/replay", "key": "k", "once": "1h", "replay_to": "k"},
    "replay-quota": {"path": "/replay", "key": "k", "quota": "1 per hour"},
    "sends": {"path": "/send", "key": "k", "quota": "1 per hour"},
    "send": {"path": "/send", "key": "k", "send_code": {"deliver": "app"}},
    "check": {"path": "/check", "key": "k", "check_code": {"from": "send", "param": "v"}},
    "pair-k": {"path": "/pair", "key": "k", "quota": "1 per hour"},
    "pair-v": {"path": "/pair", "key": "v", "quota": "1 per hour"},
}


class OnCluster(Scenario):
    def start(self, replicas=0, **settings):
        """The gateway knows one node, and has only the documented rights."""
        self.cluster = self.deploy(Cluster).start(replicas)
        self.login = documented.restrict(self.cluster.servers)
        return self.gateway(redis={"cluster": self.cluster.servers[0].address, **self.login}, **settings).start()

    def holder_of(self, value):
        """The node with the one record of that value, and its slot."""
        (node, key), = [(node, key) for node in self.cluster.primaries() for key in node.call("KEYS", f"*:{value}")]
        return node, self.cluster.slot_of(key)

    def test_every_kind_and_command_works_across_the_nodes(self):
        gateway = self.start(rules=EVERY_KIND)
        for name in (f"user{number}" for number in range(6)):
            for route, statuses in (("quota", (200, 200, 429)), ("rate", (200, 200, 429)), ("signup", (200, 409)),
                                    ("replay", (200, 200)), ("send", (200, 429))):
                self.assert_statuses(gateway, f"/{route}?k={name}", *statuses)
            self.assert_statuses(gateway, f"/check?k={name}&v=0", 403)
            self.assert_statuses(gateway, f"/check?k={name}&v={self.app.codes[name]}", 200, 403)
            self.assert_statuses(gateway, f"/distinct?k={name}&v=1", 200, 200)
            self.assert_statuses(gateway, f"/distinct?k={name}&v=2", 429)
            with self.held_by_the_app(gateway, f"/lock?k={name}"):
                self.assert_statuses(gateway, f"/lock?k={name}", 409)
            # The refusal by one limit gives the other its charge back.
            for k, v, status in (("a", "a", 200), ("b", "a", 429), ("b", "b", 200)):
                self.assert_statuses(gateway, f"/pair?k={name}{k}&v={name}{v}", status)

        names = {f"customer-{{{number}}}" for number in range(1500)}
        (gateway.folder / "names").write_text("\n".join(names))
        self.output_of(gateway, "import", "signup", "names")
        self.assertEqual({name for name in self.output_of(gateway, "export", "signup").split() if "-" in name}, names)
        self.assertTrue(all(node.call("DBSIZE") > 400 for node in self.cluster.servers))
        found = self.output_of(gateway, "find", "user0")
        self.assertEqual([rule for rule in ("quota", "rate", "signup", "distinct", "sends") if rule not in found], [])
        self.output_of(gateway, "reset", "signup", "user0")
        self.assert_statuses(gateway, "/signup?k=user0", 200)
        self.assertEqual([node.call("ACL", "LOG") for node in self.cluster.servers], [[]] * 3)
        self.assertEqual([node.errors("MOVED") for node in self.cluster.servers], [0] * 3)

        seed = self.cluster.servers[0]
        self.assert_unavailable(self.gateway(redis=seed.url).start(), "it is a cluster node")
        locked_out = self.gateway(redis={"cluster": seed.address, **self.login, "password": "mistyped"})
        self.assertIn("WRONGPASS", locked_out.run("show", "signup", "user0").stderr)

    def test_a_record_is_followed_through_each_stage_of_a_move_to_an_added_node(self):
        gateway = self.start()
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        source, slot = self.holder_of("ada")
        target = self.cluster.add_node()
        documented.restrict([target])
        self.cluster.meet(target)
        self.cluster.shards.append([target])
        self.cluster.heal()
        for step in (self.cluster.begin_move, self.cluster.move_keys, self.cluster.end_move):
            step([slot], source, target)
            self.assert_statuses(gateway, "/signup?k=ada", 409, 409)
        self.assertEqual(source.errors("ASK"), 2)
        self.assertLessEqual(source.errors("MOVED"), 2)
        wait_for(lambda: self.output_of(gateway, "export", "signup") == "ada\n", "the export to include the node")
        self.assertNotIn(GONE, gateway.log())

    def test_resharding_under_load_refuses_nobody_and_loses_no_count(self):
        limit, names = 100_000, [f"user{number}" for number in range(4)]
        gateway = self.start(rules={"many": {"key": "k", "quota": f"{limit} per hour", "window": "fixed"}})
        is_over = threading.Event()

        def client(name):
            turns = itertools.takewhile(lambda _: not is_over.wait(0.002), itertools.count())
            return Counter(gateway.status(f"/?k={name}") for _ in turns)

        for name in names:
            self.assert_statuses(gateway, f"/?k={name}", 200)
        with ThreadPoolExecutor(len(names)) as clients:
            tallies = clients.map(client, names)
            try:
                for name in names * 3:
                    source, slot = self.holder_of(name)
                    target = self.cluster.servers[(self.cluster.servers.index(source) + 1) % 3]
                    self.cluster.move([slot], source, target, pause=0.05)
            finally:
                is_over.set()
        for name, tally in zip(names, tallies):
            self.assertEqual(list(tally), [200], gateway.log())
            left = gateway.request(f"/?k={name}").headers["RateLimit-Remaining"]
            self.assertEqual(int(left), limit - tally[200] - 2)
        for word in ("ASK", "MOVED"):
            self.assertGreater(sum(node.errors(word) for node in self.cluster.servers), 0)

    def test_a_failover_of_the_only_seed_is_followed(self):
        gateway = self.start(replicas=1)
        claims = [fresh("signup") for _ in range(30)]
        for target in claims:
            self.assert_statuses(gateway, target, 200)
        shard = self.cluster.shards[0]
        await_replication(shard)
        wait_for(lambda: "user=stile" in shard[1].call("CLIENT", "LIST"), "the gateway to know the replica")
        shard[0].kill()
        self.assertEqual({gateway.status(target) for target in claims} - {409}, {503})
        self.cluster.await_promotion(shard)
        wait_for(lambda: {gateway.status(target) for target in claims} == {409}, "every claim to be back")
        wait_for(gateway.is_store_up, "the metric to rise")

    def test_once_one_worker_has_found_the_new_primary_all_serve(self):
        gateway = self.start(replicas=1, workers=16)
        self.assert_statuses(gateway, "/signup?k=ada", 200)
        shard = next(shard for shard in self.cluster.shards if shard[0].call("DBSIZE"))
        await_replication(shard)
        shard[0].kill()
        deadline = time.monotonic() + PATIENCE
        while gateway.status("/signup?k=ada") == 503:
            self.assertLess(time.monotonic(), deadline)
        self.assert_statuses(gateway, "/signup?k=ada", *[409] * 16)

    def test_the_map_of_a_node_that_has_lost_the_cluster_is_not_believed(self):
        cluster = self.deploy(Cluster).start(replicas=0)
        stray = cluster.add_node()
        gateway = self.gateway(redis={"cluster": [cluster.servers[0].address, stray.address]}).start()
        self.await_service(gateway)
        stray.calls([("CLUSTER", "ADDSLOTS", 0), ("CONFIG", "RESETSTAT")])
        wait_for(lambda: any(name.startswith("cmdstat_cluster") for name in stray.info("commandstats")), "its turn")
        for _ in range(10):
            self.assert_counts(gateway)
