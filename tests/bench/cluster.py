"""Measures a cluster's memory per key, an atomic migration of a huge value, a failover, and an idle node."""

import contextlib
import statistics
import time

import chart
from client import Client, fill_by_script, repeated
from harness import CLIENT_CORE, CORES, HOST, Server, contenders, free_port, option_parser, positive, run, wait_until

SLOTS = 16384
# Lua statements that add item `i` to a key of the first node's slot.
VALUES = {
    "set": "redis.call('SADD', '{b}big', 'item:' .. i)",
    "sorted set": "redis.call('ZADD', '{b}big', i, 'item:' .. i)",
    "hash": "redis.call('HSET', '{b}big', 'item:' .. i, i)",
    "list": "redis.call('RPUSH', '{b}big', 'item:' .. i)",
    "stream": "redis.call('XADD', '{b}big', i, 'job', i)",
}
SLOT_OF_VALUE = 3300


class Node(Server):
    def __init__(self, name, binary, stack, *flags, **options):
        self.bus_port = free_port()
        super().__init__(name, binary, stack, "--cluster-enabled", "yes", "--cluster-port", self.bus_port,
                         "--repl-diskless-sync-delay", "0", *flags, **options)
        self.id = self.cli("cluster", "myid")


def form(nodes, shards):
    """The first nodes share the slots, and the others replicate them."""
    for index, node in enumerate(nodes):
        node.cli("cluster", "set-config-epoch", index + 1)
        if index < shards:
            node.cli("cluster", "addslotsrange", index * SLOTS // shards, (index + 1) * SLOTS // shards - 1)
        if index > 0:
            node.cli("cluster", "meet", HOST, nodes[0].port, nodes[0].bus_port)
    for node in nodes:
        wait_until(lambda: all(other.id in known for known in [node.cli("cluster", "nodes")] for other in nodes), "the nodes to meet")
        wait_until(lambda: "cluster_state:ok" in node.cli("cluster", "info"), "the cluster")
    for index, node in enumerate(nodes[shards:]):
        node.cli("cluster", "replicate", nodes[index % shards].id)
    for node in nodes[shards:]:
        wait_until(lambda: node.info("replication")["master_link_status"] == "up", "a replica")


def bytes_per_key(name, binary, keys, is_node):
    """All that it has beyond an empty standalone server."""
    with contextlib.ExitStack() as stack:
        server = Server(name, binary, stack)
        empty = server.resident_bytes()
        if is_node:
            server = Node(name, binary, stack)
            form([server], 1)
        server.fill(keys, "SET key:{next} {bytes:32}")
        time.sleep(1.5)
        return (server.resident_bytes() - empty) / keys


def memory(servers, _options):
    counts = (1_000_000, 1_400_000, 3_000_000, 4_300_000)
    rows = {f"{keys:,} keys, {'a node' if is_node else 'standalone'}": [bytes_per_key(*server, keys, is_node) for server in servers]
            for keys in counts for is_node in (False, True)}
    return chart.Panel("Bytes per key", rows, ".1f")


def migrate(name, binary, statement, items):
    with contextlib.ExitStack() as stack:
        nodes = source, destination = Node(name, binary, stack), Node(name, binary, stack, cores=CLIENT_CORE)
        form(nodes, 2)
        fill_by_script(source, items, statement)
        time.sleep(2)
        for node in nodes:
            node.cli("config", "set", "latency-monitor-threshold", 1000)
            node.cli("config", "resetstat")
        watcher = Client(destination)
        with repeated(source, ("INCR", "{b}count"), rest=0.001) as (one,), repeated(destination, ("INCR", "a"), rest=0.001) as (other,):
            start = time.monotonic()
            destination.cli("cluster", "migration", "import", SLOT_OF_VALUE, SLOT_OF_VALUE)
            while watcher.send_all([("EXISTS", "{b}big")]) != [b":1\r\n"]:
                time.sleep(0.01)
            seconds = time.monotonic() - start
            # The source frees the value only now.
            time.sleep(2)
        turns = [int(node.info("debug").get("eventloop_cpu_max", 0)) / 1000 for node in nodes]
        return seconds, max(one.longest, other.longest), max(turns)


def migration(servers, options):
    rows = {}
    for label in options.value or VALUES:
        figures = zip(*(migrate(*server, VALUES[label], options.items) for server in servers))
        for what, row in zip(("seconds", "longest wait, ms", "longest turn, ms of CPU"), figures):
            rows[f"{label}: {what}"] = [figure for figure in row if figure]
    return chart.Panel("An atomic migration of one value", rows, ".1f")


def seconds_to_fail_over(name, binary):
    with contextlib.ExitStack() as stack:
        nodes = [Node(name, binary, stack, "--cluster-node-timeout", "3000", cores=CORES) for _ in range(6)]
        form(nodes, 3)
        time.sleep(4)
        client = Client(nodes[3])
        nodes[0].process.kill()
        start = time.monotonic()
        while client.send_all([("SET", "b", 1)]) != [b"+OK\r\n"]:
            time.sleep(0.01)
        return time.monotonic() - start


def failover(servers, _options):
    row = [statistics.median(seconds_to_fail_over(*server) for _ in range(3)) for server in servers]
    return chart.Panel("Seconds from kill -9 until the replica takes writes", {"node timeout of 3 s": row}, ".1f")


def idle_share(name, binary):
    with contextlib.ExitStack() as stack:
        nodes = [Node(name, binary, stack, cores=CORES) for _ in range(50)]
        form(nodes, 25)
        time.sleep(10)
        before, start = sum(node.cpu_seconds() for node in nodes), time.monotonic()
        time.sleep(15)
        return 100 * (sum(node.cpu_seconds() for node in nodes) - before) / (time.monotonic() - start) / len(nodes)


def idle(servers, _options):
    return chart.Panel("Percent of a core", {"an idle node of 50": [idle_share(*server) for server in servers]}, ".3f")


def main():
    parts = {part.__name__: part for part in (memory, migration, failover, idle)}
    parser = option_parser("cluster", __doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--value", choices=VALUES, action="append", help="the type to migrate")
    parser.add_argument("--items", type=positive, default=10_000_000)
    options = parser.parse_args()
    # Valkey has another protocol for migrations.
    servers = [server for server in contenders(options) if not server[0].startswith("Valkey")]
    for name in options.only or parts:
        chart.print_table(parts[name](servers, options), [name for name, _ in servers])


if __name__ == "__main__":
    run(main)
