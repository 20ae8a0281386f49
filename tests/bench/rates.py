"""Prints a table of requests per second of the server's CPU time, a row for each load."""

import contextlib
import statistics
import tempfile
from collections import namedtuple
from pathlib import Path

from harness import Server, contenders, option_parser, positive

# prepare(server) runs once on a fresh server, which was started with flags(folder). Each row's measure(server) gives a rate.
Group = namedtuple("Group", "prepare rows flags", defaults=[lambda folder: []])


def filled(count, template, pipeline=256):
    return lambda server: server.fill(count, template, pipeline)


def load(*templates, **options):
    return lambda server, **more: server.rate(templates, **{"milliseconds": 400, **options, **more})


def print_row(name, measure, servers, round_count):
    # The servers take turns, so that a slow spell of the machine falls on all alike.
    rounds = [[measure(server) for server in servers] for _ in range(round_count)]
    ratio = min(statistics.median(one[0] / one[peer] for one in rounds) for peer in range(1, len(servers)))
    rates = [statistics.median(by_server) for by_server in zip(*rounds)]
    figures = " | ".join(f"{float(f'{rate:.3g}'):,.0f}" for rate in rates)
    print(f"| {name} | {figures} | {ratio:.2f} |", flush=True)


def compare_rates(benchmark, description, groups):
    parser = option_parser(benchmark, description)
    parser.add_argument("--only", action="append", metavar="WORD", help="repeatable; only rows whose name has it")
    parser.add_argument("--rounds", type=positive, default=5, help="the median of this many runs is reported")
    parser.add_argument("--backend", default="", help="Aerie's event-backend")
    options = parser.parse_args()
    aerie, *peers = binaries = contenders(options)
    print(f"| | {' | '.join(name for name, _ in binaries)} | ratio |\n|---|{'---:|' * (len(binaries) + 1)}")
    for group in groups:
        names = [name for name in group.rows if any(word in name for word in options.only or [""])]
        if not names:
            continue
        with contextlib.ExitStack() as stack:
            def flags():
                return group.flags(Path(stack.enter_context(tempfile.TemporaryDirectory())))

            servers = [Server(*aerie, stack, *flags(), "--event-backend", options.backend),
                       *(Server(*peer, stack, *flags()) for peer in peers)]
            for server in servers:
                group.prepare(server)
            for name in names:
                print_row(name, group.rows[name], servers, options.rounds)
