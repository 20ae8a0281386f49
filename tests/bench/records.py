"""Measures memory for real records, those of Debian's package index, and what compressing them costs a GET."""

import contextlib
import email
import json
import statistics
import time

from client import Client
from harness import Failure, Server, contenders, option_parser, output_of, positive, run

COMPRESSING = ("--value-compression", "yes")
# For values to count as cold, to be compressed, and for the memory to go back.
SECONDS_TO_COMPRESS = 12


def read_index():
    paragraphs = output_of("apt-cache", "dumpavail").strip().split("\n\n")
    if len(paragraphs) < 10_000:
        raise Failure("there is no package index: run apt-get update")
    return [{name: " ".join(text.split()) for name, text in email.message_from_string(one).items()} for one in paragraphs]


def as_json(record):
    return "SET", json.dumps(record, separators=(",", ":"))


def as_hash(longest):
    return lambda record: ("HSET", *(word for field in record.items() if len(field[1].encode()) <= longest for word in field))


# How a record is stored, and Aerie's flags.
ROWS = {"as JSON text in a string": (as_json, ()),
        "the same, with `value-compression yes`": (as_json, COMPRESSING),
        "as a hash": (as_hash(1 << 30), ()),
        "as a hash, without the values of over 64 bytes": (as_hash(64), ())}


def store(server, records, form):
    client = Client(server)
    commands = [(name, f"package:{number:012}", *words) for number, (name, *words) in enumerate(map(form, records))]
    for first in range(0, len(commands), 100):
        if any(reply.startswith(b"-") for reply in client.send_all(commands[first:first + 100])):
            raise Failure(f"{server.name} refused a record")


def bytes_per_record(binary, records, form, flags=()):
    with contextlib.ExitStack() as stack:
        server = Server(*binary, stack, *flags)
        empty = server.resident_bytes()
        store(server, records, form)
        time.sleep(SECONDS_TO_COMPRESS if flags else 1)
        return (server.resident_bytes() - empty) / len(records)


def sizes(binaries, records, form, flags):
    aerie, *peers = binaries
    return [bytes_per_record(aerie, records, form, flags), *(bytes_per_record(peer, records, form) for peer in peers)]


def print_reads(binaries, records, round_count):
    """All rounds together read a cold record about once, so that it stays compressed."""
    part = len(records) // round_count
    with contextlib.ExitStack() as stack:
        servers = [Server("Aerie, compressing", binaries[0][1], stack, *COMPRESSING), *(Server(*one, stack) for one in binaries)]
        for server in servers:
            store(server, records, as_json)
        time.sleep(SECONDS_TO_COMPRESS)
        print(f"\n| GETs per CPU-second | {' | '.join(server.name for server in servers)} |\n|---|{'---:|' * len(servers)}")
        rows = {"cold values": {"keys": len(records), "requests": part},
                "1,000 hot keys": {"keys": 1000, "milliseconds": 400},
                "1,000 hot keys, pipeline 16": {"keys": 1000, "milliseconds": 400, "pipeline": 16}}
        for name, options in rows.items():
            template = f"GET package:{{any:{options.pop('keys')}}}"
            rounds = [[server.rate([template], **options) for server in servers] for _ in range(round_count)]
            rates = (statistics.median(by_server) for by_server in zip(*rounds))
            print(f"| {name} | {' | '.join(f'{round(rate, -3):,.0f}' for rate in rates)} |", flush=True)


def main():
    parser = option_parser("records", __doc__)
    parser.add_argument("--rounds", type=positive, default=9, help="the median of this many runs of GET is reported")
    options = parser.parse_args()
    binaries, records = contenders(options), read_index()
    mean = statistics.mean(len(as_json(record)[1]) for record in records)
    print(f"{len(records):,} records, of {mean:.0f} bytes as JSON\n")
    print(f"| bytes per record | {' | '.join(name for name, _ in binaries)} | ratio |\n|---|{'---:|' * (len(binaries) + 1)}")
    for name, (form, flags) in ROWS.items():
        ours, *theirs = sizes(binaries, records, form, flags)
        print(f"| {name} | {' | '.join(f'{size:,.0f}' for size in (ours, *theirs))} | {min(theirs) / ours:.2f} |", flush=True)
    print_reads(binaries, records, options.rounds)


if __name__ == "__main__":
    run(main)
