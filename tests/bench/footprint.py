"""Measures the growth of the resident set for each key, field, member or entry."""

import contextlib
import statistics
import time

from harness import SMALL_HASH, Server, contenders, option_parser, run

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
]


def bytes_per_item(binary, count, template):
    with contextlib.ExitStack() as stack:
        server = Server(*binary, stack)
        empty = server.resident_bytes()
        server.fill(count, template)
        time.sleep(0.5)  # For tables to finish growing.
        return (server.resident_bytes() - empty) / count


def main():
    binaries = contenders(option_parser("footprint", __doc__).parse_args())
    print(f"| item | count | {' | '.join(name for name, _ in binaries)} | ratio |\n|---|{'---:|' * (len(binaries) + 2)}")
    for name, count, template in ROWS:
        # Tables grow in steps, so one count could favour anyone.
        sizes = [statistics.mean(bytes_per_item(binary, items, template) for items in (count, count * 10 // 7))
                 for binary in binaries]
        figures = " | ".join(f"{size:.1f}" for size in sizes)
        print(f"| {name} | {count / 1e6:g} M | {figures} | {min(sizes[1:]) / sizes[0]:.2f} |", flush=True)


if __name__ == "__main__":
    run(main)
