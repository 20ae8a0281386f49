"""Measures JSON commands beside HGET, and what a change costs as the document grows."""

import contextlib
import json
import statistics

from client import Client, fill_by_script
from harness import Server, aerie, option_parser, positive, run

KEY_COUNT = 200_000
# About 1 KB as JSON. The commands ask for the two fields in the middle.
RECORD = {f"field{number}": 1000 if number == 12 else f"{number:028}" for number in range(25)}
SMALL_LOADS = {
    "HGET": f"HGET hash:{{any:{KEY_COUNT}}} field13",
    "JSON.GET": f"JSON.GET doc:{{any:{KEY_COUNT}}} $.field13",
    "JSON.NUMINCRBY": f"JSON.NUMINCRBY doc:{{any:{KEY_COUNT}}} $.field12 1",
    "JSON.SET of a field": f"JSON.SET doc:{{any:{KEY_COUNT}}} $.field0 '\"changed\"'",
}
BIG_LOADS = {
    "JSON.NUMINCRBY": ["JSON.NUMINCRBY big $.items[50].count 1"],
    "JSON.SET": ["JSON.SET big $.items[50].text '\"short\"'", "JSON.SET big $.items[50].text '\"rather longer\"'"],
    "JSON.SET in a big object": ["JSON.SET big $.by_id.id50 true", "JSON.SET big $.by_id.id50 12345"],
    "JSON.ARRAPPEND and JSON.ARRPOP": ["JSON.ARRAPPEND big $.items [1,2,3]", "JSON.ARRPOP big $.items"],
}
SIZES = {"100 KB": 1000, "1 MB": 10_000, "10 MB": 100_000}


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def measure_small_documents(server, rounds):
    key = "string.format('%012d', i - 1)"
    fields = ", ".join(f"'{name}', '{value}'" for name, value in RECORD.items())
    fill_by_script(server, KEY_COUNT, f"redis.call('HSET', 'hash:' .. {key}, {fields})")
    fill_by_script(server, KEY_COUNT, f"redis.call('JSON.SET', 'doc:' .. {key}, '$', '{compact(RECORD)}')")
    print("| 1 KB documents | pipeline | requests per CPU-second | of HGET's |\n|---|---:|---:|---:|")
    for pipeline in (1, 16, 64):
        # The loads take turns, so that a slow spell of the machine falls on all alike.
        results = [{name: server.rate([template], pipeline=pipeline, milliseconds=400)
                    for name, template in SMALL_LOADS.items()} for _ in range(rounds)]
        for name in SMALL_LOADS:
            rate = statistics.median(one[name] for one in results)
            share = statistics.median(one[name] / one["HGET"] for one in results)
            print(f"| {name} | {pipeline} | {rate:,.0f} | {share:.2f} |", flush=True)


def measure_big_documents(server):
    costs = {name: [] for name in BIG_LOADS}
    for count in SIZES.values():
        document = {"items": [{"id": number, "count": 1000, "text": "x" * 48} for number in range(count)],
                    "by_id": {f"id{number}": number for number in range(count)}}
        Client(server).must("JSON.SET", "big", "$", compact(document))
        for name, templates in BIG_LOADS.items():
            costs[name].append(1e6 / server.rate(templates, pipeline=16, milliseconds=400))
    print(f"\n| microseconds of CPU time | {' | '.join(SIZES)} |\n|---|{'---:|' * len(SIZES)}")
    for name, by_size in costs.items():
        print(f"| {name} | {' | '.join(f'{cost:.2f}' for cost in by_size)} |")


def main():
    parser = option_parser("json", __doc__, with_peers=False)
    parser.add_argument("--rounds", type=positive, default=3, help="the median of this many runs is reported")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        server = Server(*aerie(options), stack)
        measure_small_documents(server, options.rounds)
        measure_big_documents(server)


if __name__ == "__main__":
    run(main)
