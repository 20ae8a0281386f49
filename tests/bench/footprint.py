"""Measures the growth of the resident set for each key, field, member or entry."""

import contextlib
import random
import statistics
import time

from client import Client
from harness import SMALL_HASH, Server, contenders, option_parser, run


def log_lines(server, count):
    chance, client = random.Random(1), Client(server)
    for first in range(0, count, 1000):
        client.must("RPUSH", "log", *(
            f"2026-01-01T{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}Z INFO web GET /products/"
            f"{chance.randrange(1000)} answered with status 200 in {chance.randrange(100)} ms"
            for second in range(first, min(first + 1000, count))))


NUMBERS = [(number * 37, 100_000 + number * 7919) for number in range(1, 51)]
# A name, a count, a template or a function that adds as many, and the servers' flags.
ROWS = [
    ("a 16-byte key with a 32-byte value", 3_000_000, "SET key:{next} {bytes:32}"),
    ("the same with an expiry", 3_000_000, "SET key:{next} {bytes:32} EX 3600"),
    ("a 16-byte key with a counter", 3_000_000, "SET key:{next} 100000"),
    ("a hash of 8 short fields", 700_000, SMALL_HASH),
    ("a field of one big hash", 1_400_000, "HSET hash field:{next} {bytes:32}"),
    ("a member of one big set", 1_400_000, "SADD set member:{next}"),
    ("a member of one big sorted set", 700_000, "ZADD zset 1{any:1000000} member:{next}"),
    ("an item of one big list", 3_000_000, "RPUSH list job:{next}"),
    ("an entry of one big stream", 1_400_000, "XADD stream * field s{next} other {bytes:2}"),
    ("a key of a small server, with a 32-byte value", 100_000, "SET key:{next} {bytes:32}"),
    ("a hash of 50 integers", 50_000, "HSET hash:{next}" + "".join(f" {small} {big}" for small, big in NUMBERS)),
    ("a sorted set of 50 integers", 50_000, "ZADD zset:{next}" + "".join(f" {small} {big}" for small, big in NUMBERS)),
    ("a hash of 8 short fields and one of 200 bytes", 100_000, SMALL_HASH + " text {bytes:200}"),
    ("a hash of 3 fields of 4,000 bytes", 5000, "HSET hash:{next} a {bytes:4000} b {bytes:4000} c {bytes:4000}"),
    ("a log line in a list, with `list-compress-depth 1`", 1_000_000, log_lines, "--list-compress-depth", "1"),
    *((f"a string of {size:,} bytes", min(100_000_000 // size, 200_000), f"SET key:{{next}} {{bytes:{size}}}")
      for size in (200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000, 1_000_000)),
]


def bytes_per_item(binary, count, fill, *flags):
    with contextlib.ExitStack() as stack:
        server = Server(*binary, stack, *flags)
        empty = server.resident_bytes()
        if callable(fill):
            fill(server, count)
        else:
            server.fill(count, fill, pipeline=min(256, 1 + count // 1000))
        time.sleep(0.5)  # For tables to finish growing.
        return (server.resident_bytes() - empty) / count


def main():
    parser = option_parser("footprint", __doc__)
    parser.add_argument("--only", action="append", metavar="WORD", help="repeatable; only rows whose name has it")
    options = parser.parse_args()
    binaries = contenders(options)
    print(f"| item | count | {' | '.join(name for name, _ in binaries)} | ratio |\n|---|{'---:|' * (len(binaries) + 2)}")
    for name, count, *how in ROWS:
        if not any(word in name for word in options.only or [""]):
            continue
        # Tables grow in steps, so one count could favour anyone.
        sizes = [statistics.mean(bytes_per_item(binary, items, *how) for items in (count, count * 10 // 7))
                 for binary in binaries]
        figures = " | ".join(f"{size:,.{1 if size < 1000 else 0}f}" for size in sizes)
        print(f"| {name} | {count:,} | {figures} | {min(sizes[1:]) / sizes[0]:.2f} |", flush=True)


if __name__ == "__main__":
    run(main)
