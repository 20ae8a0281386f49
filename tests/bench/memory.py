"""Measures how well servers keep a memory limit, and how much memory they give back after deletes."""

import contextlib
import itertools
import random
import socket
import time

import chart
from harness import HOST, Failure, Server, contenders, option_parser, run

LIMIT_MB, ZIPF_KEYS, ZIPF_REQUESTS, BATCH = 40, 2_000_000, 3_000_000, 500
KEYS, KEPT_SHARE, WAIT_SECONDS = 600_000, 0.1, 10


def encoded(*words):
    return f"*{len(words)}\r\n" + "".join(f"${len(str(word))}\r\n{word}\r\n" for word in words)


def as_cache(server, policy, keys):
    """Reads each key, and sets those that were missing. Returns the hit rate once warm, and the growth."""
    server.cli("config", "set", "maxmemory", f"{LIMIT_MB}mb", "maxmemory-policy", policy)
    before, hits, value = server.resident_bytes(), [], "v" * 100
    with socket.create_connection((HOST, server.port)) as link, link.makefile("rb") as replies:
        for start in range(0, len(keys), BATCH):
            batch = keys[start:start + BATCH]
            link.sendall("".join(f"GET key:{key:012}\r\n" for key in batch).encode())
            missing = [key for key in batch if replies.readline() == b"$-1\r\n" or not replies.readline()]
            link.sendall("".join(f"SET key:{key:012} {value}\r\n" for key in missing).encode())
            if replies.read(5 * len(missing)) != b"+OK\r\n" * len(missing):
                raise Failure(f"{server.name} refused a write")
            hits.append(1 - len(missing) / BATCH)
    warm = hits[len(hits) // 2:]
    return 100 * sum(warm) / len(warm), (server.resident_bytes() - before) / (LIMIT_MB << 20)


def creation(number):
    """The command that makes this key: any type, mostly small, sometimes past the packed encodings."""
    chance = random.Random(number)
    items = [f"item:{item}" for item in range(200 if chance.random() < 0.01 else chance.randint(1, 12))]
    pairs = [word for score, item in enumerate(items) for word in (score, item)]
    command, *words = chance.choice([
        ("SET", "v" * chance.randint(1, 100)), ("SET", "v" * chance.randint(100, 2000), "EX", 9999),
        ("RPUSH", *items), ("SADD", *items), ("HSET", *pairs), ("ZADD", *pairs), ("XADD", "*", *pairs)])
    return encoded(command, f"key:{number}", *words)


def after_deletes(name, binary, creations):
    """The resident set after most keys were deleted, as a multiple of a fresh server's with the rest."""
    kept = set(random.Random(1).sample(range(KEYS), int(KEYS * KEPT_SHARE)))
    with contextlib.ExitStack() as stack:
        used, fresh = Server(name, binary, stack), Server(name, binary, stack)
        fresh.cli("--pipe", input="".join(creations[number] for number in kept))
        used.cli("--pipe", input="".join(creations))
        used.cli("--pipe", input="".join(encoded("DEL", f"key:{n}") for n in range(KEYS) if n not in kept))
        time.sleep(WAIT_SECONDS)
        return used.resident_bytes() / fresh.resident_bytes()


def measure_eviction(servers):
    weights = list(itertools.accumulate(1 / rank ** 0.99 for rank in range(1, ZIPF_KEYS + 1)))
    keys = random.Random(1).choices(range(ZIPF_KEYS), cum_weights=weights, k=ZIPF_REQUESTS)
    hits, growth = {}, {}
    for policy in ("allkeys-lru", "allkeys-lfu"):
        with contextlib.ExitStack() as stack:
            results = [as_cache(Server(*server, stack), policy, keys) for server in servers]
        hits[policy], growth[policy] = zip(*results)
    return [chart.Panel(f"Hits in percent, under a Zipf load with maxmemory {LIMIT_MB}mb", hits, ".1f"),
            chart.Panel("Growth of the resident set, as a multiple of the limit", growth, ".2f")]


def main():
    parser = option_parser("memory", __doc__)
    servers = contenders(parser.parse_args())
    creations = [creation(number) for number in range(KEYS)]
    deletes = chart.Panel(f"Resident set {WAIT_SECONDS} s after deleting {1 - KEPT_SHARE:.0%} of the keys, as a multiple of a fresh server's",
                          {"All types": [after_deletes(*server, creations) for server in servers]}, ".2f")
    for panel in (*measure_eviction(servers), deletes):
        chart.print_table(panel, [name for name, _ in servers])


if __name__ == "__main__":
    run(main)
