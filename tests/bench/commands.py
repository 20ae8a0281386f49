"""Measures requests per second of the server's CPU time for the common commands, on large data."""

import hashlib

from harness import SMALL_HASH, run
from rates import Group, compare_rates, filled, load

KEY, COUNTER, HASH, MEMBER = "key:{any:5000000}", "count:{any:1000000}", "hash:{any:1000000}", "item:{any:1000000}"
SCORE = "1{any:1000000}"
SCRIPT = "return redis.call('INCR', KEYS[1])"


def make_counters(server):
    server.fill(1_000_000, "SET count:{next} 100000")
    server.cli("script", "load", SCRIPT)


def row(name, pipeline, *templates):
    return f"{name}, pipeline {pipeline}", load(*templates, pipeline=pipeline)


def group(prepare, *rows):
    return Group(prepare, dict(rows))


GROUPS = [
    group(filled(5_000_000, "SET key:{next} {bytes:32}"),
          *(row(template[:3], pipeline, template) for pipeline in (1, 16, 64)
            for template in (f"GET {KEY}", f"SET {KEY} {{bytes:32}}")),
          row("MGET of 10", 16, "MGET" + f" {KEY}" * 10),
          row("SET EX", 64, f"SET {KEY} {{bytes:32}} EX 3600")),
    group(make_counters,
          row("INCR", 64, f"INCR {COUNTER}"),
          row("EVALSHA of one INCR", 16, f"EVALSHA {hashlib.sha1(SCRIPT.encode()).hexdigest()} 1 {COUNTER}")),
    group(filled(1_000_000, SMALL_HASH),
          row("HGET", 64, f"HGET {HASH} field5"),
          row("HSET", 64, f"HSET {HASH} field5 {{bytes:6}}"),
          row("HGETALL", 16, f"HGETALL {HASH}")),
    group(filled(1_000_000, "RPUSH list item:{next}"),
          row("LPUSH and RPOP", 64, "LPUSH list {bytes:32}", "RPOP list"),
          row("LRANGE of 100", 16, "LRANGE list 0 99")),
    group(filled(1_000_000, "SADD set item:{next}"),
          row("SISMEMBER", 64, "SISMEMBER set item:{any:2000000}")),
    group(filled(1_000_000, f"ZADD zset {SCORE} item:{{next}}"),
          row("ZADD", 64, f"ZADD zset {SCORE} {MEMBER}"),
          row("ZRANK", 64, f"ZRANK zset {MEMBER}"),
          row("ZRANGE of 10 by score", 16, f"ZRANGE zset {SCORE} +inf BYSCORE LIMIT 0 10")),
    group(filled(100_000, "XADD stream * field {next}"),
          row("XADD", 64, "XADD stream MAXLEN ~ 100000 * field {any:1000000} other {bytes:2}")),
]

if __name__ == "__main__":
    run(lambda: compare_rates("commands", __doc__, GROUPS))
