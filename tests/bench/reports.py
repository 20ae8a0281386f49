"""Measures what the reports on keys cost and how true they are, and INFO with many databases."""

import contextlib
import json
import statistics
import time

from client import Client, fill_by_script
from harness import Server, contenders, option_parser, positive, run

DATABASES = 10_000
REPORTS = ["MEMORY TOPKEYS", "MEMORY TOPKEYS COUNT 1000", "MEMORY PREFIXES", "MEMORY DOCTOR", "LATENCY DOCTOR",
           "HOTKEYS GET", "INFO everything"]


def fill(server, keys):
    """Gives each prefix's true keys and bytes, from what the fill has added."""
    recipes = {"cart:*": (keys * 8 // 10, "SET cart:{next} {bytes:32}"),
               "session:*": (keys * 19 // 100, "SET session:{next} {bytes:100} EX 9000"),
               "page:*": (keys // 1000, "SET page:{next} {bytes:2000}"),
               "flag:*": (keys * 9 // 1000, "SET flag:{next} {bytes:200}"),
               "video:*": (4, "SET video:{next} {bytes:4000000}")}
    truth = {}
    for prefix, (count, template) in recipes.items():
        server.fill(count, template)
        truth[prefix] = count, count * int(server.cli("memory", "usage", prefix.replace("*", "0" * 12)))
    return truth


def print_costs(server, rounds):
    client = Client(server)
    client.must("HOTKEYS", "START", "METRICS", 2, "CPU", "NET", "COUNT", 64)
    server.rate(["GET cart:{any:1000000}"], pipeline=16, milliseconds=300)
    client.must("HOTKEYS", "STOP")
    print("| report | ms until the reply | longest turn, ms of CPU |\n|---|---:|---:|")
    for report in REPORTS:
        waits, turns = [], []
        for _ in range(rounds):
            # So that the report does not find its keys in the processor's cache.
            server.rate(["GET cart:{any:1000000}"], pipeline=64, milliseconds=200)
            client.must("CONFIG", "RESETSTAT")
            start = time.monotonic()
            client.must(*report.split())
            waits.append(1000 * (time.monotonic() - start))
            turns.append(int(server.info("debug")["eventloop_cpu_max"]) / 1000)
        print(f"| `{report}` | {statistics.median(waits):.0f} | {statistics.median(turns):.2f} |", flush=True)


def print_errors(server, truth):
    report = json.loads(server.cli("-3", "--json", "memory", "prefixes"))
    total = sum(size for _, size in truth.values())
    print(f"\n| prefix, from {report['sampled']:,} keys | of the memory | stated error | of keys | of bytes |")
    print("|---|---:|---:|---:|---:|")
    for row in report["prefixes"]:
        keys, size = truth[row["prefix"]]
        print(f"| `{row['prefix']}` | {size / total:.1%} | {row['error-percent']:.1f}% | {row['keys'] / keys - 1:+.1%} | "
              f"{row['bytes'] / size - 1:+.1%} |")


def milliseconds_of_info(binary, rounds):
    with contextlib.ExitStack() as stack:
        server = Server(*binary, stack, "--databases", str(DATABASES))
        client = fill_by_script(server, DATABASES, "redis.call('SELECT', i - 1) redis.call('SET', 'key', i)")
        before = server.cpu_seconds()
        for _ in range(rounds):
            client.must("INFO")
        return 1000 * (server.cpu_seconds() - before) / rounds


def main():
    parser = option_parser("reports", __doc__)
    parser.add_argument("--keys", type=positive, default=10_000_000)
    parser.add_argument("--rounds", type=positive, default=5, help="the median of this many runs is reported")
    options = parser.parse_args()
    binaries = contenders(options)
    with contextlib.ExitStack() as stack:
        # Turns are timed in CPU time only while the latency monitor is on.
        server = Server(*binaries[0], stack, "--latency-monitor-threshold", "1000")
        truth = fill(server, options.keys)
        print_costs(server, options.rounds)
        print_errors(server, truth)
    print(f"\n| `INFO` with {DATABASES:,} databases in use | ms of CPU |\n|---|---:|")
    for binary in binaries:
        print(f"| {binary[0]} | {milliseconds_of_info(binary, 4 * options.rounds):.1f} |")


if __name__ == "__main__":
    run(main)
