"""Measures arrays beside Redis's: requests per second of the server's CPU time, and bytes per element."""

import contextlib
import time

from harness import Server, contenders, option_parser, positive, run
from rates import print_row

COUNT = 2_000_000
REQUESTS = 400_000
CHUNK = 100_000
# It is a prime, so this stride visits each position once.
SCATTERED = 1_299_709

# Sets the elements of some positions. The index is the position times the gap.
FILL = """
local first, chunk, count, stride, gap, format = unpack(ARGV)
for step = first, first + chunk - 1 do
  local position = step * stride % count
  redis.call('ARSET', KEYS[1], string.format('%d', position * gap), string.format(format, position))
end"""
INTEGER, SHORT, LONG = "%d", "v%06x", "value:%026d"

# The name, the gap as zeros to append to a position, and the value.
RATE_ROWS = [
    ("dense, integers", "", INTEGER),
    ("dense, 32 bytes", "", LONG),
    ("every 1,000th index, integers", "000", INTEGER),
    ("every 1,000th index, 32 bytes", "000", LONG),
]
# The name, the count, the stride, the gap and the value.
MEMORY_ROWS = [
    ("dense, integers", COUNT, 1, 1, INTEGER),
    ("dense, 7 bytes", COUNT, 1, 1, SHORT),
    ("dense, 7 bytes, in scattered order", COUNT, SCATTERED, 1, SHORT),
    ("dense, 32 bytes", COUNT, 1, 1, LONG),
    ("every other index, 7 bytes", COUNT, 1, 2, SHORT),
    ("every 410th index, 7 bytes", COUNT, 1, 410, SHORT),
    ("every 1,000th index, integers", COUNT, 1, 1000, INTEGER),
    ("every 1,000th index, 7 bytes, in scattered order", COUNT, SCATTERED, 1000, SHORT),
    ("every millionth index, integers", CHUNK * 2, 1, 1_000_000, INTEGER),
]


def fill(server, count, stride, gap, value):
    for first in range(0, count, CHUNK):
        server.cli("eval", FILL, 1, "array", first, CHUNK, count, stride, gap, value)


def pipelined(*words):
    def measure(server):
        cpu_seconds, _ = server.benchmark("-c", 4, "-P", 64, "-n", REQUESTS, "-r", COUNT, *words)
        return REQUESTS / cpu_seconds
    return measure


def print_rates(binaries, rounds):
    print(f"| pipeline 64 | {' | '.join(name for name, _ in binaries)} | ratio |\n|---|{'---:|' * (len(binaries) + 1)}")
    for name, zeros, value in RATE_ROWS:
        with contextlib.ExitStack() as stack:
            servers = [Server(*binary, stack) for binary in binaries]
            for server in servers:
                fill(server, COUNT, 1, int("1" + zeros), value)
            index = "__rand_int__" + zeros
            print_row(f"ARGET, {name}", pipelined("ARGET", "array", index), servers, rounds)
            print_row(f"ARSET, {name}", pipelined("ARSET", "array", index, value % (COUNT // 2)), servers, rounds)


def bytes_per_element(binary, count, *layout):
    """By the growth of used_memory, and of the resident set."""
    with contextlib.ExitStack() as stack:
        server = Server(*binary, stack)
        def sizes():
            return int(server.info("memory")["used_memory"]), server.resident_bytes()
        empty = sizes()
        fill(server, count, *layout)
        time.sleep(0.5)  # For freed memory to go back.
        return [(full - before) / count for full, before in zip(sizes(), empty)]


def print_memory(binaries):
    print(f"| bytes used (resident) | {' | '.join(name for name, _ in binaries)} |\n|---|{'---:|' * len(binaries)}")
    for name, *layout in MEMORY_ROWS:
        sizes = [bytes_per_element(binary, *layout) for binary in binaries]
        print(f"| {name} | {' | '.join(f'{used:.1f} ({resident:.1f})' for used, resident in sizes)} |", flush=True)


def main():
    parser = option_parser("array", __doc__)
    parser.add_argument("--only", choices=["rates", "memory"], help="one of the two tables")
    parser.add_argument("--rounds", type=positive, default=5, help="the median of this many runs is reported")
    options = parser.parse_args()
    # Valkey has no arrays.
    binaries = contenders(options) if options.peers else contenders(options)[:2]
    if options.only != "memory":
        print_rates(binaries, options.rounds)
    if options.only is None:
        print()
    if options.only != "rates":
        print_memory(binaries)


if __name__ == "__main__":
    run(main)
