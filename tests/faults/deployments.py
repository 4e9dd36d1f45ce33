"""The three ways to run an outside Redis. Each has shards: lists of a primary and its replica, if it has one."""
import time

from processes import HOST, free_port, wait_for
from redis_server import RedisServer, fields

SLOTS = 16384


class Deployment:
    def __init__(self, folder, cleanup, settings=()):
        self.folder, self.cleanup, self.settings = folder, cleanup, settings
        self.servers, self.shards = [], []

    def add_server(self, *settings, is_sentinel=False):
        server = RedisServer(self.folder / f"redis-{len(self.servers)}", *settings,
                             *(() if is_sentinel else self.settings), is_sentinel=is_sentinel)
        self.servers.append(server)
        self.cleanup(server.kill)
        return server.start()

    def primaries(self):
        return [shard[0] for shard in self.shards]

    def is_agreed(self):
        return True

    def is_whole(self):
        for shard in self.shards:
            shard.sort(key=lambda server: not server.is_primary())
            if not shard[0].is_primary() or not all(follows(replica, shard[0]) for replica in shard[1:]):
                return False
        return self.is_agreed()

    def heal(self):
        """Waits until another failover could succeed, with each shard's primary first in its list."""
        wait_for(self.is_whole, "Redis to be whole", patience=120)

    def is_promoted(self, shard):
        return shard[1].is_primary()

    def await_promotion(self, shard):
        wait_for(lambda: self.is_promoted(shard), "a failover", patience=120)

    def hand_over(self, shard):
        """A planned failover. Returns whether it came about, since Sentinel and Cluster both drop one at times."""
        wait_for(lambda: self.request_failover(shard), "a failover to start")
        return any(time.sleep(0.05) or self.is_promoted(shard) for _ in range(160))

    def demote(self, shard):
        pass


def follows(replica, primary):
    info = replica.info("default")
    return (info.get("master_port") == str(primary.port) and info["master_link_status"] == "up"
            and info["aof_rewrite_in_progress"] == info["aof_rewrite_scheduled"] == "0")


def await_replication(shard):
    offset = int(shard[0].info()["master_repl_offset"])
    wait_for(lambda: all(int(replica.info()["master_repl_offset"]) >= offset for replica in shard[1:]), "replication")


class Single(Deployment):
    def start(self):
        self.shards = [[self.add_server()]]
        self.setting = {"url": self.servers[0].url}
        return self


class Sentinel(Deployment):
    NAME = "main"

    def start(self, *sentinel_settings):
        primary = self.add_server()
        self.shards = [[primary, self.add_server(f"replicaof {HOST} {primary.port}")]]
        wait_for(lambda: follows(self.shards[0][1], primary), "the replica")
        self.sentinels = [
            self.add_server(f"sentinel monitor {self.NAME} {HOST} {primary.port} 2",
                            f"sentinel down-after-milliseconds {self.NAME} 1500",
                            f"sentinel failover-timeout {self.NAME} 3000", *sentinel_settings, is_sentinel=True)
            for _ in range(3)]
        self.setting = {"sentinel": [sentinel.address for sentinel in self.sentinels], "master": self.NAME}
        self.heal()
        return self

    def is_agreed(self):
        for sentinel in self.sentinels:
            primary, replicas = sentinel.calls([("SENTINEL", "MASTER", self.NAME), ("SENTINEL", "REPLICAS", self.NAME)])
            primary, *replicas = (dict(zip(words[::2], words[1::2])) for words in (primary, *replicas))
            seen = (primary["port"], primary["flags"], primary["num-other-sentinels"], [r["flags"] for r in replicas])
            if seen != (str(self.shards[0][0].port), "master", "2", ["slave"]):
                return False
        return True

    def request_failover(self, shard):
        return self.sentinels[0].call("SENTINEL", "FAILOVER", self.NAME)

    def is_promoted(self, shard):
        return all(sentinel.call("SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.NAME)[1] == str(shard[1].port)
                   for sentinel in self.sentinels if sentinel.is_running())

    def demote(self, shard):
        """The sentinels would do this too, after some ten seconds."""
        shard[0].call("REPLICAOF", HOST, shard[1].port)


class Cluster(Deployment):
    has_tls = False

    def add_node(self):
        bus_port, tls_port = free_port(), free_port() if self.has_tls else 0
        node = self.add_server("cluster-enabled yes", f"cluster-port {bus_port}", "cluster-node-timeout 1500",
                               "cluster-replica-validity-factor 0", "cluster-allow-replica-migration no",
                               f"tls-port {tls_port}")
        node.id, node.bus_port, node.tls_port = node.call("CLUSTER", "MYID"), bus_port, tls_port
        return node

    def meet(self, node):
        for other in self.servers:
            if other is not node:
                node.call("CLUSTER", "MEET", HOST, other.tls_port or other.port, other.bus_port)

    def start(self, replicas=1):
        self.shards = [[self.add_node() for _ in range(1 + replicas)] for _ in range(3)]
        for at, primary in enumerate(self.primaries()):
            primary.call("CLUSTER", "SET-CONFIG-EPOCH", at + 1)
            primary.call("CLUSTER", "ADDSLOTSRANGE", SLOTS * at // 3, SLOTS * (at + 1) // 3 - 1)
        for node in self.servers:
            self.meet(node)
        for primary, *others in self.shards:
            for replica in others:
                wait_for(lambda: replica.call("CLUSTER", "REPLICATE", primary.id), "the nodes to meet")
        self.setting = {"cluster": [primary.address for primary in self.primaries()]}
        self.heal()
        return self

    def is_agreed(self):
        primaries = {primary.id for primary in self.primaries()}
        for node in self.servers:
            lines = [line.split() for line in node.call("CLUSTER", "NODES").splitlines()]
            if (fields(node.call("CLUSTER", "INFO"))["cluster_state"] != "ok" or len(lines) != len(self.servers)
                    or {line[0] for line in lines if "master" in line[2]} != primaries
                    or any("fail" in line[2] for line in lines)):
                return False
        return True

    def request_failover(self, shard):
        return shard[1].call("CLUSTER", "FAILOVER")

    def slot_of(self, key):
        return self.servers[0].call("CLUSTER", "KEYSLOT", key)

    def begin_move(self, slots, source, target):
        target.calls([("CLUSTER", "SETSLOT", slot, "IMPORTING", source.id) for slot in slots])
        source.calls([("CLUSTER", "SETSLOT", slot, "MIGRATING", target.id) for slot in slots])

    def move_keys(self, slots, source, target):
        for slot in slots:
            while keys := source.call("CLUSTER", "GETKEYSINSLOT", slot, 100):
                source.call("MIGRATE", HOST, target.port, "", 0, 10000, "KEYS", *keys)

    def end_move(self, slots, source, target):
        for node in (target, source, *(other for other in self.primaries() if other not in (source, target))):
            node.calls([("CLUSTER", "SETSLOT", slot, "NODE", target.id) for slot in slots])

    def move(self, slots, source, target, pause=0):
        for step in (self.begin_move, self.move_keys, self.end_move):
            step(slots, source, target)
            time.sleep(pause)
