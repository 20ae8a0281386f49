"""Measures VADD and VSIM on clustered vectors, and VSIM's recall of the ten nearest."""

import contextlib
import random
import statistics
import struct
from pathlib import Path

import chart
from client import Client, request
from harness import Failure, Server, contenders, option_parser, positive, run

NEAREST = 10
PIPELINE = 50
ROUNDS = 5
NOISE_POOL = 1 << 20


class Clusters:
    """Vectors with normal noise around normal centres. For speed, the noise is cut from a pool."""

    def __init__(self, dimensions, clusters, spread):
        self.random, self.layout = random.Random(dimensions), struct.Struct(f"<{dimensions}f")
        self.centres = [[self.random.gauss(0, 1) for _ in range(dimensions)] for _ in range(clusters)]
        self.noise = [self.random.gauss(0, spread / 2 ** 0.5) for _ in range(NOISE_POOL + dimensions)]

    def vector(self):
        centre = self.random.choice(self.centres)
        first, second = (self.random.randrange(NOISE_POOL) for _ in range(2))
        parts = zip(centre, self.noise[first:first + len(centre)], self.noise[second:second + len(centre)])
        return self.layout.pack(*(a + b + c for a, b, c in parts))


def cpu_seconds(server):
    """Unlike Server.cpu_seconds(), it counts the threads that have ended: Redis starts one for each VSIM."""
    cpu = server.info("cpu")
    return float(cpu["used_cpu_sys"]) + float(cpu["used_cpu_user"])


def rate(server, client, commands):
    before = cpu_seconds(server)
    for first in range(0, len(commands), PIPELINE):
        for reply in client.send_all(commands[first:first + PIPELINE]):
            if reply.startswith(b"-"):
                raise Failure(f"{server.name}: {reply.decode().strip()}")
    return len(commands) / (cpu_seconds(server) - before)


def nearest(client, key, query, *options):
    client.link.sendall(request("VSIM", key, "FP32", query, "COUNT", NEAREST, *options))
    lines = [client.replies.readline() for _ in range(2 * int(client.replies.readline()[1:]))]
    return set(lines[1::2])


def exact_answers(options, stack, binary, vectors, queries):
    """By a scan of the vectors as they were given. The graph plays no part, so it is the cheapest one."""
    server = Server(*binary, stack)
    client = Client(server)
    rate(server, client, [("VADD", "exact", "FP32", vector, index, "NOQUANT", "M", 4, "EF", 1)
                          for index, vector in enumerate(vectors)])
    return [nearest(client, "exact", query, "TRUTH") for query in queries[:options.checked]]


def measure(options, stack, binaries, dimensions):
    clusters = Clusters(dimensions, options.clusters, options.spread)
    vectors = [clusters.vector() for _ in range(options.count)]
    queries = [clusters.vector() for _ in range(options.queries)]
    truths = exact_answers(options, stack, binaries[0], vectors, queries)

    servers = [Server(*binary, stack) for binary in binaries]
    clients = [Client(server) for server in servers]
    additions = [("VADD", "set", "FP32", vector, index, options.quantization) for index, vector in enumerate(vectors)]
    empty = [int(server.info("memory")["used_memory"]) for server in servers]
    rows = {"VADD per CPU-second": [rate(server, client, additions) for server, client in zip(servers, clients)]}
    rows["bytes per element"] = [(int(server.info("memory")["used_memory"]) - before) / options.count
                                 for server, before in zip(servers, empty)]
    for width in options.ef:
        for label, extra in (("", ()), (" NOTHREAD", ("NOTHREAD",))):
            searches = [("VSIM", "set", "FP32", query, "COUNT", NEAREST, "EF", width, *extra) for query in queries]
            # The servers take turns, so that a slow spell of the machine falls on all alike.
            rounds = [[rate(server, client, searches) for server, client in zip(servers, clients)]
                      for _ in range(ROUNDS)]
            rows[f"EF {width}: VSIM{label} per CPU-second"] = [statistics.median(runs) for runs in zip(*rounds)]
        found = [sum(len(truth & nearest(client, "set", query, "EF", width)) for query, truth in zip(queries, truths))
                 for client in clients]
        rows[f"EF {width}: recall, percent"] = [100 * count / (NEAREST * len(truths)) for count in found]
    return rows


def main():
    parser = option_parser("vector", __doc__)
    parser.add_argument("--count", type=positive, default=100_000, help="vectors in the set")
    parser.add_argument("--dimensions", type=positive, nargs="+", default=(128, 768))
    parser.add_argument("--clusters", type=positive, default=100)
    parser.add_argument("--spread", type=float, default=1.0, help="the noise's deviation; the centres' is 1")
    parser.add_argument("--quantization", choices=("Q8", "NOQUANT", "BIN"), default="Q8")
    parser.add_argument("--ef", type=positive, nargs="+", default=(20, 100), help="VSIM's default is 100")
    parser.add_argument("--queries", type=positive, default=1000)
    parser.add_argument("--checked", type=positive, default=300, help="queries whose recall is measured")
    options = parser.parse_args()
    # Valkey has no vector sets.
    binaries = [binary for binary in contenders(options) if not Path(binary[1]).name.startswith("valkey")]
    for dimensions in options.dimensions:
        with contextlib.ExitStack() as stack:
            rows = measure(options, stack, binaries, dimensions)
        title = f"{options.count:,} vectors of {dimensions} dimensions, {options.quantization}"
        chart.print_table(chart.Panel(title, rows, ",.1f"), [name for name, _ in binaries])


if __name__ == "__main__":
    run(main)
