"""The faults of the fault test. Each takes the storm and a seeded generator, and undoes what it broke."""
import time

from checker import Span
from deployments import Cluster, Sentinel, Single


def kill_gateway(storm, random):
    at, began = random.randrange(len(storm.gateways)), time.time()
    assert storm.gateways[at].is_running(), "a gateway has crashed"
    storm.gateways[at].kill()
    time.sleep(random.uniform(0, 1))
    storm.gateways[at].start()
    storm.history.gateway_outages.append((at, Span(began, time.time())))


def stall_app(storm, random):
    storm.app.stalled_until = time.time() + random.uniform(0.5, 2)


def reset_app(storm, random):
    storm.app.close()
    time.sleep(random.uniform(0, 0.5))
    storm.app.open()


def restart_redis(storm, random):
    server = random.choice(storm.redis.shards)[-1]
    server.kill()
    time.sleep(random.uniform(0, 1))
    server.start()


def freeze_redis(storm, random):
    """The longer freezes end in a failover where there is a replica."""
    shard = random.choice(storm.redis.shards)
    shard[0].freeze()
    time.sleep(random.uniform(0.3, 4))
    shard[0].thaw()


def flush_scripts(storm, random):
    random.choice(storm.redis.primaries()).call("SCRIPT", "FLUSH")


def drop_connections(storm, random):
    random.choice(storm.redis.primaries()).call("CLIENT", "KILL", "TYPE", "normal")


def fill_redis(storm, random):
    server = random.choice(storm.redis.primaries())
    server.call("CONFIG", "SET", "maxmemory", 1)
    time.sleep(random.uniform(0.3, 1.5))
    server.call("CONFIG", "SET", "maxmemory", 0)


def kill_primary(storm, random, lag=0):
    shard = random.choice(storm.redis.shards)
    if lag:
        shard[1].freeze()
        shard[0].call("CLIENT", "KILL", "TYPE", "replica")
        time.sleep(lag)
    shard[0].kill()
    shard[1].thaw()
    storm.redis.await_promotion(shard)
    shard[0].start()
    storm.redis.demote(shard)


def kill_primary_ahead_of_replica(storm, random):
    kill_primary(storm, random, lag=random.uniform(0.3, 0.7))


def hand_over(storm, random):
    shard = random.choice(storm.redis.shards)
    if storm.redis.hand_over(shard):
        storm.redis.demote(shard)


def restart_sentinel(storm, random):
    sentinel = random.choice(storm.redis.sentinels)
    sentinel.kill()
    time.sleep(random.uniform(0, 1))
    sentinel.start()


def reshard(storm, random):
    """Moves the slots that are being written to."""
    source, target = random.sample(storm.journals, 2)
    time.sleep(0.5)
    slots = {storm.redis.slot_of(key) for key, _ in source.original.writes()}
    storm.redis.move(slots, source.primary, target.primary, pause=0.5)


AROUND_REDIS = (kill_gateway, stall_app, reset_app)
_ANYWHERE = (freeze_redis, drop_connections, flush_scripts, restart_redis, fill_redis)
# The first round is in this order, so that a short run has the faults that matter most.
IN_REDIS = {
    Single: (restart_redis, *_ANYWHERE),
    Sentinel: (kill_primary_ahead_of_replica, hand_over, *_ANYWHERE, kill_primary, restart_sentinel),
    Cluster: (reshard, kill_primary_ahead_of_replica, hand_over, reshard, *_ANYWHERE, kill_primary, reshard),
}
