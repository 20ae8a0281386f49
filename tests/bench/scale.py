"""Measures how memory per key and the request rate change as the keyspace grows."""

import contextlib
import statistics

import chart
from harness import Server, contenders, option_parser, positive, run

ROUNDS = 7


def grow(servers, stack, count):
    """Gives new servers with this many keys, and their bytes per key."""
    grown = [Server(*server, stack) for server in servers]
    empty = [server.resident_bytes() for server in grown]
    for server in grown:
        server.fill(count, "SET key:{next} {bytes:32}")
    return grown, [(server.resident_bytes() - before) / count for server, before in zip(grown, empty)]


def main():
    parser = option_parser("scale", __doc__)
    parser.add_argument("--keys", type=positive, nargs=2, default=(5_000_000, 50_000_000), metavar=("FEW", "MANY"))
    options = parser.parse_args()
    binaries, memory, rates = contenders(options), {}, {}
    with contextlib.ExitStack() as stack:
        by_count = {}
        for count in options.keys:
            by_count[count], memory[f"{count:,} keys"] = grow(binaries, stack, count)
        # Both sizes take turns too, so that a slow spell of the machine falls on all alike.
        for command in ("GET key:{any:%d}", "SET key:{any:%d} {bytes:32}"):
            rounds = [{count: [server.rate([command % count], pipeline=64, milliseconds=400) for server in servers]
                       for count, servers in by_count.items()} for _ in range(ROUNDS)]
            for count in options.keys:
                by_server = zip(*(one[count] for one in rounds))
                rates[f"{command[:3]}, {count:,} keys"] = [statistics.median(runs) / 1e6 for runs in by_server]
    names = [name for name, _ in binaries]
    chart.print_table(chart.Panel("Bytes of resident memory per key", memory, ".1f"), names)
    chart.print_table(chart.Panel("Million requests per second of CPU time, at pipeline 64", rates, ".2f"), names)


if __name__ == "__main__":
    run(main)
