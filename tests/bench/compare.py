"""Measures Aerie beside other Redis-compatible servers with redis-benchmark, and draws a chart."""

import contextlib
import os
import re
import statistics
import sys
from collections import defaultdict, namedtuple
from pathlib import Path

import chart
from harness import CORES, ROOT, Server, contenders, option_parser, positive, run

TESTS = ("get", "set", "incr", "lpush", "rpush", "sadd", "hset", "zadd", "mset")

Rates = namedtuple("Rates", "per_cpu_second per_second")


def fill(server, options):
    """Sets every key that redis-benchmark will ask for. Returns the memory that one takes."""
    before = server.resident_bytes()
    server.fill(options.keys, f"SET key:{{next}} {{bytes:{options.value_size}}}")
    return (server.resident_bytes() - before) / options.keys


def measure(server, test, pipeline, options):
    requests = options.requests * min(pipeline, 16)
    seconds, rate = server.benchmark("-t", test, "-P", pipeline, "-n", requests, "-c", options.clients,
                                     "-r", options.keys, "-d", options.value_size)
    return Rates(requests / seconds, rate)


def parse_options():
    parser = option_parser("", __doc__)
    add = parser.add_argument
    add("--appendonly", action="store_true", help="with the append-only file, synced every second")
    add("--replica", action="store_true", help="with a replica of the same kind attached, on the clients' core")
    add("--test", dest="tests", action="append", choices=TESTS, help="repeatable; get and set if not given")
    add("--pipeline", dest="pipelines", action="append", type=positive, metavar="DEPTH",
        help="repeatable; 1, 16 and 64 if not given")
    add("--keys", type=positive, default=1_000_000, help="keys that are set first, and then picked at random")
    add("--value-size", type=positive, default=32, help="bytes")
    add("--clients", type=positive, default=50, help="connections")
    add("--requests", type=positive, default=200_000, help="in a run, times the pipeline depth up to 16")
    add("--rounds", type=positive, default=3, help="the median of this many runs is reported")
    add("--chart", type=Path, default=ROOT / "build/bench.svg", help="where to write the SVG chart")
    return parser.parse_args()


def compare(servers, options):
    """Returns the panels of the chart."""
    memory = [fill(server, options) for server in servers]
    runs = defaultdict(lambda: [[] for _ in servers])
    # The servers take turns, so that a slow spell of the machine falls on all alike.
    for number in range(1, options.rounds + 1):
        print(f"Round {number} of {options.rounds}", file=sys.stderr)
        for test in options.tests or ("get", "set"):
            for pipeline in options.pipelines or (1, 16, 64):
                for server, rates in zip(servers, runs[f"{test.upper()}, pipeline {pipeline}"]):
                    rates.append(measure(server, test, pipeline, options))

    def medians(field):
        return {row: [statistics.median(getattr(one, field) for one in rates) / 1e6 for rates in by_server]
                for row, by_server in runs.items()}

    return [
        chart.Panel("Million requests per second of the server's CPU time", medians("per_cpu_second"), ".2f"),
        chart.Panel("Million requests per second, which redis-benchmark itself can limit",
                    medians("per_second"), ".2f"),
        chart.Panel("Bytes of resident memory per key (less is better)", {"String keys": memory}, ".0f"),
    ]


def machine():
    processor = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{processor[1] if processor else os.uname().machine}, {len(CORES)} cores"


def conditions(options):
    return (f"{options.keys:,} keys, {options.value_size}-byte values, {options.clients} clients, median of "
            f"{options.rounds}; {machine()}")


def main():
    options = parse_options()
    with contextlib.ExitStack() as stack:
        servers = [Server(name, binary, stack) for name, binary in contenders(options)]
        for server in servers:
            if options.appendonly:
                server.cli("config", "set", "appendonly", "yes", "appendfsync", "everysec",
                           "auto-aof-rewrite-percentage", 0)
            if options.replica:
                server.attach_replica(stack)
        panels = compare(servers, options)
    names = [server.name for server in servers]
    print(conditions(options))
    for panel in panels:
        chart.print_table(panel, names)
    options.chart.parent.mkdir(parents=True, exist_ok=True)
    options.chart.write_text(chart.draw(panels, names, conditions(options)))
    print(f"\nChart: {options.chart}")


if __name__ == "__main__":
    run(main)
