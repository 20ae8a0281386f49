"""Measures what BGSAVE of 5 M strings costs while a client overwrites them, and the time to start from the file."""

import contextlib
import re
import statistics
import time
from pathlib import Path

import chart
from client import Client
from harness import CORES, FOREVER, Failure, Load, Server, contenders, option_parser, positive, run

KEYS = 5_000_000
ROWS = ("extra memory, with any child process, MB", "seconds to save", "seconds to start from the file")


def proportional_bytes(pid):
    """With its children. Pages that they share are counted once."""
    with contextlib.suppress(OSError, TypeError):
        own = int(re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)[1]) * 1024
        return own + sum(map(proportional_bytes, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return 0


def costs(binary):
    """A figure for each of ROWS."""
    with contextlib.ExitStack() as stack:
        server = Server(*binary, stack, cores=CORES)
        server.fill(KEYS, "SET key:{next} {bytes:32}")
        writer = Load(server, [f"SET key:{{any:{KEYS}}} {{bytes:32}}"], connections=1, pipeline=64, milliseconds=FOREVER)
        time.sleep(0.5)
        before = peak = proportional_bytes(server.process.pid)
        start = time.monotonic()
        server.cli("bgsave")
        while server.info("persistence")["rdb_bgsave_in_progress"] == "1":
            peak = max(peak, proportional_bytes(server.process.pid))
            time.sleep(0.05)
        saved = time.monotonic()
        writer.stop()
        server.process.kill()
        server.process.wait()

        restart = time.monotonic()
        second = Server(*binary, stack, "--dir", server.folder, cores=CORES)
        started = time.monotonic()
        if Client(second).must("DBSIZE") != b":%d\r\n" % KEYS:
            raise Failure(f"{server.name} has lost keys")
        return (peak - before) / 1e6, saved - start, started - restart


def medians(binaries, round_count):
    """For each of ROWS, a figure for each server."""
    rounds = [[costs(binary) for binary in binaries] for _ in range(round_count)]
    by_server = [map(statistics.median, zip(*runs)) for runs in zip(*rounds)]
    return dict(zip(ROWS, zip(*by_server)))


def main():
    parser = option_parser("saving", __doc__)
    parser.add_argument("--rounds", type=positive, default=3, help="the median of this many runs is reported")
    options = parser.parse_args()
    binaries = contenders(options)
    chart.print_table(chart.Panel("BGSAVE of 5 M strings", medians(binaries, options.rounds), ".1f"), [name for name, _ in binaries])


if __name__ == "__main__":
    run(main)
