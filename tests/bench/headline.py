"""Measures the README's figures, and draws its chart."""

import contextlib
import statistics
from pathlib import Path

import chart
import latency
import records
import saving
from compare import machine
from harness import ROOT, Server, contenders, option_parser, positive, run


def requests_per_core(binaries, round_count):
    with contextlib.ExitStack() as stack:
        servers = [Server(*binary, stack) for binary in binaries]
        for server in servers:
            server.fill(5_000_000, "SET key:{next} {bytes:32}")
        templates = ["GET key:{any:5000000}"] * 4 + ["SET key:{any:5000000} {bytes:32}"]
        rows = {}
        for name, depth in (("pipelines of 64", 64), ("pipelines of 16", 16), ("no pipelining", 1)):
            rounds = [[server.rate(templates, pipeline=depth, milliseconds=400) / 1e6 for server in servers]
                      for _ in range(round_count)]
            rows[name] = [statistics.median(by_server) for by_server in zip(*rounds)]
    return chart.Panel("Million requests per second of the server's CPU time, 4 GETs to 1 SET", rows, ".2f")


def records_per_gigabyte(binaries):
    index = records.read_index()
    rows = {name: [1000 / size for size in records.sizes(binaries, index, records.as_json, flags)]
            for name, flags in (("default settings", ()), ("value-compression", records.COMPRESSING))}
    return chart.Panel("Million real JSON records per GB", rows, ".2f")


def latency_during_save(binaries, round_count):
    with contextlib.ExitStack() as stack:
        servers = [Server(*binary, stack) for binary in binaries]
        figures = latency.medians(latency.while_saving, servers, latency.prepare(servers), round_count)
    return chart.Panel("Milliseconds of latency during a save (less is better)", {"p99.9": figures["p99.9"]}, ".1f")


def main():
    parser = option_parser("headline", __doc__)
    parser.add_argument("--rounds", type=positive, default=5, help="the median of this many runs is reported")
    parser.add_argument("--chart", type=Path, default=ROOT / "build/bench.svg", help="where to write the SVG chart")
    options = parser.parse_args()
    binaries = contenders(options)
    extra_memory = saving.medians(binaries, options.rounds)[saving.ROWS[0]]
    panels = [requests_per_core(binaries, options.rounds), records_per_gigabyte(binaries),
              chart.Panel("MB of extra memory during a save (less is better)", {"5 M keys": extra_memory}, ".0f"),
              latency_during_save(binaries, options.rounds)]
    names = [name for name, _ in binaries]
    for panel in panels:
        chart.print_table(panel, names)
    options.chart.write_text(chart.draw(panels, names, f"Median of {options.rounds} rounds; {machine()}"))


if __name__ == "__main__":
    run(main)
