"""Bloom filters: the rates of BF.ADD and BF.EXISTS on a big filter beside SISMEMBER's, and its false positives."""

import contextlib
import statistics

from client import Client, request
from harness import Server, aerie, option_parser, positive, run

BATCH = 1000


def false_positive_rate(server, trials):
    client, found = Client(server), 0
    for first in range(0, trials, BATCH):
        client.link.sendall(request("BF.MEXISTS", "filter", *(f"absent:{first + nth}" for nth in range(BATCH))))
        found += sum(client.read() == b":1\r\n" for _ in range(int(client.replies.readline()[1:])))
    return found / trials


def main():
    parser = option_parser("bloom", __doc__, with_peers=False)
    parser.add_argument("--items", type=positive, default=100_000_000, help="the filter's capacity, to which it is filled")
    parser.add_argument("--members", type=positive, default=10_000_000, help="the size of the set")
    parser.add_argument("--error", type=float, default=0.01, help="the rate of false positives to ask for")
    parser.add_argument("--pipeline", type=positive, default=64, help="requests in flight on each connection")
    parser.add_argument("--rounds", type=positive, default=5, help="the median of this many runs is reported")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        server = Server(*aerie(options), stack)
        server.cli("BF.RESERVE", "filter", options.error, options.items)
        server.fill(options.members, "SADD set item:{next}")
        # New items are timed last, and in the room that is left for them, so that the filter keeps one layer.
        added_per_round = options.items // 20 // options.rounds
        present = options.items - added_per_round * options.rounds
        server.fill(present, "BF.ADD filter item:{next}")

        def rate(template, **limits):
            return server.rate([template], connections=8, pipeline=options.pipeline, **{"milliseconds": 400, **limits})

        rounds = [{"SISMEMBER": rate(f"SISMEMBER set item:{{any:{options.members}}}"),
                   "BF.EXISTS, present": rate(f"BF.EXISTS filter item:{{any:{present}}}"),
                   "BF.EXISTS, absent": rate(f"BF.EXISTS filter none:{{any:{present}}}"),
                   "BF.ADD, present": rate(f"BF.ADD filter item:{{any:{present}}}"),
                   "BF.ADD, new": rate(f"BF.ADD filter new{nth}:{{next}}", requests=added_per_round, milliseconds=60_000)}
                  for nth in range(options.rounds)]
        print("| | requests per CPU-second | of SISMEMBER's |\n|---|---:|---:|")
        for name in rounds[0]:
            share = statistics.median(one[name] / one["SISMEMBER"] for one in rounds)
            print(f"| {name} | {statistics.median(one[name] for one in rounds):,.0f} | {share:.2f} |")
        print(f"\nWith {int(server.cli('BF.CARD', 'filter')):,} items: {false_positive_rate(server, 500_000):.3%} "
              f"false positives, of the {options.error:.3%} asked for.")


if __name__ == "__main__":
    run(main)
