import asyncio
import unittest

import redis
import redis.asyncio
from support import URL, eventually


class Cluster(unittest.TestCase):
    def connect(self, **options):
        cluster = redis.RedisCluster.from_url(URL, decode_responses=True, **options)
        self.addCleanup(cluster.close)
        return cluster

    def test_a_pipeline_and_a_scan_cover_all_shards(self):
        for protocol in 2, 3:
            cluster = self.connect(protocol=protocol)
            keys = [f"spread{protocol}:{n}" for n in range(300)]
            pipeline = cluster.pipeline()
            for key in keys:
                pipeline.set(key, key)
            self.assertTrue(all(pipeline.execute()))
            self.assertEqual(cluster.mget_nonatomic(keys), keys)
            self.assertCountEqual(cluster.scan_iter(f"spread{protocol}:*"), keys)
            self.assertEqual(len(cluster.cluster_shards()), 3)

    def test_a_hash_tag_lets_keys_share_a_transaction_and_a_script(self):
        cluster = self.connect()
        with cluster.pipeline(transaction=True) as transaction:
            self.assertEqual(transaction.incrby("{t}a", 3).incr("{t}b").execute(), [3, 1])
        sha = cluster.script_load("return redis.call('GET', KEYS[1]) + redis.call('GET', KEYS[2])")
        self.assertEqual(cluster.evalsha(sha, 2, "{t}a", "{t}b"), 4)

    def test_the_client_follows_ask_and_moved(self):
        cluster, operator = self.connect(), self.connect()
        cluster.set("{m}old", 1)
        slot, owner = cluster.keyslot("{m}"), operator.get_node_from_key("{m}")
        other = next(node for node in operator.get_primaries() if node != owner)
        source, destination = owner.redis_connection, other.redis_connection
        source_id, destination_id = operator.cluster_myid(owner), operator.cluster_myid(other)
        destination.execute_command("CLUSTER SETSLOT", slot, "IMPORTING", source_id)
        source.execute_command("CLUSTER SETSLOT", slot, "MIGRATING", destination_id)
        cluster.set("{m}new", 2)
        self.assertEqual(destination.execute_command("CLUSTER COUNTKEYSINSLOT", slot), 1)
        source.migrate(other.host, other.port, "{m}old", 0, 5000)
        for node in destination, source:
            node.execute_command("CLUSTER SETSLOT", slot, "NODE", destination_id)
        self.assertEqual(cluster.mget("{m}old", "{m}new"), ["1", "2"])

    def test_shard_channels(self):
        cluster = self.connect()
        with cluster.pubsub() as subscriber:
            for channel in "abc":
                subscriber.ssubscribe(channel)
                self.assertEqual(eventually(subscriber.get_sharded_message)["type"], "ssubscribe")
                self.assertEqual(cluster.spublish(channel, "hello"), 1)
                self.assertEqual(eventually(subscriber.get_sharded_message)["data"], "hello")

    def test_asyncio(self):
        async def count():
            async with redis.asyncio.RedisCluster.from_url(URL) as cluster:
                return await asyncio.gather(*(cluster.incrby(f"async:{n}", n) for n in range(30)))

        self.assertEqual(asyncio.run(count()), list(range(30)))
