"""Measures what a scrape of /metrics costs, and the longest turn of the event loop during it."""

import contextlib
import http.client
import json
import statistics
from concurrent.futures import ThreadPoolExecutor

from client import Client, fill_by_script
from harness import HOST, Server, aerie, free_port, option_parser, positive, run

COMMANDS = 100


def use_commands(server):
    """Calls each with as few arguments as it takes. One that fails is timed all the same."""
    def category(name):
        return set(server.cli("command", "list", "filterby", "aclcat", name).split())
    names = set().union(*map(category, ["string", "hash", "list", "set", "sortedset"])) - category("blocking")
    rows = json.loads(server.cli("--json", "command", "info", *sorted(names)[:COMMANDS]))
    Client(server).send_all([[name, *["1"] * (abs(arity) - 1)] for name, arity, *_ in rows] * 100)


def scrape(port):
    with contextlib.closing(http.client.HTTPConnection(HOST, port)) as connection:
        connection.request("GET", "/metrics")
        return len(connection.getresponse().read())


def measure(name, server, port, rounds, at_once=1):
    """The figures cannot be reset without the commands' statistics, so each round uses the commands again."""
    turns, costs = [], []
    for _ in range(rounds):
        # Turns are timed in CPU time only while the latency monitor is on.
        server.cli("config", "set", "latency-monitor-threshold", 0)
        server.cli("config", "resetstat")
        use_commands(server)
        client = Client(server)
        client.must("CONFIG", "SET", "latency-monitor-threshold", 1000)
        before = server.cpu_seconds()
        with ThreadPoolExecutor(at_once) as pool:
            size = max(pool.map(scrape, [port] * at_once))
        costs.append(1000 * (server.cpu_seconds() - before) / at_once)
        turns.append(int(server.info("debug")["eventloop_cpu_max"]) / 1000)
    print(f"| {name} | {size / 1000:,.0f} | {statistics.median(costs):.1f} | {statistics.median(turns):.2f} | "
          f"{max(turns):.2f} |", flush=True)


def main():
    parser = option_parser("scrapes", __doc__, with_peers=False)
    parser.add_argument("--keys", type=positive, default=10_000_000)
    parser.add_argument("--rounds", type=positive, default=21)
    options = parser.parse_args()
    print("| server | KB | ms of CPU a scrape | longest turn, ms of CPU: median | worst |\n|---|---:|---:|---:|---:|")
    with contextlib.ExitStack() as stack:
        port = free_port()
        server = Server(*aerie(options), stack, "--metrics-port", port)
        fill_by_script(server, options.keys, "redis.call('SET', 'key:' .. i, i)")
        measure(f"{options.keys / 1e6:g} M keys", server, port, options.rounds)
        measure("the same, 16 scrapes at once", server, port, options.rounds, at_once=16)
    for databases in [1_000, 10_000]:
        with contextlib.ExitStack() as stack:
            port = free_port()
            server = Server(*aerie(options), stack, "--metrics-port", port, "--databases", str(databases))
            fill_by_script(server, databases, "redis.call('SELECT', i - 1) redis.call('SET', 'key', i)")
            measure(f"{databases:,} databases in use", server, port, options.rounds)


if __name__ == "__main__":
    run(main)
