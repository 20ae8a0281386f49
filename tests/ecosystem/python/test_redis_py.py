import unittest

import redis
from redis.cache import CacheConfig

from support import PATIENCE, URL, eventually


class Resp2(unittest.TestCase):
    protocol = 2

    def connect(self, **options):
        return self.enterContext(redis.from_url(URL, protocol=self.protocol, decode_responses=True, **options))

    def setUp(self):
        self.redis = self.connect(client_name="shop")
        self.redis.flushall()

    def test_a_transaction_is_retried_after_a_conflict(self):
        seen = []

        def double(pipe):
            seen.append(int(pipe.get("n")))
            if len(seen) == 1:
                self.redis.incr("n")
            pipe.multi()
            pipe.set("n", seen[-1] * 2)

        self.redis.set("n", 1)
        self.redis.transaction(double, "n")
        self.assertEqual((seen, self.redis.get("n")), ([1, 2], "4"))

    def test_a_lock_excludes_others_after_a_flush_of_the_scripts(self):
        with self.redis.lock("door", timeout=PATIENCE) as lock:
            self.assertFalse(self.redis.lock("door").acquire(blocking=False))
            self.redis.script_flush()
            self.assertTrue(lock.extend(5))
        self.assertFalse(self.redis.exists("door"))

    def test_a_document_is_changed_in_place(self):
        json = self.redis.json()
        json.set("cart", "$", {"owner": "ann", "items": [{"name": "tea", "count": 1}]})
        self.assertEqual(json.arrappend("cart", "$.items", {"name": "jam", "count": 3}), [2])
        self.assertEqual(json.numincrby("cart", "$.items[0].count", 1), [2])
        self.assertEqual(json.get("cart", "$.items[?(@.count < 3)].name"), ["tea"])

    def test_filters_and_sketches_count(self):
        self.redis.bf().create("seen", 0.001, 1000)
        self.assertEqual(self.redis.bf().madd("seen", "a", "b", "a"), [1, 1, 0])
        self.assertFalse(self.redis.bf().exists("seen", "c"))
        self.redis.cf().add("recent", "a")
        self.assertTrue(self.redis.cf().delete("recent", "a"))
        self.redis.cms().initbydim("counts", 100, 5)
        self.assertEqual(self.redis.cms().incrby("counts", ["a"], [4]), [4])
        self.redis.topk().reserve("top", 2, 50, 4, 0.9)
        self.redis.topk().add("top", "a", "a", "b")
        self.assertEqual(self.redis.topk().list("top"), ["a", "b"])
        self.redis.tdigest().create("latency")
        self.redis.tdigest().add("latency", [1, 2, 3])
        self.assertEqual(self.redis.tdigest().quantile("latency", 0.5), [2])

    def test_similar_vectors_are_found_and_filtered(self):
        vectors = self.redis.vset()
        vectors.vadd("places", [1.0, 0.0], "east", attributes={"size": 1})
        vectors.vadd("places", [0.0, 1.0], "north", attributes={"size": 2})
        self.assertEqual(vectors.vsim("places", [0.9, 0.1]), ["east", "north"])
        self.assertEqual(vectors.vsim("places", [0.9, 0.1], filter=".size > 1"), ["north"])
        self.assertEqual(vectors.vgetattr("places", "east"), {"size": 1})

    def test_a_stream_entry_passes_between_consumers(self):
        self.redis.xgroup_create("log", "readers", mkstream=True)
        entry = self.redis.xadd("log", {"level": "info"})
        self.redis.xreadgroup("readers", "ann", {"log": ">"})
        self.assertEqual(self.redis.xautoclaim("log", "readers", "bo", 0)[1], [(entry, {"level": "info"})])
        self.assertEqual(self.redis.xpending("log", "readers")["consumers"], [{"name": "bo", "pending": 1}])
        self.assertEqual(self.redis.xinfo_stream("log", full=True)["length"], 1)

    def test_an_expiry_is_announced(self):
        self.redis.config_set("notify-keyspace-events", "Ex")
        with self.redis.pubsub() as listener:
            listener.subscribe("__keyevent@0__:expired")
            self.assertEqual(listener.get_message(timeout=PATIENCE)["type"], "subscribe")
            self.redis.set("session", "x", px=10)
            self.assertEqual(listener.get_message(timeout=PATIENCE)["data"], "session")

    def test_reports_are_parsed(self):
        self.redis.config_set("slowlog-log-slower-than", 0)
        self.redis.set("k", "v")
        self.assertIn("SET k v", str(self.redis.slowlog_get(1)[0]["command"]))
        self.assertEqual(self.redis.info()["db0"]["keys"], 1)
        self.assertGreater(self.redis.info("commandstats")["cmdstat_set"]["calls"], 0)
        self.assertEqual(self.redis.memory_stats()["keys.count"], 1)
        self.assertEqual(self.redis.client_info()["name"], "shop")
        self.assertEqual(self.redis.command()["get"]["arity"], 2)
        self.assertIn("on", self.redis.acl_getuser("default")["flags"])

    def test_errors_become_their_own_exceptions(self):
        self.assertRaises(redis.exceptions.NoScriptError, self.redis.evalsha, "0" * 40, 0)
        self.assertRaises(redis.AuthenticationError, self.connect(username="nobody", password="x").ping)
        self.redis.config_set("maxmemory", 1)
        self.addCleanup(self.redis.config_set, "maxmemory", 0)
        self.assertRaises(redis.OutOfMemoryError, self.redis.set, "k", "v")


class Resp3(Resp2):
    protocol = 3

    def test_the_client_side_cache_is_used_until_the_key_changes(self):
        caching = self.connect(cache_config=CacheConfig())
        self.redis.set("price", 1)
        self.redis.config_resetstat()
        self.assertEqual([caching.get("price"), caching.get("price")], ["1", "1"])
        self.assertEqual(self.redis.info("commandstats")["cmdstat_get"]["calls"], 1)
        self.redis.set("price", 2)
        eventually(lambda: caching.get("price") == "2")
